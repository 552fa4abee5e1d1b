// Times are shown in the deployment's zone, whatever the browser's is.

import { computed } from "@preact/signals";
import { deployment } from "../live/store";

/** RFC 3339, or milliseconds. */
export type Instant = string | number;

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const timeZone = computed(() => {
  const name = deployment.value?.timezone ?? "UTC";
  try {
    return new Intl.DateTimeFormat("en-GB", { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    // An old browser may not know a new zone. Every time names its zone, so UTC misleads nobody.
    return "UTC";
  }
});

const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
const STYLES = {
  /** 14:05, for an axis that names the zone elsewhere. */
  bare: CLOCK,
  /** 14:05 CET */
  time: { ...CLOCK, timeZoneName: "short" },
  /** 14:05:09 CET */
  seconds: { ...CLOCK, second: "2-digit", timeZoneName: "short" },
  /** Sat 1 Mar */
  day: { weekday: "short", day: "numeric", month: "short" },
  /** 1 Mar, 14:05 CET */
  dayTime: { day: "numeric", month: "short", ...CLOCK, timeZoneName: "short" },
  /** Sat, 1 Mar 2025, 14:05 CET */
  full: { weekday: "short", day: "numeric", month: "short", year: "numeric", ...CLOCK, timeZoneName: "short" },
  parts: { year: "numeric", month: "2-digit", day: "2-digit", ...CLOCK, timeZoneName: "short" },
} satisfies Record<string, Intl.DateTimeFormatOptions>;

export type TimeStyle = Exclude<keyof typeof STYLES, "parts">;

const formats = new Map<string, Intl.DateTimeFormat>();

function format(style: keyof typeof STYLES): Intl.DateTimeFormat {
  const key = `${style} ${timeZone.value}`;
  const made = formats.get(key) ?? new Intl.DateTimeFormat("en-GB", { ...STYLES[style], timeZone: timeZone.value });
  formats.set(key, made);
  return made;
}

export function millis(at: Instant): number {
  return typeof at === "number" ? at : Date.parse(at);
}

export function iso(at: Instant): string {
  return new Date(at).toISOString();
}

export function formatTime(at: Instant, style: TimeStyle = "time"): string {
  return format(style).format(millis(at));
}

function parts(at: Instant): Partial<Record<Intl.DateTimeFormatPartTypes, string>> {
  const all = format("parts").formatToParts(millis(at));
  return Object.fromEntries(all.map(({ type, value }) => [type, value]));
}

/** Such as "CET". */
export function zoneName(at: Instant): string {
  return parts(at).timeZoneName ?? timeZone.value;
}

/** The value of an `<input type="datetime-local">` that shows this time in the deployment's zone. */
export function toLocalInput(at: Instant): string {
  const { year = "", month, day, hour, minute } = parts(at);
  return `${year.padStart(4, "0")}-${month}-${day}T${hour}:${minute}`;
}

/** The reverse; null if the text is no time. */
export function fromLocalInput(text: string): number | null {
  const wall = Date.parse(`${text}Z`);
  if (Number.isNaN(wall)) return null;
  const offset = (at: number) => Date.parse(`${toLocalInput(at)}Z`) - Math.floor(at / MINUTE) * MINUTE;
  // The second step is for the hours around a change of the clocks.
  const at = wall - offset(wall - offset(wall));
  return Number.isNaN(at) ? null : at;
}

/** "40 s", "12 min", "3 h 5 min", "2 d 4 h". */
export function formatDuration(ms: number): string {
  const length = Math.abs(ms);
  if (length < MINUTE) return `${Math.floor(length / 1000)} s`;
  if (length < HOUR) return `${Math.floor(length / MINUTE)} min`;
  const [large, small, unit, subunit] = length < DAY ? [HOUR, MINUTE, "h", "min"] : [DAY, HOUR, "d", "h"];
  const rest = Math.floor((length % large) / small);
  return `${Math.floor(length / large)} ${unit}${rest ? ` ${rest} ${subunit}` : ""}`;
}
