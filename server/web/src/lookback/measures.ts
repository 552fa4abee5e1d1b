// Counts, durations and delays.

import type { IncidentFeature } from "../api/types";
import { zoneOf } from "../lib/place";
import { millis } from "../lib/time";
import type { Records } from "./records";

/** One incident. Lengths of time are in milliseconds. */
export interface Case {
  incident: IncidentFeature;
  zone: string | undefined;
  /** Null while it goes on. */
  duration: number | null;
  toAnnounce: number;
  /** Null if nobody has acknowledged its alarm, or did so before it joined that. */
  toAcknowledge: number | null;
}

/** Those that were merged or withdrawn are left out, since they were counted twice or never happened. */
export function casesOf({ incidents, alarms }: Records): Case[] {
  const acknowledged = new Map<string, number>();
  for (const { incidents: ids, acknowledged_at: at } of alarms.map(({ properties }) => properties)) {
    if (at) for (const id of ids) acknowledged.set(id, Math.min(millis(at), acknowledged.get(id) ?? Infinity));
  }
  const real = incidents.filter(({ properties: { status } }) => status === "active" || status === "ended");
  return real.map((incident) => {
    const { start, end, detected_at } = incident.properties;
    const waited = (acknowledged.get(incident.id) ?? -Infinity) - millis(detected_at);
    return {
      incident,
      zone: zoneOf(incident.geometry),
      duration: end ? millis(end) - millis(start) : null,
      toAnnounce: Math.max(0, millis(detected_at) - millis(start)),
      toAcknowledge: waited >= 0 ? waited : null,
    };
  });
}

export type Measure = "duration" | "toAnnounce" | "toAcknowledge";

export interface Spread {
  median: number;
  longest: number;
  /** How many cases have this measure. */
  size: number;
}

export function spreadOf(cases: readonly Case[], measure: Measure): Spread | null {
  const values = cases.flatMap((it) => it[measure] ?? []).sort((a, b) => a - b);
  const middle = (values.length - 1) / 2;
  const [low, high, longest] = [values[Math.floor(middle)], values[Math.ceil(middle)], values.at(-1)];
  if (low === undefined || high === undefined || longest === undefined) return null;
  return { median: (low + high) / 2, longest, size: values.length };
}

export interface Group {
  name: string;
  cases: Case[];
}

/** The largest first. A case may be in several. */
export function groupBy(cases: readonly Case[], names: (it: Case) => readonly string[]): Group[] {
  const groups = new Map<string, Group>();
  for (const it of cases) {
    for (const name of names(it)) {
      const group = groups.get(name) ?? { name, cases: [] };
      group.cases.push(it);
      groups.set(name, group);
    }
  }
  return [...groups.values()].sort((a, b) => b.cases.length - a.cases.length || a.name.localeCompare(b.name));
}
