// Single keys, which work unless the person is typing or a dialog is open. `?` lists those of the present view.

import { useLayoutEffect, useRef } from "preact/hooks";
import { preference } from "./preference";

export interface Key {
  /** As in `KeyboardEvent.key`. */
  key: string;
  does: string;
  run: () => void;
  /** Whether holding it down runs it again. Leave it off for all that changes something. */
  repeats?: boolean;
}

/** Speech input sets off single keys by accident, so they can be turned off. */
export const keysAreOn = preference("keys", true);

const groups: { current: readonly Key[] }[] = [];

/** Of two that have the same key, the one that was mounted later wins. */
export function activeKeys(): Key[] {
  return [...new Map(groups.flatMap(({ current }) => current).map((key) => [key.key, key])).values()];
}

export function useKeys(keys: readonly Key[]): void {
  const group = useRef(keys);
  group.current = keys;
  useLayoutEffect(() => {
    groups.push(group);
    return () => void groups.splice(groups.indexOf(group), 1);
  }, []);
}

const TYPING = "input:not([type=checkbox], [type=radio]), textarea, select, [contenteditable]";

addEventListener("keydown", (event) => {
  if (!keysAreOn.value || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector("dialog[open]") || (event.target instanceof Element && event.target.matches(TYPING))) {
    return;
  }
  const found = activeKeys().find(({ key }) => key === event.key);
  if (!found) return;
  event.preventDefault();
  if (found.repeats || !event.repeat) found.run();
});
