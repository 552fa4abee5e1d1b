// What stands in the place of content: nothing yet, nothing at all, or a refusal.

import type { ComponentChildren } from "preact";
import { ApiError } from "../api/client";
import type { Load } from "../lib/hooks";
import type { Tone } from "./Badge";
import { Button } from "./Button";
import { Icon, type IconName } from "./Icon";

export function Empty({ icon, title, children }: { icon?: IconName; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      {icon && <Icon name={icon} />}
      <p class="empty-title">{title}</p>
      {children && <div class="muted">{children}</div>}
    </div>
  );
}

export function Loading({ what = "" }: { what?: string }) {
  return (
    <div class="empty loading muted" role="status">
      Loading{what && ` ${what}`}…
    </div>
  );
}

interface CalloutProps {
  tone?: Tone;
  icon?: IconName;
  role?: "alert" | "status";
  children: ComponentChildren;
}

export function Callout({ tone = "neutral", icon = "info", role, children }: CalloutProps) {
  return (
    <div class={`callout tone-${tone}`} role={role}>
      <Icon name={icon} />
      <div>{children}</div>
    </div>
  );
}

const LEADS: Record<number, string> = {
  403: "Your role does not allow this.",
  409: "Not done: something changed first.",
  429: "The service is busy. Try again in a moment.",
  503: "The service cannot do this now.",
};

/** Says why something failed. Put it where it happened; with no error it is nothing. */
export function Refusal({ error, retry }: { error: Error | null | undefined; retry?: () => void }) {
  if (!error) return null;
  const status = error instanceof ApiError ? error.status : 0;
  return (
    <Callout tone={status === 409 ? "warn" : "danger"} icon="alert" role="alert">
      {LEADS[status] && <strong>{LEADS[status]} </strong>}
      {error.message}{" "}
      {retry && (
        <Button small onClick={retry}>
          Try again
        </Button>
      )}
    </Callout>
  );
}

interface LoadedProps<T> {
  load: Load<T>;
  what?: string;
  children: (data: T) => ComponentChildren;
}

/** The three states of `useLoad`. */
export function Loaded<T>({ load, what, children }: LoadedProps<T>) {
  return (
    <>
      <Refusal error={load.error} retry={load.reload} />
      {load.data === undefined ? !load.error && <Loading what={what} /> : children(load.data)}
    </>
  );
}
