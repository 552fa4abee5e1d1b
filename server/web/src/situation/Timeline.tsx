// The last hours at a glance: a bar for each alarm, and what is planned next.

import { computed } from "@preact/signals";
import type { AlarmFeature } from "../api/types";
import { preference } from "../lib/preference";
import { link } from "../lib/router";
import { formatTime, HOUR, MINUTE, toLocalInput, zoneName } from "../lib/time";
import { number } from "../lib/words";
import { alarms, callsForAttention, notices, now } from "../live/store";
import { Icon, Segmented, SeverityMark } from "../ui";
import { admits, narrowings, shown } from "./filter";

const LANES = 4;
/** The share of the width that lies in the future. */
const AHEAD = 0.16;
/** The share of the width that a bar is given at least, so that its words can be read. */
const ROOM = 0.16;
const SPANS = [
  [1, "1 h"],
  [3, "3 h"],
  [12, "12 h"],
  [48, "2 d"],
] as const;

const chosenHours = preference<number>("timeline", 3);
const minute = computed(() => now.value && Math.ceil(now.value / MINUTE) * MINUTE);

interface Bar {
  href: string;
  title: string;
  alarm?: AlarmFeature;
  start: number;
  end: number;
}

function bars(present: number): Bar[] {
  const isShown = (alarm: AlarmFeature) => !alarm.properties.merged_into && (!narrowings.value || admits(alarm));
  const over = alarms.all.value.filter((alarm) => !alarms.goesOn(alarm) && isShown(alarm)).reverse();
  const ofAlarm = (alarm: AlarmFeature): Bar => {
    const { headline, status, start, end, updated_at } = alarm.properties;
    const until = status === "active" ? present : Date.parse(end ?? updated_at);
    return { href: link("alarms", alarm.id), title: headline, alarm, start: Date.parse(start), end: until };
  };
  const planned = notices.current.value.map(({ id, title, start, end }) => ({
    href: link("notices", id),
    title,
    start: Date.parse(start),
    end: Date.parse(end),
  }));
  return [...shown.value.alarms.map(ofAlarm), ...planned, ...over.map(ofAlarm)];
}

/** Gives each bar, the most important first, the first lane that has room for it. */
function arrange(all: readonly Bar[], share: (time: number) => number) {
  const lanes: (Bar & { left: number; right: number; reach: number })[][] = Array.from({ length: LANES }, () => []);
  let leftOut = 0;
  for (const bar of all) {
    const [left, right] = [Math.max(0, share(bar.start)), Math.min(1, share(bar.end))];
    if (right < left) continue;
    const reach = Math.min(1, Math.max(right, left + ROOM));
    const lane = lanes.find((others) => others.every((other) => other.reach < left || reach < other.left));
    if (lane) lane.push({ ...bar, left, right, reach });
    else leftOut += 1;
  }
  return { lanes, leftOut };
}

/** Round times of the deployment's zone, whose offset need not be whole hours. */
function ticks(from: number, to: number, step: number): number[] {
  const offset = Date.parse(`${toLocalInput(from)}Z`) - Math.floor(from / MINUTE) * MINUTE;
  const first = Math.ceil((from + offset) / step) * step - offset;
  return Array.from({ length: Math.ceil((to - first) / step) }, (_, index) => first + index * step);
}

const css = (share: number) => `${100 * share}%`;

export function Timeline() {
  const present = minute.value;
  if (!present) return null;
  const [hours] = SPANS.find(([it]) => it === chosenHours.value) ?? SPANS[1];
  const [from, width] = [present - hours * HOUR, (hours * HOUR) / (1 - AHEAD)];
  const share = (time: number) => (time - from) / width;
  const { lanes, leftOut } = arrange(bars(present), share);
  // On a phone, a label nearer than this would run into "Now".
  const isClear = (time: number) => share(present) - share(time) > 0.12;
  return (
    <section class="timeline" aria-label="Timeline">
      <div class="row">
        <span class="eyebrow">Timeline</span>
        <span class="muted small timeline-note">
          {zoneName(present)}
          {leftOut > 0 && ` · ${number(leftOut)} more do not fit`}
        </span>
        <Segmented label="How far back" value={hours} options={SPANS} onChange={(it) => (chosenHours.value = it)} />
      </div>
      <div class="timeline-plot">
        {ticks(from, from + width, (hours * HOUR) / (hours === 1 ? 4 : 6)).map((time) => (
          <span key={time} class="timeline-tick" style={{ left: css(share(time)) }}>
            {isClear(time) && formatTime(time, "bare")}
          </span>
        ))}
        <span class="timeline-tick timeline-now" style={{ left: css(1 - AHEAD) }}>
          Now
        </span>
        {lanes.flatMap((lane, row) =>
          lane.map(({ href, title, alarm, start, left, right, reach }) => (
            <a
              key={href}
              href={href}
              title={`${title}, from ${formatTime(start, "dayTime")}`}
              class={`timeline-bar tone-${alarm?.properties.severity ?? "ok"} ${alarm && alarms.goesOn(alarm) && callsForAttention(alarm) ? "calls" : ""}`}
              style={{
                left: css(left),
                width: css(reach - left),
                "--row": row,
                "--length": css((right - left) / (reach - left || 1)),
              }}
            >
              {alarm ? (
                <SeverityMark severity={alarm.properties.severity} hollow={alarm.properties.status !== "active"} />
              ) : (
                <Icon name="calendar" />
              )}
              <span>{title}</span>
            </a>
          )),
        )}
      </div>
    </section>
  );
}
