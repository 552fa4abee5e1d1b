import type { ComponentChildren } from "preact";
import { formatDuration } from "../lib/time";
import { now } from "../live/store";
import { Icon, Time } from "../ui";

/** Nobody must take the past for the present, even from across the room. */
export function PastBanner({ at, children }: { at: number; children: ComponentChildren }) {
  const age = (now.value ?? at) - at;
  return (
    <section class="past-banner" aria-label="The past">
      <strong>
        <Icon name="history" /> THE PAST, NOT LIVE
      </strong>
      <span class="past-moment">
        <Time at={at} format="full" />
      </span>
      {age >= 1000 && <span>{formatDuration(age)} ago</span>}
      <span class="past-rest">{children}</span>
    </section>
  );
}
