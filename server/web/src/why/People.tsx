import type { Incident } from "../api/types";
import { useLoad } from "../lib/hooks";
import { alarms } from "../live/store";
import { may } from "../shell/session";
import { Loaded, Time } from "../ui";
import { loadRecord } from "./record";
import { noun } from "./wording";

/** Who did what about an incident and its alarms. */
export function People({ incident, asOf }: { incident: Incident; asOf?: string }) {
  const handling = (asOf ? [] : alarms.all.value)
    .filter(({ properties }) => properties.incidents.includes(incident.id))
    .map(({ properties: it }) => [it.id, it.status, it.severity, it.acknowledged_at, it.assigned_to, it.approved_at]);
  // The audit trail goes by the machine's clock, so it cannot be cut off at a past time of the service's.
  const withNotes = may("expert") && !asOf;
  const load = useLoad(
    (signal) => loadRecord(incident, asOf, withNotes, signal),
    [incident.id, incident.decisions?.length, asOf, withNotes, handling.join()],
  );
  return (
    <Loaded load={load} what="who did what">
      {({ deeds, notes }) => (
        <>
          <ol class="bare-list why-deeds">
            {deeds.map(({ at, by, did, href }, index) => (
              <li key={index}>
                <Time at={at} />
                <span>
                  {by && <strong>{by} </strong>}
                  {href ? <a href={href}>{did}</a> : did}
                </span>
              </li>
            ))}
          </ol>
          {deeds.every(({ by }) => !by) && <p class="muted">No person has acted on it.</p>}
          {notes.map(({ number, by, what, text }) => (
            <figure key={number} class="why-note">
              <blockquote>{text}</blockquote>
              <figcaption class="small muted">
                Note by {by}, with “{noun(what)}”
              </figcaption>
            </figure>
          ))}
        </>
      )}
    </Loaded>
  );
}
