import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError, api } from "../api/client";
import type { Escalation } from "../api/types";
import { placeName } from "../lib/place";
import { link } from "../lib/router";
import { DAY, millis } from "../lib/time";
import { percent } from "../lib/words";
import { escalations, incidents, now } from "../live/store";
import type { MapHandle } from "../map";
import { identity, may } from "../shell/session";
import { Callout, StatusBadge, Time } from "../ui";
import { Evidence, Summary } from "../why";
import { Answer, type Reply } from "./Answer";
import { TimeLeft } from "./Queue";
import { FALLBACKS, outcome, question, REASONS } from "./wording";

interface CaseProps {
  escalation: Escalation;
  map: MapHandle | null;
  /** Whether the person came here by answering another, whose buttons held the focus. */
  takesFocus: boolean;
  onAnswered: (escalation: Escalation, reply: Reply) => void;
}

/** The incident that has come of an escalation, if any has. */
export function IncidentLink({ escalation, reply }: { escalation: Escalation; reply: Reply | null }) {
  const { incident, status, fallback } = escalation;
  if (reply?.decision === "reject" || reply?.decision === "pass") return null;
  const id = reply?.decision === "merge" ? reply.into : incident.id;
  const exists = reply || incidents.get(id) || (status === "expired" && fallback === "announce");
  return exists ? <a href={link("incidents", id)}>Open the incident</a> : null;
}

/** One escalation: the question, the answer and the evidence. */
export function Case({ escalation, map, takesFocus, onAnswered }: CaseProps) {
  const { id, status, incident, reason, deadline, fallback, passed_by, answered, updated_at } = escalation;
  const me = identity.value?.name;
  const isOpen = status === "open";
  const [wasOpen] = useState(isOpen);
  const [wasRefused, setWasRefused] = useState(false);
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => void (takesFocus && heading.current?.focus({ preventScroll: true })), []);

  // The service keeps the draft of one that went unanswered for a day.
  const isLapsed = status === "expired" || status === "shed";
  const mayBeDecided = isLapsed && !incidents.get(incident.id) && (now.value ?? 0) - millis(updated_at) < DAY;
  const answer = async (reply: Reply, note: string | undefined) => {
    try {
      if (isOpen || reply.decision === "pass") {
        escalations.put(await api.post("escalations/{id}/answer", { id, body: { ...reply, note } }));
      } else {
        await api.post("incidents/{id}/decisions", { id: incident.id, body: { ...reply, note, seen: 0 } });
      }
    } catch (error) {
      if (error instanceof ApiError && error.status === 409) {
        const latest = await api.get("escalations/{id}", { id });
        escalations.put(latest);
        setWasRefused(latest.status !== "open");
      }
      throw error;
    }
    onAnswered(escalation, reply);
  };

  const isNews = wasOpen && answered?.by !== me;
  return (
    <>
      <header>
        <div class="row spread">
          <h2 ref={heading} tabIndex={-1} class="case-title">
            {question(escalation)}
          </h2>
          {isOpen ? <TimeLeft escalation={escalation} /> : <StatusBadge status={status} />}
        </div>
        <p class="muted">
          {placeName(incident.bounds)} · since <Time at={incident.interval.start} /> · {percent(incident.confidence)}{" "}
          sure
        </p>
      </header>
      <Summary incident={incident} />
      {isOpen ? (
        <p>
          {REASONS[reason]} If nobody answers by <Time at={deadline} />, <strong>{FALLBACKS[fallback]}</strong>.
          {passed_by.length > 0 && ` Passed by ${passed_by.join(", ")}.`}
        </p>
      ) : (
        <Callout tone={isNews ? "warn" : "neutral"} role={isNews ? "alert" : undefined}>
          {isNews && answered && <strong>Another expert answered first. </strong>}
          {outcome(escalation, me)} {wasRefused && "Your answer was not recorded. "}
          {mayBeDecided && may("expert") && "You can still decide about it. "}
          <IncidentLink escalation={escalation} reply={escalation.decision} />
        </Callout>
      )}
      {(isOpen || mayBeDecided) && may("expert") && <Answer escalation={escalation} map={map} onAnswer={answer} />}
      {isOpen && !may("expert") && <Callout>Only an expert can answer.</Callout>}
      <Evidence incident={incident} />
    </>
  );
}
