import { signal } from "@preact/signals";
import { Icon } from "./Icon";

const SHOWN_MS = 5000;
const MOST = 3;

const toasts = signal<readonly { text: string }[]>([]);

/** Says briefly that something was done. A refusal belongs in a `<Refusal>`, which stays. */
export function toast(text: string): void {
  const entry = { text };
  toasts.value = [...toasts.value, entry].slice(-MOST);
  setTimeout(() => {
    toasts.value = toasts.value.filter((other) => other !== entry);
  }, SHOWN_MS);
}

export function Toasts() {
  return (
    <div class="toasts" role="status">
      {toasts.value.map((entry) => (
        <p key={entry} class="toast">
          <Icon name="check" />
          {entry.text}
        </p>
      ))}
    </div>
  );
}
