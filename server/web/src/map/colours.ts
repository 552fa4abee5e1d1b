// Colours for names. Each is the name of a token, for `token()` or `var(--NAME)`.

import { computed } from "@preact/signals";
import { deployment, outline, overview } from "../live/store";

const SERIES = 6;

const joinedNames = computed(() => {
  const known = [...(deployment.value?.sources ?? []), ...(overview.value?.sources ?? [])];
  return [...new Set(known.map(({ name }) => name))].join("\n");
});

/** The overview is new every second, but this only when the names are. */
function sourcesOf(wanted: string) {
  const joined = computed(() =>
    (overview.value?.sources ?? []).flatMap(({ name, kind }) => (kind === wanted ? name : [])).join("\n"),
  );
  return computed(() => joined.value.split("\n").filter(Boolean));
}

/** They are drawn as routes. */
export const vehicleSources = sourcesOf("transit");
const postSources = sourcesOf("posts");
/** Posts come from everywhere, and from vague circles, so their cells would only veil the map. */
export const hiddenByDefault = computed(() => postSources.value.map((name) => `source:${name}`));

export function sourceColour(name: string): string {
  return `series-${(Math.max(0, joinedNames.value.split("\n").indexOf(name)) % SERIES) + 1}`;
}

/** For each context that can be reached from an initial one, the fewest switches that it takes. */
const stepsFromRest = computed(() => {
  const { contexts = [], rules = [] } = outline.value ?? {};
  const steps = new Map(contexts.filter((it) => it.initially && !it.parent).map(({ name }) => [name, 0]));
  // A Map's iterator also visits what is added meanwhile, so this is a breadth-first search.
  for (const [from, taken] of steps) {
    for (const to of rules.filter(({ ends }) => ends.includes(from)).flatMap(({ starts }) => starts)) {
      if (!steps.has(to)) steps.set(to, taken + 1);
    }
  }
  return steps;
});

/** 0 for an initial context, 1 for one that stands alone, and more the further one is from where it began. */
export function contextGravity(name: string): number {
  const steps = stepsFromRest.value.get(name);
  return steps === undefined ? 1 : 2 * steps;
}

/** Rules say nothing of colours, so a chain such as Calm, Watch, Emergency gets grey, amber and red by its order. */
export function contextColour(name: string): string {
  const gravity = contextGravity(name);
  if (gravity !== 1) return gravity === 0 ? "muted" : gravity === 2 ? "warn" : "danger";
  const alone = outline.value?.contexts.filter((it) => contextGravity(it.name) === 1) ?? [];
  return `series-${
    (Math.max(
      0,
      alone.findIndex((it) => it.name === name),
    ) %
      SERIES) +
    1
  }`;
}
