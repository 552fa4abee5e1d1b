// The period that is looked at, and its place in the address.

import { route } from "../lib/router";
import { DAY, fromLocalInput, HOUR, iso, toLocalInput } from "../lib/time";

export interface Period {
  from: number;
  to: number;
}

/** The common plan of three shifts. A deployment does not state its own. */
const SHIFT_STARTS = ["06:00", "14:00", "22:00"];
const SHIFT = 8 * HOUR;

/** The start of the last shift that began before `at`. */
function shiftStart(at: number): number {
  const days = [at - DAY, at].map((time) => toLocalInput(time).slice(0, 10));
  const starts = days.flatMap((day) => SHIFT_STARTS.map((time) => fromLocalInput(`${day}T${time}`) ?? at));
  return Math.max(at - DAY, ...starts.filter((start) => start < at));
}

const last = (length: number) => (now: number) => ({ from: now - length, to: now });

export const PRESETS: Record<string, (now: number) => Period> = {
  "Last hour": last(HOUR),
  "This shift": (now) => ({ from: shiftStart(now), to: now }),
  "Previous shift": (now) => ({ from: shiftStart(shiftStart(now)), to: shiftStart(now) }),
  "Last 24 hours": last(DAY),
  "Last 7 days": last(7 * DAY),
  "Last 30 days": last(30 * DAY),
};

/** Null if it is missing or no time. */
export function timeInLink(name: string): number | null {
  const time = Date.parse(route.value.query.get(name) ?? "");
  return time >= 0 && time < Date.UTC(10_000, 0) ? time : null;
}

/** What the address lacks is filled in around its moment, or else before `now`. None of it lies after `now`. */
export function periodInLink(now: number): Period | null {
  const to = Math.min(now, timeInLink("to") ?? (timeInLink("at") ?? now) + SHIFT / 2);
  const from = timeInLink("from");
  return to > 0 ? { from: from !== null && from < to ? from : Math.max(0, to - SHIFT), to } : null;
}

export function inLink({ from, to }: Period, at?: number) {
  return { from: iso(from), to: iso(to), at: at === undefined ? undefined : iso(at) };
}
