// Which contexts hold, and what the rules have found, at one moment.

import type { ContextState, SituationFeature } from "../api/types";
import { percent } from "../lib/words";
import type { Context, Outline, Rule } from "./types";

export interface Standing {
  holds: (context: string) => boolean;
  /** Such as "Holds for Old Town". */
  describe: (context: Context) => string;
  /** How many active situations it has stated. */
  found: (rule: Rule) => number;
}

const keysOf = (states: readonly ContextState[]) => states.map(({ key }) => key.map(([, value]) => value).join(" "));

/** Only changes are on record, so a context that holds initially does so wherever it has not ended. */
function wording({ per, initially, is_state }: Context, states: readonly ContextState[]): string | null {
  const [holding, ended] = [states.filter(({ holds }) => holds), states.filter(({ holds }) => !holds)];
  if (per.length === 0) {
    const [state] = states;
    if (!(state?.holds ?? initially)) return null;
    return is_state && state ? `Holds, ${percent(state.probability)} sure at its start` : "Holds";
  }
  if (initially) return ended.length > 0 ? `Holds, except for ${keysOf(ended).join(", ")}` : "Holds everywhere";
  return holding.length > 0 ? `Holds for ${keysOf(holding).join(", ")}` : null;
}

export function standingOf(
  { contexts }: Outline,
  states: readonly ContextState[],
  situations: readonly SituationFeature[],
): Standing {
  const statesOf = (context: Context) => states.filter(({ name }) => name === context.name);
  const said = new Map(contexts.map((context) => [context.name, wording(context, statesOf(context))]));
  const holds = (name: string) => Boolean(said.get(name));
  return {
    holds,
    describe: ({ name }) => said.get(name) ?? "Does not hold",
    found: ({ name }) => situations.filter(({ properties }) => properties.rule === name).length,
  };
}
