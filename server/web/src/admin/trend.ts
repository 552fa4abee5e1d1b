// Each source's recent volume. The service keeps only totals, so this watches them for as long as the page is open.

import { effect, signal } from "@preact/signals";
import type { SourceHealth } from "../api/types";
import { overview } from "../live/store";

const SAMPLE_MS = 5000;
/** Five minutes. */
export const SAMPLES = 60;

const samples = signal<readonly { at: number; totals: ReadonlyMap<string, number> }[]>([]);

/** An agent that only posts has no records. */
export const volumeOf = ({ reach, records, reports }: SourceHealth) => (reach === "posting" ? reports : records);

effect(() => {
  const [sources, at] = [overview.value?.sources, performance.now()];
  if (!sources) samples.value = [];
  else if (at - (samples.peek().at(-1)?.at ?? -Infinity) >= SAMPLE_MS) {
    const totals = new Map(sources.map((source) => [source.name, volumeOf(source)]));
    samples.value = [...samples.peek().slice(-SAMPLES), { at, totals }];
  }
});

/** How much came in each minute of real time, the oldest first. A restart sets totals back, which counts as none. */
export function ratesOf(source: string): number[] {
  return samples.value.flatMap(({ at, totals }, index, all) => {
    const before = all[index - 1];
    const [total, earlier] = [totals.get(source), before?.totals.get(source)];
    if (!before || total === undefined || earlier === undefined) return [];
    return [(Math.max(0, total - earlier) * 60_000) / (at - before.at)];
  });
}
