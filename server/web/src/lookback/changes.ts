// The moments at which something changed. They come from the revisions, since only those say when the service stored
// a change, which is what `as_of` goes by.

import { listAll } from "../api/client";
import type { Escalation, Schemas } from "../api/types";
import { iso, MINUTE, millis } from "../lib/time";
import { words } from "../lib/words";
import type { Selection } from "../map";
import type { Records } from "./records";

export interface Change {
  at: number;
  subject: Selection;
  title: string;
  what: string;
}

export interface Changes {
  /** The earliest first. */
  all: Change[];
  /** Whether some are left out. */
  truncated: boolean;
}

/** Of each kind. Each takes a request. */
const MOST_SUBJECTS = 150;
const MOST_REVISIONS = 2000;
/** A browser has six connections, and the live screen needs some. */
const AT_ONCE = 3;

/** One that the evidence overtook at once never reached a person. */
function wasSeen({ status, opened_at, updated_at }: Escalation): boolean {
  return status !== "overtaken" || millis(updated_at) - millis(opened_at) >= MINUTE;
}

function alarmChange({ change, alarm }: Schemas["AlarmEvent"], before: Schemas["Alarm"] | undefined): string | null {
  if (change === "raised") return "Alarm raised";
  if (!before) return null;
  if (alarm.status !== before.status) {
    return `Alarm ${alarm.status === "active" ? "active again" : alarm.status}${alarm.ended ? ` by ${alarm.ended.by}` : ""}`;
  }
  if (change === "worsened")
    return `Alarm worsened${alarm.severity === before.severity ? "" : ` to ${alarm.severity}`}`;
  if (alarm.assigned_to !== before.assigned_to) return `Assigned to ${alarm.assigned_to ?? "nobody"}`;
  if (alarm.acknowledged && !before.acknowledged) return `Acknowledged by ${alarm.acknowledged.by}`;
  if (alarm.approved && !before.approved) return `Approved by ${alarm.approved.by}`;
  if (alarm.label !== before.label) return `No longer taken for ${words(before.label).toLowerCase()}`;
  return alarm.incidents.length === before.incidents.length ? null : "Its incidents changed";
}

export async function loadChanges(records: Records, signal: AbortSignal): Promise<Changes> {
  const { from, to } = records.period;
  const all: Change[] = [];
  let truncated = false;
  const note = (time: string, subject: Selection, title: string, what: string | null) => {
    const at = millis(time);
    if (what && at >= from && at <= to) all.push({ at, subject, title, what });
  };
  const options = (id: string) => ({ id, query: { as_of: iso(to) }, signal, most: MOST_REVISIONS });
  const oldestFirst = <T>(listing: { items: T[]; truncated: boolean }) => {
    truncated ||= listing.truncated;
    return listing.items.reverse();
  };
  const jobs = (subjects: readonly { id: string }[], read: (id: string) => Promise<void>) => {
    const ids = [...new Set(subjects.map(({ id }) => id))];
    truncated ||= ids.length > MOST_SUBJECTS;
    return ids.slice(0, MOST_SUBJECTS).map((id) => () => read(id));
  };

  // An alarm stays open after its incident has ended, and may be dealt with much later.
  const inherited = await listAll("alarms", { query: { status: "open", as_of: iso(from) }, signal });
  const queue = [
    ...jobs([...records.alarms, ...inherited.items], async (id) => {
      oldestFirst(await listAll("alarms/{id}/revisions", options(id))).forEach(({ at, record }, index, list) => {
        note(at, { kind: "alarm", id }, record.alarm.headline, alarmChange(record, list[index - 1]?.record.alarm));
      });
    }),
    ...jobs(records.situations, async (id) => {
      for (const { at, record } of oldestFirst(await listAll("situations/{id}/revisions", options(id)))) {
        const what = record.change === "updated" ? null : `Situation ${record.change}`;
        note(at, { kind: "situation", id }, record.situation.title, what);
      }
    }),
    ...jobs(records.escalations.filter(wasSeen), async (id) => {
      oldestFirst(await listAll("escalations/{id}/revisions", options(id))).forEach(({ at, record }, index, list) => {
        if (record.status === list[index - 1]?.record.status) return;
        const what = record.status === "open" ? "opened" : record.status;
        const by = record.answered ? ` by ${record.answered.by}` : "";
        note(at, { kind: "escalation", id }, `${words(record.incident.label)}?`, `Escalation ${what}${by}`);
      });
    }),
  ];
  const work = async () => {
    for (let job = queue.shift(); job; job = queue.shift()) await job();
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));

  for (const { id, kind, title, posted, lifted } of records.notices) {
    note(posted.at, { kind: "notice", id }, title, `${words(kind)} notice posted by ${posted.by}`);
    if (lifted) note(lifted.at, { kind: "notice", id }, title, `${words(kind)} notice lifted by ${lifted.by}`);
  }
  return { all: all.sort((a, b) => a.at - b.at || a.subject.id.localeCompare(b.subject.id)), truncated };
}
