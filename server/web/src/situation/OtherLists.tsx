import type { ContextState, Notice, SituationFeature } from "../api/types";
import { placeName } from "../lib/place";
import { count, percent, words } from "../lib/words";
import { deployment, now } from "../live/store";
import { contextColour, contextGravity, contextsOf } from "../map";
import { Ago, Empty, Icon, Time } from "../ui";
import { shown } from "./filter";
import { Entry, Group, IncidentEntry } from "./Rows";

/** Incidents, under their situations where they have one, and the tables that may become incidents. */
export function IncidentList() {
  const { incidents, situations, tables } = shown.value;
  if (incidents.length + situations.length + tables.length === 0) return <Empty icon="check" title="No incidents" />;
  const byId = new Map(incidents.map((incident) => [incident.id, incident]));
  const grouped = new Set(situations.flatMap(({ properties }) => properties.incidents));
  const single = incidents.filter(({ id }) => !grouped.has(id));
  single.sort((a, b) => b.properties.detected_at.localeCompare(a.properties.detected_at));
  return (
    <>
      <Group title="Situations" items={situations}>
        {(situation) => (
          <li key={situation.id} class="entry-family">
            <ul class="bare-list">
              <SituationEntry situation={situation} />
              {situation.properties.incidents
                .flatMap((id) => byId.get(id) ?? [])
                .map((incident) => (
                  <IncidentEntry key={incident.id} incident={incident} />
                ))}
            </ul>
          </li>
        )}
      </Group>
      <Group title={situations.length > 0 ? "Other incidents" : "Incidents"} items={single}>
        {(incident) => <IncidentEntry key={incident.id} incident={incident} />}
      </Group>
      <Group title="Tables still weighing evidence" items={[...tables].sort((a, b) => b.confidence - a.confidence)}>
        {({ id, label, bounds, confidence, reports, opened_at }) => (
          <Entry key={id} to={{ kind: "table", id }} title={`${words(label)}?`} aside={<Ago at={opened_at} />}>
            <p class="muted small">
              {placeName(bounds)} · {percent(confidence)} sure · {count(reports, "report")}
            </p>
          </Entry>
        )}
      </Group>
    </>
  );
}

export function SituationEntry({ situation: { id, properties } }: { situation: SituationFeature }) {
  const { title, opened_at, incidents, confidence, projected } = properties;
  return (
    <Entry to={{ kind: "situation", id }} title={title} mark={<Icon name="layers" />} aside={<Ago at={opened_at} />}>
      <p class="muted small">
        {count(incidents.length, "incident")} · {percent(confidence)} sure{projected && " · with a projected extent"}
      </p>
    </Entry>
  );
}

export function ContextTags({ contexts }: { contexts: readonly ContextState[] }) {
  return (
    <p class="row small">
      {contexts.map(({ id, name, at, probability }) => (
        <span key={id}>
          <span class="context-dot" style={{ color: `var(--${contextColour(name)})` }} /> <strong>{words(name)}</strong>{" "}
          <span class="muted">
            {probability < 1 && `${percent(probability)} sure, `}since <Time at={at} />
          </span>
        </span>
      ))}
    </p>
  );
}

function NoticeEntry({ notice: { id, kind, title, area, start, end } }: { notice: Notice }) {
  const isToCome = Date.parse(start) > (now.value ?? 0);
  return (
    <Entry to={{ kind: "notice", id }} title={title} mark={<Icon name={kind === "mute" ? "bellOff" : "calendar"} />}>
      <p class="muted small">
        {words(kind)} · {area ? placeName(area) : "Everywhere"} · {isToCome ? "from" : "until"}{" "}
        <Time at={isToCome ? start : end} />
      </p>
    </Entry>
  );
}

/** What people have noted, and how each zone stands. */
export function AreaList() {
  const { notices, contexts } = shown.value;
  const zones = (deployment.value?.zones.features ?? []).map(({ properties: { name } }) => {
    const holding = contextsOf(name, contexts);
    return { name, holding, gravity: holding[0] ? contextGravity(holding[0].name) : 0 };
  });
  const everywhere = contexts.filter(({ key }) => key.length === 0);
  if (notices.length + zones.length + everywhere.length === 0) {
    return (
      <Empty icon="calendar" title="No notices">
        Planned events, road works, hazards and mutes appear here.
      </Empty>
    );
  }
  return (
    <>
      <Group title="Notices" items={[...notices].sort((a, b) => a.start.localeCompare(b.start))}>
        {(notice) => <NoticeEntry key={notice.id} notice={notice} />}
      </Group>
      <Group title="Holds everywhere" items={everywhere}>
        {(context) => (
          <li key={context.id} class="entry">
            <ContextTags contexts={[context]} />
          </li>
        )}
      </Group>
      <Group title="Zones" items={zones.sort((a, b) => b.gravity - a.gravity)}>
        {({ name, holding }) => (
          <Entry key={name} to={{ kind: "zone", id: name }} title={name}>
            {holding.length > 0 && <ContextTags contexts={holding} />}
          </Entry>
        )}
      </Group>
    </>
  );
}
