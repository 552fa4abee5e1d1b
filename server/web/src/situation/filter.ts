// What the map, the lists and the timeline leave out. It is not remembered, so no shift inherits a blind spot.

import { computed, signal } from "@preact/signals";
import type { AlarmFeature, Severity } from "../api/types";
import type { Shape } from "../lib/geo";
import { placeName } from "../lib/place";
import { isKindOf, SEVERITIES, words } from "../lib/words";
import type { Picture } from "../live/picture";
import { alarms, calling, incidents, picture, situations, tables } from "../live/store";
import { identity } from "../shell/session";
import { ranked } from "./ranking";

export const NO_FILTER = { text: "", label: "incident", severity: "minor" as Severity, source: "", mine: false };
export const filter = signal(NO_FILTER);

/** How many of its parts are set. */
export const narrowings = computed(
  () =>
    Object.entries(filter.value).filter(([part, value]) => value !== NO_FILTER[part as keyof typeof NO_FILTER]).length,
);

function matches(label: string, shape: Shape | null, ...texts: string[]): boolean {
  const wanted = filter.value.text.toLowerCase().split(/\s+/).filter(Boolean);
  if (filter.value.label !== NO_FILTER.label && !isKindOf(label, filter.value.label)) return false;
  const text = wanted.length > 0 ? [words(label), placeName(shape), ...texts].join(" ").toLowerCase() : "";
  return wanted.every((word) => text.includes(word));
}

export function admits({ id, geometry, properties: alarm }: AlarmFeature): boolean {
  const { severity, source, mine } = filter.value;
  const me = identity.value?.name;
  const isSeen = (incident: string) => incidents.get(incident)?.properties.sources.includes(source);
  return (
    SEVERITIES.indexOf(alarm.severity) >= SEVERITIES.indexOf(severity) &&
    (!mine || (alarm.assigned_to ?? alarm.acknowledged_by) === me) &&
    (!source || alarm.faulty_source === source || alarm.incidents.some(isSeen)) &&
    matches(alarm.label, geometry, id, alarm.headline, ...alarm.sites)
  );
}

// Each list is derived by itself, so that news of one kind does not have the map draw the others again.
const allRanked = computed(() => ranked(alarms.current.value));
const shownAlarms = computed(() => (narrowings.value ? allRanked.value.filter(admits) : allRanked.value));

const shownIncidents = computed(() => {
  if (!narrowings.value) return incidents.current.value;
  const { severity, source, mine } = filter.value;
  const ofAlarms = new Set(shownAlarms.value.flatMap(({ properties }) => properties.incidents));
  return incidents.current.value.filter(
    ({ id, geometry, properties }) =>
      ofAlarms.has(id) ||
      (severity === NO_FILTER.severity &&
        !mine &&
        (!source || properties.sources.includes(source)) &&
        matches(properties.label, geometry, id)),
  );
});

const shownSituations = computed(() => {
  if (!narrowings.value) return situations.current.value;
  const ids = new Set(shownIncidents.value.map(({ id }) => id));
  return situations.current.value.filter(({ properties }) => properties.incidents.some((id) => ids.has(id)));
});

const undecidedTables = computed(() =>
  tables.value.filter((it) => !it.announced && (!narrowings.value || matches(it.label, it.bounds, it.id))),
);

/** The present, through the filter, with its alarms ranked. */
export const shown = computed(
  (): Picture => ({
    ...picture.value,
    alarms: shownAlarms.value,
    incidents: shownIncidents.value,
    situations: shownSituations.value,
    tables: undecidedTables.value,
  }),
);

export const hiddenCalls = computed(() => (narrowings.value ? calling.value.filter((it) => !admits(it)).length : 0));
