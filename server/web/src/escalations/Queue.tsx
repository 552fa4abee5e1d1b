import { api } from "../api/client";
import type { Escalation } from "../api/types";
import { useLoad } from "../lib/hooks";
import { placeName } from "../lib/place";
import { link } from "../lib/router";
import { formatDuration, MINUTE, millis } from "../lib/time";
import { escalations, now } from "../live/store";
import { identity } from "../shell/session";
import { Badge, Refusal, StatusBadge } from "../ui";
import { FALLBACKS, outcome, question } from "./wording";

const PRESSING = 5 * MINUTE;
const MOST_CLOSED = 6;

export function isPassed({ passed_by }: Escalation): boolean {
  return passed_by.some((name) => name === identity.value?.name);
}

/** The nearest deadline first, and last those that this person has passed. */
export function waiting(): Escalation[] {
  return [...escalations.current.value].sort(
    (a, b) => Number(isPassed(a)) - Number(isPassed(b)) || millis(a.deadline) - millis(b.deadline),
  );
}

export function TimeLeft({ escalation: { deadline } }: { escalation: Escalation }) {
  const left = millis(deadline) - (now.value ?? millis(deadline));
  return (
    <Badge tone={left < PRESSING ? "danger" : "violet"} icon={left < PRESSING ? "alert" : "clock"}>
      {left > 0 ? `${formatDuration(left)} left` : "Due now"}
    </Badge>
  );
}

function Item({ escalation, current }: { escalation: Escalation; current?: string }) {
  const { id, status, incident, fallback } = escalation;
  const isOpen = status === "open";
  return (
    <li>
      <a class="queue-item" href={link("escalations", id)} aria-current={id === current ? "true" : undefined}>
        <span class="row spread">
          <strong>{question(escalation)}</strong>
          {isOpen ? <TimeLeft escalation={escalation} /> : <StatusBadge status={status} />}
        </span>
        <span class="small">{placeName(incident.bounds)}</span>
        <span class="small muted">
          {isOpen
            ? `${isPassed(escalation) ? "You passed. " : ""}If nobody answers, ${FALLBACKS[fallback]}.`
            : status === "answered" && outcome(escalation, identity.value?.name)}
        </span>
      </a>
    </li>
  );
}

export function Queue({ current }: { current?: string }) {
  return (
    <ul class="bare-list queue" aria-label="Waiting">
      {waiting().map((it) => (
        <Item key={it.id} escalation={it} current={current} />
      ))}
    </ul>
  );
}

export function Closed({ current }: { current?: string }) {
  const { data, error, reload } = useLoad(
    (signal) =>
      api.get("escalations", { query: { status: "answered,expired,overtaken,shed", limit: MOST_CLOSED }, signal }),
    [escalations.all.value.filter(({ status }) => status !== "open").at(-1)],
  );
  if (!error && !data?.items.length) return null;
  return (
    <section class="escalations-closed stack" aria-label="Recently closed">
      <h2 class="eyebrow">Recently closed</h2>
      <Refusal error={error} retry={reload} />
      <ul class="bare-list queue">
        {data?.items.map((it) => (
          <Item key={it.id} escalation={it} current={current} />
        ))}
      </ul>
    </section>
  );
}
