// Gathers who did what about an incident, from its decisions, its alarms, its escalations and the audit trail.

import { api, listAll } from "../api/client";
import type { Escalation, Incident, Schemas } from "../api/types";
import { link } from "../lib/router";
import { millis } from "../lib/time";
import { percent } from "../lib/words";
import { deed, noun } from "./wording";

export interface Deed {
  at: string;
  /** Nobody, for what the service did by itself. */
  by?: string;
  did: string;
  href?: string;
}

export interface Note {
  number: number;
  by: string;
  what: string;
  text: string;
}

const MOST = 1000;

/** What changed from each revision of an alarm to the next. They come oldest first. */
function alarmDeeds(revisions: readonly Schemas["AlarmEventRevision"][]): Deed[] {
  return revisions.flatMap(({ at, record: { change, alarm } }, index) => {
    const before = revisions[index - 1]?.record.alarm;
    const signed = (step: "acknowledged" | "approved" | "ended", did: string): Deed[] => {
      const now = alarm[step];
      return now && JSON.stringify(now) !== JSON.stringify(before?.[step]) ? [{ ...now, did }] : [];
    };
    const when = (happened: boolean, did: string) => (happened ? [{ at, did, href: link("alarms", alarm.id) }] : []);
    const assignment = alarm.assigned_to ? `Alarm assigned to ${alarm.assigned_to}` : "Alarm no longer assigned";
    return [
      ...when(change === "raised", `Alarm raised as ${alarm.severity}`),
      ...when(change === "worsened", `Alarm worsened, and is ${alarm.severity}`),
      ...signed("acknowledged", "acknowledged the alarm"),
      ...when(alarm.assigned_to !== (before?.assigned_to ?? null), assignment),
      ...signed("approved", "released the alarm to the public"),
      ...signed("ended", alarm.status === "cleared" ? "gave the all-clear" : "closed the alarm"),
      ...when(change === "ended" && !alarm.ended, `Alarm ${alarm.status}`),
    ];
  });
}

function escalationDeeds({ id, opened_at, updated_at, status, passed_by }: Escalation): Deed[] {
  const href = link("escalations", id);
  const passes = passed_by.length > 0 ? `; ${passed_by.join(", ")} passed` : "";
  const put = { at: opened_at, did: `Put to the experts${passes}`, href };
  return status === "expired" ? [put, { at: updated_at, did: "No expert answered in time", href }] : [put];
}

function ownDeeds({ detection, decisions = [] }: Incident): Deed[] {
  const announced = {
    at: detection.at,
    did: `Announced as ${noun(detection.label)}, ${percent(detection.confidence)} sure`,
  };
  return [announced, ...decisions.map(({ at, by, decision }) => ({ at, by, did: deed(decision) }))];
}

async function loadNotes(subjects: readonly string[], signal: AbortSignal): Promise<Note[]> {
  const pages = await Promise.all(subjects.map((subject) => api.get("audit", { query: { subject }, signal })));
  const notes = pages
    .flatMap(({ items }) => items)
    .flatMap(({ number, by, what, detail }) => {
      const text = detail && typeof detail === "object" && "note" in detail ? detail.note : null;
      return typeof text === "string" && text ? [{ number, by, what, text }] : [];
    });
  return notes.sort((a, b) => a.number - b.number);
}

export async function loadRecord(
  incident: Incident,
  as_of: string | undefined,
  withNotes: boolean,
  signal: AbortSignal,
) {
  const { id, bounds } = incident;
  const query = { bbox: [bounds.west, bounds.south, bounds.east, bounds.north].join(), as_of };
  const [near, asked] = await Promise.all([
    listAll("alarms", { query, signal, most: MOST }),
    listAll("escalations", { query, signal, most: MOST }),
  ]);
  const alarms = near.items.filter(({ properties }) => properties.incidents.includes(id));
  const escalations = asked.items.filter((it) => it.incident.id === id);
  const [notes, histories] = await Promise.all([
    withNotes ? loadNotes([id, ...[...alarms, ...escalations].map((it) => it.id)], signal) : [],
    Promise.all(
      alarms.map((it) => listAll("alarms/{id}/revisions", { id: it.id, query: { as_of }, signal, most: MOST })),
    ),
  ]);
  const deeds = [
    ...escalations.flatMap(escalationDeeds),
    ...ownDeeds(incident),
    ...histories.flatMap(({ items }) => alarmDeeds(items.reverse())),
  ];
  return { deeds: deeds.sort((a, b) => millis(a.at) - millis(b.at)), notes };
}
