// A picture is all that goes on at one moment: what a map draws.

import { listAll } from "../api/client";
import type {
  AlarmFeature,
  ContextState,
  Escalation,
  IncidentFeature,
  Notice,
  OpenTable,
  SituationFeature,
} from "../api/types";

export interface Picture {
  alarms: readonly AlarmFeature[];
  incidents: readonly IncidentFeature[];
  situations: readonly SituationFeature[];
  escalations: readonly Escalation[];
  contexts: readonly ContextState[];
  notices: readonly Notice[];
  /** They are not stored, so a picture of the past has none. */
  tables: readonly OpenTable[];
}

export const EMPTY_PICTURE: Picture = {
  alarms: [],
  incidents: [],
  situations: [],
  escalations: [],
  contexts: [],
  notices: [],
  tables: [],
};

/** What goes on now, or went on at `asOf` as the service knew it then, and where the event stream goes on from it. */
export async function loadPicture(asOf?: number, signal?: AbortSignal): Promise<Picture & { stream: number }> {
  const as_of = asOf === undefined ? undefined : new Date(asOf).toISOString();
  const only = (status: string) => ({ query: { status, as_of }, signal });
  const lists = await Promise.all([
    listAll("alarms", only("open")),
    listAll("incidents", only("active")),
    listAll("situations", only("active")),
    listAll("escalations", only("open")),
    listAll("contexts", only("active")),
    listAll("notices", { query: { status: "posted", as_of, datetime: as_of && `${as_of}/..` }, signal }),
  ]);
  const [alarms, incidents, situations, escalations, contexts, notices] = lists;
  return {
    alarms: alarms.items,
    incidents: incidents.items,
    situations: situations.items,
    escalations: escalations.items,
    contexts: contexts.items,
    notices: notices.items,
    tables: [],
    stream: Math.min(...lists.map((list) => list.stream)),
  };
}
