// Colours for names. Each is the name of a token, for `token()` or `var(--NAME)`.

import { computed } from "@preact/signals";
import { deployment, overview } from "../live/store";

const SERIES = 6;

const joinedNames = computed(() => {
  const known = [...(deployment.value?.sources ?? []), ...(overview.value?.sources ?? [])];
  return [...new Set(known.map(({ name }) => name))].join("\n");
});

export function sourceColour(name: string): string {
  return `series-${(Math.max(0, joinedNames.value.split("\n").indexOf(name)) % SERIES) + 1}`;
}

/** By its name alone, so that it is the same on every screen and in the past. */
export function contextColour(name: string): string {
  const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 65_521, 0);
  return `series-${(hash % SERIES) + 1}`;
}
