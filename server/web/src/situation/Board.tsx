// The column beside the map: how things stand in one line, and the lists.

import { computed, signal } from "@preact/signals";
import { link } from "../lib/router";
import { count, number } from "../lib/words";
import { alarms, calling, escalations, now, overview } from "../live/store";
import { isCutOff } from "../shell/warnings";
import { Ago, Icon, type IconName, Segmented, type Tone } from "../ui";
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

/** Always of all alarms, whatever the filter. It says that all is quiet only if that can be known. */
const summary = computed((): [Tone, IconName, string] => {
  const waiting = calling.value.length;
  if (isCutOff.value) return ["neutral", "question", "The present is not known"];
  if (waiting > 0) return ["danger", "bell", `${count(waiting, "alarm needs", "alarms need")} attention`];
  if (alarms.current.value.length > 0) return ["ok", "check", "No alarm is waiting"];
  if (now.value === null || !overview.value?.sources.length) return ["neutral", "clock", "No data has come yet"];
  return ["ok", "check", "All is quiet"];
});

function Summary() {
  const [tone, icon, text] = summary.value;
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
