import "./why.css";
import { computed } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { api, listAll } from "../api/client";
import type { Incident } from "../api/types";
import { useLoad } from "../lib/hooks";
import { iso } from "../lib/time";
import { number } from "../lib/words";
import { incidents, overview } from "../live/store";
import type { MapHandle } from "../map";
import { Loaded, Time } from "../ui";
import { Growth } from "./Growth";
import { Labels } from "./Labels";
import { People } from "./People";
import { Situations } from "./Situations";
import { Sources } from "./Sources";
import { summary } from "./wording";

/** Each revision holds every source's series, so a long incident has megabytes of them. */
const MOST_REVISIONS = 300;

/** Rises every 15 seconds. Steady readings make no revision, so nothing else would bring them. */
const renewal = computed(() => Math.floor((Date.parse(overview.value?.taken_at ?? "") || 0) / 15_000));

function Part({ title, children }: { title: string; children: ComponentChildren }) {
  const heading = useId();
  return (
    <section class="why-part stack" aria-labelledby={heading}>
      <h3 id={heading}>{title}</h3>
      {children}
    </section>
  );
}

/** The case in one sentence. */
export function Summary({ incident }: { incident: Incident }) {
  return <p class="why-summary">{summary(incident)}</p>;
}

/** What each source saw, for an incident or an escalation's draft. */
export function Evidence({ incident }: { incident: Incident }) {
  return (
    <>
      <Part title="What each source saw">
        <p class="small muted">
          As of <Time at={incident.updated_at} />.
        </p>
        <Sources incident={incident} />
      </Part>
      <Part title="What kind it is">
        <Labels incident={incident} />
      </Part>
    </>
  );
}

function History({ incident, asOf, map }: { incident: Incident; asOf?: string; map?: MapHandle | null }) {
  const { id, bounds } = incident;
  const load = useLoad(
    (signal) => listAll("incidents/{id}/revisions", { id, query: { as_of: asOf }, signal, most: MOST_REVISIONS }),
    [id, JSON.stringify(bounds)],
  );
  return (
    <Loaded load={load} what="its revisions">
      {({ items, truncated }) => (
        <>
          <Growth revisions={[...items].reverse()} map={map} />
          {truncated && <p class="small muted">This covers its latest {number(MOST_REVISIONS)} revisions.</p>}
        </>
      )}
    </Loaded>
  );
}

/**
 * The whole story of the incident `id`, or as it was known at `asOf`. The map view shows it in a panel about 30rem wide,
 * under the incident's `h2` and facts, so its headings start at `h3`.
 */
export function Why({ id, asOf, map }: { id: string; asOf?: number; map?: MapHandle | null }) {
  const as_of = asOf === undefined ? undefined : iso(asOf);
  const load = useLoad(
    async (signal) => {
      if (!as_of) return { incident: await api.get("incidents/{id}/evidence", { id, signal }) };
      const { items } = await api.get("incidents/{id}/revisions", { id, query: { as_of, limit: 1 }, signal });
      return { incident: items[0]?.record.incident };
    },
    [id, as_of ?? incidents.get(id), as_of ?? renewal.value],
  );
  return (
    <Loaded load={load} what="the evidence">
      {({ incident }) => {
        if (!incident) return <p class="muted">It had not been announced by then.</p>;
        return (
          <div class="why stack" key={incident.id}>
            <Summary incident={incident} />
            <Evidence incident={incident} />
            <Part title="How the box grew">
              <History incident={incident} asOf={as_of} map={map} />
            </Part>
            <Part title="Rules that fired">
              <Situations incident={incident} asOf={as_of} />
            </Part>
            <Part title="Who did what">
              <People incident={incident} asOf={as_of} />
            </Part>
          </div>
        );
      }}
    </Loaded>
  );
}
