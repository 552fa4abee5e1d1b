import { useEffect, useState } from "preact/hooks";
import type { Bounds, Schemas } from "../api/types";
import { boundsOf, formatExtent, METRES_PER_DEGREE } from "../lib/geo";
import { formatTime } from "../lib/time";
import { percent, words } from "../lib/words";
import type { MapHandle } from "../map";
import { Button, Time } from "../ui";

type Revision = Schemas["IncidentEventRevision"];

const boxOf = ({ record }: Revision) => record.incident.bounds;

/** The boxes to one scale, in metres from the north-west corner of them all. */
function Drawing({ boxes, chosen }: { boxes: readonly Bounds[]; chosen: Bounds }) {
  const all = boundsOf(boxes) ?? chosen;
  const across = METRES_PER_DEGREE * Math.cos((all.north * Math.PI) / 180);
  const eastward = (from: number, to: number) => ((to - from + 720) % 360) * across;
  const place = ({ west, south, east, north }: Bounds) => ({
    x: eastward(all.west, west),
    y: (all.north - north) * METRES_PER_DEGREE,
    width: Math.max(1, eastward(west, east)),
    height: Math.max(1, (north - south) * METRES_PER_DEGREE),
  });
  const { width, height } = place(all);
  return (
    <svg class="why-boxes" viewBox={`0 0 ${width} ${height}`} aria-hidden="true">
      {boxes.map((box, index) => (
        <rect key={index} {...place(box)} />
      ))}
      <rect class="chosen" {...place(chosen)} />
    </svg>
  );
}

/** Steps through the revisions in which the box changed. They come oldest first. */
export function Growth({ revisions, map }: { revisions: readonly Revision[]; map?: MapHandle | null }) {
  const keys = revisions.map((it) => JSON.stringify(boxOf(it)));
  const steps = revisions.filter((_, index) => keys[index] !== keys[index - 1]);
  const [number, setNumber] = useState<number | null>(null);
  const picked = steps.find((it) => it.number === number);
  useEffect(() => {
    map?.highlight("growth", picked ? [{ shape: boxOf(picked), colour: "violet", label: formatTime(picked.at) }] : []);
    return () => map?.highlight("growth", []);
  }, [map, picked]);

  const [first, last] = [steps[0], steps.at(-1)];
  if (!first || !last) return null;
  if (first === last) {
    return (
      <p>
        It has been {formatExtent(boxOf(first))} since <Time at={first.at} />.
      </p>
    );
  }
  const shown = picked ?? last;
  const index = steps.indexOf(shown);
  const { bounds, label, confidence } = shown.record.incident;
  const go = (to: number) => {
    if (!picked) map?.fit(steps.map(boxOf));
    setNumber((steps[to] ?? shown).number);
  };
  return (
    <>
      <p>
        From {formatExtent(boxOf(first))} at <Time at={first.at} /> to {formatExtent(boxOf(last))} at{" "}
        <Time at={last.at} />.
      </p>
      <div class="why-growth">
        <Drawing boxes={steps.map(boxOf)} chosen={bounds} />
        <div class="stack">
          <p class="small" aria-live={picked ? "polite" : "off"}>
            <strong>
              Step {index + 1} of {steps.length}, <Time at={shown.at} />
            </strong>
            <br />
            {formatExtent(bounds)} · {words(label)}, {percent(confidence)}
          </p>
          <div class="why-stepper">
            <Button small icon="chevronLeft" label="Earlier box" onClick={() => go(index - 1)} />
            <input
              type="range"
              aria-label="Step of the box"
              aria-valuetext={`${formatTime(shown.at)}, ${formatExtent(bounds)}`}
              max={steps.length - 1}
              value={index}
              onInput={(event) => go(event.currentTarget.valueAsNumber)}
            />
            <Button small icon="chevronRight" label="Later box" onClick={() => go(index + 1)} />
            {picked && <Button small kind="quiet" icon="close" label="Stop stepping" onClick={() => setNumber(null)} />}
          </div>
        </div>
      </div>
    </>
  );
}
