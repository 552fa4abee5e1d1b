// Which contexts held where and when.

import { api, listAll } from "../api/client";
import type { ContextState } from "../api/types";
import { iso, millis } from "../lib/time";
import type { Period } from "./period";

const MOST_REQUESTS = 200;

export interface ContextHistory {
  /** Those that held for a zone, or for no zone in particular. */
  holding: (at: number, zone: string | undefined) => string[];
  truncated: boolean;
}

/** A list gives only each context's last change, so this asks again for just before each change that it finds. */
export async function loadContextHistory({ from, to }: Period, signal: AbortSignal): Promise<ContextHistory> {
  const { outline } = await api.get("rules", { signal });
  const found = new Map<string, ContextState>();
  const moments = new Set([from, to]);
  let requests = 0;
  for (const moment of moments) {
    if (++requests > MOST_REQUESTS) break;
    for (const state of (await listAll("contexts", { query: { as_of: iso(moment) }, signal })).items) {
      found.set(`${state.id} ${state.at}`, state);
      if (millis(state.at) > from) moments.add(millis(state.at) - 1);
    }
  }
  const changes = [...found.values()].sort((a, b) => millis(a.at) - millis(b.at));
  const initial = outline.contexts.filter(({ initially }) => initially).map(({ name }) => name);

  const holding = (at: number, zone: string | undefined) => {
    const isThere = ({ key }: ContextState) =>
      key.every(([name, value]) => !String(name).endsWith("zone") || value === (zone ?? ""));
    const states = [
      ...new Map(changes.filter((it) => millis(it.at) <= at && isThere(it)).map((it) => [it.id, it])).values(),
    ];
    const untouched = initial.filter((name) => !states.some((state) => state.name === name));
    return [...new Set([...untouched, ...states.filter(({ holds }) => holds).map(({ name }) => name)])];
  };
  return { holding, truncated: moments.size > MOST_REQUESTS };
}
