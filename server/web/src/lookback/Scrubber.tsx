import { useEffect, useState } from "preact/hooks";
import type { Load } from "../lib/hooks";
import { useKeys } from "../lib/keys";
import { formatDuration, formatTime, HOUR, MINUTE } from "../lib/time";
import { Button, Refusal, Time } from "../ui";
import type { Changes } from "./changes";
import type { Period } from "./period";

const STEPS = [MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR];
/** The first step offered crosses the period in at most so many. */
const FRAMES = 200;
const FRAME_MS = 400;
const TOLD = 3;

interface ScrubberProps {
  period: Period;
  at: number;
  /** Whether the screen has caught up with `at`. Playing waits for that. */
  isShown: boolean;
  changes: Load<Changes | undefined>;
  onChange: (at: number) => void;
}

export function Scrubber({ period: { from, to }, at, isShown, changes, onChange }: ScrubberProps) {
  const [step, setStep] = useState(STEPS.find((it) => (to - from) / it <= FRAMES) ?? 6 * HOUR);
  const [playing, setPlaying] = useState(false);
  useEffect(() => {
    if (!playing || !isShown) return;
    if (at >= to) return setPlaying(false);
    const timer = setTimeout(() => onChange(at + step), FRAME_MS);
    return () => clearTimeout(timer);
  }, [playing, isShown, at, step]);

  const all = changes.data?.all ?? [];
  const [earlier, next] = [all.filter((it) => it.at < at).at(-1), all.find((it) => it.at > at)];
  const latest = all.filter((it) => it.at <= at).at(-1);
  const together = all.filter((it) => it.at === latest?.at);
  const go = (time: number | undefined) => {
    setPlaying(false);
    if (time !== undefined) onChange(time);
  };
  const play = () => {
    if (!playing && at >= to) onChange(from);
    setPlaying(!playing);
  };
  useKeys([
    { key: "p", does: "Play or pause", run: play },
    { key: ",", does: "A step back", run: () => go(at - step), repeats: true },
    { key: ".", does: "A step on", run: () => go(at + step), repeats: true },
    { key: "k", does: "Previous change", run: () => go(earlier?.at), repeats: true },
    { key: "j", does: "Next change", run: () => go(next?.at), repeats: true },
  ]);
  const strides: Record<string, number> = { ArrowLeft: -step, ArrowDown: -step, ArrowRight: step, ArrowUp: step };

  return (
    <section class="scrubber" aria-label="Time">
      <div class="row">
        <Button kind="primary" icon={playing ? "pause" : "play"} shortcut="p" onClick={play}>
          {playing ? "Pause" : "Play"}
        </Button>
        <Button icon="chevronLeft" label="A step back" shortcut="," onClick={() => go(at - step)} />
        <select aria-label="Step" value={step} onChange={(event) => setStep(Number(event.currentTarget.value))}>
          {STEPS.map((length) => (
            <option key={length} value={length}>
              {formatDuration(length)}
            </option>
          ))}
        </select>
        <Button icon="chevronRight" label="A step on" shortcut="." onClick={() => go(at + step)} />
        <Button shortcut="k" disabled={!earlier} onClick={() => go(earlier?.at)}>
          Previous change
        </Button>
        <Button shortcut="j" disabled={!next} onClick={() => go(next?.at)}>
          Next change
        </Button>
      </div>
      <div>
        <svg class="scrubber-marks" viewBox="0 0 1000 10" preserveAspectRatio="none" aria-hidden="true">
          <path d={all.map((it) => `M${((it.at - from) / (to - from)) * 1000} 0v10`).join("")} />
        </svg>
        <input
          type="range"
          aria-label="Moment"
          aria-valuetext={formatTime(at, "full")}
          min={0}
          max={to - from}
          value={at - from}
          onInput={(event) => go(from + event.currentTarget.valueAsNumber)}
          onKeyDown={(event) => {
            const stride = strides[event.key];
            if (!stride) return;
            event.preventDefault();
            go(at + stride);
          }}
        />
        <div class="row spread muted small">
          <Time at={from} format="dayTime" />
          <Time at={to} format="dayTime" />
        </div>
      </div>
      <p class="scrubber-change" aria-live={playing ? "off" : "polite"}>
        {latest ? (
          <>
            <span class="muted">
              Last change, <Time at={latest.at} />:
            </span>{" "}
            {together
              .slice(0, TOLD)
              .map(({ title, what }) => `${what}: ${title}`)
              .join(" · ")}
            {together.length > TOLD && ` · and ${together.length - TOLD} more`}
          </>
        ) : (
          <span class="muted">{changes.data ? "No change so far in this period." : "Reading the changes…"}</span>
        )}
      </p>
      {changes.data?.truncated && <p class="muted small">Not all changes are marked. Choose a shorter period.</p>}
      <Refusal error={changes.error} retry={changes.reload} />
    </section>
  );
}
