// What the list of the past and the report both say.

import type { AlarmFeature, ContextState, Notice } from "../api/types";
import { formatTime, millis } from "../lib/time";
import { SEVERITIES, words } from "../lib/words";

export function gravestFirst(alarms: readonly AlarmFeature[]): AlarmFeature[] {
  const rank = ({ properties }: AlarmFeature) => SEVERITIES.indexOf(properties.severity);
  return [...alarms].sort(
    (a, b) => rank(b) - rank(a) || millis(a.properties.raised_at) - millis(b.properties.raised_at),
  );
}

export function whoHas({ properties: { assigned_to, acknowledged_by, pages } }: AlarmFeature): string {
  const seen = acknowledged_by
    ? `Acknowledged by ${acknowledged_by}`
    : pages
      ? "Not acknowledged"
      : "Quiet: woke nobody";
  return assigned_to ? `Assigned to ${assigned_to}. ${seen}` : seen;
}

export function contextName({ name, key }: ContextState): string {
  return words(name) + (key.length > 0 ? ` (${key.map(([, value]) => value).join(", ")})` : "");
}

export function noticeSpan({ start, end }: Notice, at: number): string {
  const until = `until ${formatTime(end, "dayTime")}`;
  return millis(start) > at ? `From ${formatTime(start, "dayTime")} ${until}` : `In force ${until}`;
}
