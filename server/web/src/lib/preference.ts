import { type Signal, signal } from "@preact/signals";

/** A signal that this browser remembers, if it is allowed to. */
export function preference<T>(name: string, initial: T): Signal<T> {
  const key = `roundtable.${name}`;
  const state = signal(initial);
  try {
    const stored = JSON.parse(localStorage.getItem(key) ?? "null");
    if (stored !== null && typeof stored === typeof initial) state.value = stored;
  } catch {
    // The initial value stands.
  }
  state.subscribe((value) => {
    try {
      if (value === initial) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(value));
    } catch {
      // It lasts until the page is closed.
    }
  });
  return state;
}
