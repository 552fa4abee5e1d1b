// The column beside the map: how things stand in one line, and the lists.

import { signal } from "@preact/signals";
import { link } from "../lib/router";
import { count, number } from "../lib/words";
import { alarms, calling, escalations } from "../live/store";
import { isCutOff } from "../shell/warnings";
import { Ago, Icon, Segmented } from "../ui";
import { AlarmList } from "./AlarmList";
import { Filters } from "./Filters";
import { shown } from "./filter";
import { AreaList, IncidentList } from "./OtherLists";

const LISTS = { alarms: AlarmList, incidents: IncidentList, areas: AreaList };

export const chosenList = signal<keyof typeof LISTS>("alarms");

export function Board() {
  const List = LISTS[chosenList.value];
  const options = [
    ["alarms", `Alarms ${number(shown.value.alarms.length)}`],
    ["incidents", `Incidents ${number(shown.value.incidents.length)}`],
    ["areas", "Notices and zones"],
  ] as const;
  return (
    <section class="board" aria-label="Lists">
      <div class="board-head stack">
        <Summary />
        <WaitingEscalations />
        <Segmented label="List" value={chosenList.value} options={options} onChange={(it) => (chosenList.value = it)} />
        <Filters />
      </div>
      <div class="board-list">
        <List />
      </div>
    </section>
  );
}

/** Always of all alarms, whatever the filter. */
function Summary() {
  const [waiting, open] = [calling.value.length, alarms.current.value.length];
  const [tone, icon, text] = isCutOff.value
    ? (["neutral", "question", "The present is not known"] as const)
    : waiting > 0
      ? (["danger", "bell", `${count(waiting, "alarm needs", "alarms need")} attention`] as const)
      : (["ok", "check", open > 0 ? "No alarm is waiting" : "All is quiet"] as const);
  return (
    <p class={`board-summary tone-${tone}`} role="status">
      <Icon name={icon} />
      {text}
    </p>
  );
}

function WaitingEscalations() {
  const [first, ...others] = [...escalations.current.value].sort(
    (a, b) => Date.parse(a.deadline) - Date.parse(b.deadline),
  );
  return first ? (
    <a class="board-escalations" href={link("escalations", first.id)}>
      <Icon name="question" />
      <strong>{count(others.length + 1, "escalation waits", "escalations wait")}</strong>
      <span class="small">
        due <Ago at={first.deadline} />
      </span>
      <Icon name="chevronRight" />
    </a>
  ) : null;
}
