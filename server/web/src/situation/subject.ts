// Finds what an address names, be it going on or long over.

import { ApiError, api, listAll } from "../api/client";
import type { AlarmFeature, IncidentFeature, Notice, OpenTable, SituationFeature } from "../api/types";
import type { Shape } from "../lib/geo";
import { useLoad } from "../lib/hooks";
import { alarms, deployment, incidents, notices, situations, tables } from "../live/store";
import type { Selection } from "../map";

export type Subject = { shapes: (Shape | null)[] } & (
  | { kind: "alarm"; it: AlarmFeature }
  | { kind: "incident"; it: IncidentFeature }
  | { kind: "situation"; it: SituationFeature }
  | { kind: "table"; it: OpenTable }
  | { kind: "notice"; it: Notice }
  | { kind: "zone"; it: string }
);

const alarm = (it?: AlarmFeature): Subject | undefined => it && { kind: "alarm", it, shapes: [it.geometry] };
const incident = (it?: IncidentFeature): Subject | undefined => it && { kind: "incident", it, shapes: [it.geometry] };
const notice = (it?: Notice): Subject | undefined => it && { kind: "notice", it, shapes: [it.area] };
const situation = (it?: SituationFeature): Subject | undefined =>
  it && { kind: "situation", it, shapes: [it.geometry, it.properties.projected] };

function known({ kind, id }: Selection): Subject | undefined {
  if (kind === "alarm") return alarm(alarms.get(id));
  if (kind === "incident") return incident(incidents.get(id));
  if (kind === "situation") return situation(situations.get(id));
  if (kind === "notice") return notice(notices.get(id));
  if (kind === "table") {
    // A table that announces becomes the incident of the same id.
    const it = tables.value.find((table) => table.id === id);
    return incident(incidents.get(id)) ?? (it && { kind, it, shapes: [it.bounds] });
  }
  const zone = deployment.value?.zones.features.find(({ properties }) => properties.name === id);
  return zone && { kind: "zone", it: id, shapes: [zone.geometry] };
}

async function stored({ kind, id }: Selection, signal: AbortSignal): Promise<Subject | undefined> {
  try {
    if (kind === "alarm") return alarm(await api.get("alarms/{id}", { id, signal }));
    if (kind === "incident") return incident(await api.get("incidents/{id}", { id, signal }));
    if (kind === "situation") return situation(await api.get("situations/{id}", { id, signal }));
    if (kind === "notice") return notice((await listAll("notices", { signal })).items.find((it) => it.id === id));
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 404)) throw error;
  }
  return undefined;
}

export interface Search {
  /** Null if there is no such thing, and undefined while that is not known. */
  subject: Subject | null | undefined;
  error: Error | undefined;
  retry: () => void;
}

export function useSubject(selection: Selection | null): Search {
  const live = selection && known(selection);
  const key = selection && !live ? `${selection.kind}/${selection.id}` : null;
  const { data, error, reload } = useLoad(
    async (signal) => ({ key, found: key && selection ? await stored(selection, signal) : undefined }),
    [key],
  );
  const subject = live ?? (data?.key === key ? (data.found ?? null) : undefined);
  return { subject, error: key ? error : undefined, retry: reload };
}
