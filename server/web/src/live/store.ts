// All that the dashboard knows of the present, as signals. `follow.ts` keeps it up to date.

import { computed, signal } from "@preact/signals";
import type {
  AlarmFeature,
  ContextState,
  Deployment,
  Escalation,
  IncidentFeature,
  Notice,
  Overview,
  Places,
  Schemas,
  SituationFeature,
} from "../api/types";
import { Collection } from "./collection";
import type { Picture } from "./picture";

export const deployment = signal<Deployment | null>(null);
/** The areas on which each source reports. */
export const coverage = signal<Places | null>(null);
/** The running rules' contexts, and how they lead to each other. */
export const outline = signal<Schemas["Outline"] | null>(null);
/** Renewed about once a second. */
export const overview = signal<Overview | null>(null);
/** Whether the lists have been read. */
export const loaded = signal(false);

/** The service's time in milliseconds, which need not be this machine's. Null under a data clock with no data. */
export const now = computed(() => (overview.value?.time ? Date.parse(overview.value.time) : null));

export const alarms = new Collection<AlarmFeature>(
  ({ properties }) => properties.status === "active" || properties.status === "subsided",
  (alarm, known) => alarm.properties.revision < known.properties.revision,
);
export const incidents = new Collection<IncidentFeature>(({ properties }) => properties.status === "active");
export const situations = new Collection<SituationFeature>(({ properties }) => properties.status === "active");
export const escalations = new Collection<Escalation>(({ status }) => status === "open");
export const contexts = new Collection<ContextState>(({ holds }) => holds);
// No event says that a notice has run out.
export const notices = new Collection<Notice>(({ lifted, end }) => !lifted && Date.parse(end) > (now.value ?? 0));

/** By the name of their events. */
export const collections = {
  alarm: alarms,
  incident: incidents,
  situation: situations,
  escalation: escalations,
  context: contexts,
  notice: notices,
};

/** A list that keeps its identity for as long as its content is the same, so that the map need not draw it again. */
function steady<T>(read: () => readonly T[]) {
  const text = computed(() => JSON.stringify(read()));
  return computed((): readonly T[] => JSON.parse(text.value));
}

export const tables = steady(() => overview.value?.tables ?? []);
const postedNotices = steady(() => notices.current.value);

export const picture = computed(
  (): Picture => ({
    alarms: alarms.current.value,
    incidents: incidents.current.value,
    situations: situations.current.value,
    escalations: escalations.current.value,
    contexts: contexts.current.value,
    notices: postedNotices.value,
    tables: tables.value,
  }),
);

/** Whether an alarm is waiting for a person. */
export function callsForAttention({ properties }: AlarmFeature): boolean {
  return properties.pages && !properties.acknowledged_by;
}

export const calling = computed(() => alarms.current.value.filter(callsForAttention));
