import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { placeName } from "../lib/place";
import { formatTime } from "../lib/time";
import { number, percent, words } from "../lib/words";
import type { Picture } from "../live/picture";
import { type Selection, selectionLink } from "../map";
import { Empty, SeverityBadge } from "../ui";
import { contextName, gravestFirst, noticeSpan, whoHas } from "./wording";

/** Of each kind. The map shows all. */
const MOST = 100;

interface Entry {
  id: string;
  title: string;
  badge?: ComponentChildren;
  facts: (string | false)[];
}

interface KnownProps {
  at: number;
  picture: Picture;
  selection: Selection | null;
  onSelect: (selection: Selection | null) => void;
}

function groups(picture: Picture, at: number): [title: string, kind: Selection["kind"] | null, entries: Entry[]][] {
  const alarms = gravestFirst(picture.alarms).map((alarm): Entry => {
    const { id, headline, severity, status, raised_at } = alarm.properties;
    const facts = [placeName(alarm.geometry), `raised ${formatTime(raised_at)}`, status === "subsided" && status];
    return { id, title: headline, badge: <SeverityBadge severity={severity} />, facts: [...facts, whoHas(alarm)] };
  });
  const situations = picture.situations.map(({ id, geometry, properties: { title, confidence } }) => ({
    id,
    title,
    facts: [placeName(geometry), `${percent(confidence)} sure`],
  }));
  const incidents = picture.incidents.map(({ id, geometry, properties: { label, confidence, sources } }) => ({
    id,
    title: words(label),
    facts: [placeName(geometry), `${percent(confidence)} sure`, sources.length > 0 && `seen by ${sources.join(", ")}`],
  }));
  const escalations = picture.escalations.map(({ id, incident, deadline }) => ({
    id,
    title: `${words(incident.label)}?`,
    facts: [placeName(incident.bounds), `due ${formatTime(deadline)}`],
  }));
  const notices = picture.notices.map((it) => ({ ...it, facts: [words(it.kind), noticeSpan(it, at)] }));
  const contexts = picture.contexts.map((it) => ({
    id: it.id,
    title: contextName(it),
    facts: [`since ${formatTime(it.at, "dayTime")}`],
  }));
  return [
    ["Open alarms", "alarm", alarms],
    ["Situations", "situation", situations],
    ["Incidents", "incident", incidents],
    ["Escalations", "escalation", escalations],
    ["Notices", "notice", notices],
    ["Contexts", null, contexts],
  ];
}

/** What the service knew at one moment, as a list. */
export function Known({ at, picture, selection, onSelect }: KnownProps) {
  const chosen = useRef<HTMLLIElement>(null);
  useEffect(() => void chosen.current?.scrollIntoView({ block: "nearest" }), [selection]);
  const filled = groups(picture, at).filter(([, , entries]) => entries.length > 0);
  if (filled.length === 0) {
    return (
      <Empty icon="check" title="Nothing was known to be going on">
        Go to a change to see what happened.
      </Empty>
    );
  }
  return (
    <>
      {filled.map(([heading, kind, entries]) => (
        <div key={heading}>
          <h2 class="eyebrow">
            {heading} · {number(entries.length)}
          </h2>
          <ul class="bare-list">
            {entries.map(({ id, title, badge, facts }, index) => {
              const isChosen = selection?.kind === kind && selection.id === id;
              if (index >= MOST && !isChosen) return null;
              const content = (
                <>
                  <span class="row spread">
                    <strong>{title}</strong>
                    {badge}
                  </span>
                  <span class="muted small">{facts.filter(Boolean).join(" · ")}</span>
                </>
              );
              return (
                <li key={id} class={`known ${isChosen ? "chosen" : ""}`} ref={isChosen ? chosen : undefined}>
                  {kind ? (
                    <button
                      type="button"
                      aria-pressed={isChosen}
                      onClick={() => onSelect(isChosen ? null : { kind, id })}
                    >
                      {content}
                    </button>
                  ) : (
                    <div>{content}</div>
                  )}
                  {isChosen && <a href={selectionLink(selection)}>See it as it is now</a>}
                </li>
              );
            })}
          </ul>
          {entries.length > MOST && <p class="muted small">The first {MOST} are listed. The map shows all.</p>}
        </div>
      ))}
    </>
  );
}
