import type { ComponentChildren } from "preact";
import { api } from "../api/client";
import { useLoad } from "../lib/hooks";
import { incidents } from "../live/store";
import { Entry, Group, IncidentEntry } from "./Rows";

export function Heading({ title, place, children }: { title: string; place?: string; children?: ComponentChildren }) {
  return (
    <div class="details-heading">
      <h2>{title}</h2>
      {place && <p class="muted">{place}</p>}
      {children && <p class="row">{children}</p>}
    </div>
  );
}

export function Incidents({ title, ids }: { title: string; ids: readonly string[] }) {
  const goOnFirst = [...ids].sort((a, b) => Number(goesOn(b)) - Number(goesOn(a)));
  return (
    <Group title={title} items={goOnFirst}>
      {(id) => <IncidentById key={id} id={id} />}
    </Group>
  );
}

function goesOn(id: string): boolean {
  return incidents.get(id)?.properties.status === "active";
}

/** The store has only those that go on or have just ended. */
function IncidentById({ id }: { id: string }) {
  const known = incidents.get(id);
  const { data } = useLoad(async (signal) => known ?? (await api.get("incidents/{id}", { id, signal })), [id, !known]);
  const incident = known ?? data;
  return incident ? <IncidentEntry incident={incident} /> : <Entry to={{ kind: "incident", id }} title={id} />;
}
