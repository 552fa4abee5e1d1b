import { computed } from "@preact/signals";
import {
  formatDuration,
  formatTime,
  type Instant,
  iso,
  MINUTE,
  millis,
  type TimeStyle,
  toLocalInput,
} from "../lib/time";
import { now } from "../live/store";

const day = (at: Instant) => toLocalInput(at).slice(0, 10);
const today = computed(() => (now.value === null ? "" : day(now.value)));

/** With its zone, and with its day unless that is the service's today. */
export function Time({ at, format }: { at: Instant; format?: TimeStyle }) {
  return (
    <time dateTime={iso(at)} title={formatTime(at, "full")}>
      {formatTime(at, format ?? (day(at) === today.value ? "time" : "dayTime"))}
    </time>
  );
}

/** "12 min ago" or "in 5 min", by the service's clock. */
export function Ago({ at }: { at: Instant }) {
  if (now.value === null) return <Time at={at} />;
  const passed = now.value - millis(at);
  const length = formatDuration(passed);
  return (
    <time dateTime={iso(at)} title={formatTime(at, "full")}>
      {passed <= -1000 ? `in ${length}` : passed < MINUTE ? "just now" : `${length} ago`}
    </time>
  );
}

/** How long something lasted, or with no `to` has lasted so far. */
export function Duration({ from, to }: { from: Instant; to?: Instant | null }) {
  return <span class="unbroken">{formatDuration(Math.max(0, millis(to ?? now.value ?? from) - millis(from)))}</span>;
}
