// The order in which alarms need a person.

import type { AlarmFeature, Schemas } from "../api/types";
import { SEVERITIES } from "../lib/words";
import { callsForAttention } from "../live/store";

export const STANDINGS = ["Needs attention", "In hand", "For information", "Subsided"] as const;
export type Standing = (typeof STANDINGS)[number];

const URGENCIES: readonly Schemas["Urgency"][] = ["past", "future", "expected", "immediate"];

export function standing(alarm: AlarmFeature): Standing {
  const { status, acknowledged_by, published } = alarm.properties;
  if (callsForAttention(alarm)) return "Needs attention";
  // The public hears no all-clear until a person gives it, so such an alarm is still in somebody's hands.
  if (status === "subsided" && !published) return "Subsided";
  return acknowledged_by || published ? "In hand" : "For information";
}

/** By standing, severity and urgency, and then the one that has waited longest. */
export function ranked(alarms: readonly AlarmFeature[]): AlarmFeature[] {
  const entries = alarms.map((alarm) => ({
    alarm,
    standing: STANDINGS.indexOf(standing(alarm)),
    severity: SEVERITIES.indexOf(alarm.properties.severity),
    urgency: URGENCIES.indexOf(alarm.properties.urgency),
    raised: Date.parse(alarm.properties.raised_at),
  }));
  entries.sort(
    (a, b) =>
      a.standing - b.standing ||
      b.severity - a.severity ||
      b.urgency - a.urgency ||
      a.raised - b.raised ||
      (a.alarm.id < b.alarm.id ? -1 : 1),
  );
  return entries.map(({ alarm }) => alarm);
}

export const QUIET: Record<Schemas["Quiet"], string> = {
  policy: "Its kind pages nobody",
  planned: "Planned event",
  road_works: "Known road works",
  muted: "Muted",
  over: "Already over",
};
