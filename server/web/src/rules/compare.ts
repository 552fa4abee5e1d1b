// How the situations that a draft finds differ from those of the running rules.

import type { SituationFeature } from "../api/types";
import { placeName } from "../lib/place";
import { formatTime } from "../lib/time";
import { count, percent, words } from "../lib/words";

export interface Difference {
  kind: "new" | "lost" | "changed" | "same";
  situation: SituationFeature;
  changes: string[];
}

function aspects({ properties: it, geometry }: SituationFeature): Record<string, string> {
  return {
    Title: it.title,
    Confidence: percent(it.confidence),
    Status: words(it.status),
    "Rests on": count(it.incidents.length, "incident"),
    Opened: formatTime(it.opened_at, "dayTime"),
    Start: formatTime(it.start, "dayTime"),
    End: it.end ? formatTime(it.end, "dayTime") : "open",
    Place: placeName(geometry),
    Expects: it.expects ?? "nothing",
    Details: JSON.stringify(it.details),
  };
}

function changes(before: SituationFeature, after: SituationFeature): string[] {
  const [old, fresh] = [aspects(before), aspects(after)];
  const told = Object.keys(old).flatMap((it) => (old[it] === fresh[it] ? [] : [`${it}: ${old[it]} → ${fresh[it]}`]));
  const extent = ({ geometry, properties }: SituationFeature) => JSON.stringify([geometry, properties.projected]);
  return extent(before) === extent(after) ? told : [...told, "Its area differs"];
}

const ORDER = ["new", "lost", "changed", "same"];

/** Two are the same situation if they have one id, or else one rule and the same incidents. */
export function compare(running: readonly SituationFeature[], draft: readonly SituationFeature[]): Difference[] {
  const basis = ({ properties }: SituationFeature) => `${properties.rule} ${[...properties.incidents].sort()}`;
  const left = new Map(running.map((it) => [it.id, it]));
  const kept = new Set(draft.map(({ id }) => id));
  const byBasis = new Map(running.filter(({ id }) => !kept.has(id)).map((it) => [basis(it), it.id]));
  const found = draft.map((situation): Difference => {
    const before = left.get(situation.id) ?? left.get(byBasis.get(basis(situation)) ?? "");
    if (!before) return { kind: "new", situation, changes: [] };
    left.delete(before.id);
    const all = changes(before, situation);
    return { kind: all.length > 0 ? "changed" : "same", situation, changes: all };
  });
  const lost = [...left.values()].map((situation): Difference => ({ kind: "lost", situation, changes: [] }));
  return [...found, ...lost].sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
}
