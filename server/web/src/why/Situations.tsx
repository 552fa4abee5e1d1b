import { listAll } from "../api/client";
import type { Incident, SituationFeature } from "../api/types";
import { useLoad } from "../lib/hooks";
import { link } from "../lib/router";
import { percent } from "../lib/words";
import { situations } from "../live/store";
import { Loaded, StatusBadge, Time } from "../ui";

/** The situations that rest on an incident, each with the rule that recognised it. */
export function Situations({ incident: { id, interval }, asOf }: { incident: Incident; asOf?: string }) {
  const restsOnIt = ({ properties }: SituationFeature) => properties.incidents.includes(id);
  const load = useLoad(
    async (signal) => {
      const query = { datetime: `${interval.start}/..`, as_of: asOf };
      return (await listAll("situations", { query, signal, most: 5000 })).items.filter(restsOnIt);
    },
    [id, asOf],
  );
  const live = asOf ? [] : situations.all.value;
  return (
    <Loaded load={load} what="its situations">
      {(stored) => {
        const latest = new Map([...stored, ...live].map((it) => [it.id, it]));
        const all = [...latest.values()].filter(restsOnIt);
        if (all.length === 0) return <p class="muted">No rule has made it part of a situation.</p>;
        return (
          <ul class="bare-list stack">
            {all.map(({ properties: it }) => (
              <li key={it.id}>
                <div class="row spread">
                  <a href={link("situations", it.id)}>{it.title}</a>
                  <StatusBadge status={it.status} />
                </div>
                <p class="small muted">
                  The rule <a href={link("rules", it.rule)}>{it.rule}</a> fired at <Time at={it.opened_at} />, and is{" "}
                  {percent(it.confidence)} sure.
                </p>
              </li>
            ))}
          </ul>
        );
      }}
    </Loaded>
  );
}
