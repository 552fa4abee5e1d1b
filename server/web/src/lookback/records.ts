// All that went on in a period, as it was known at its end.

import { listAll } from "../api/client";
import type { AlarmFeature, Escalation, IncidentFeature, Notice, SituationFeature } from "../api/types";
import { iso } from "../lib/time";
import type { Period } from "./period";

export interface Records {
  period: Period;
  incidents: IncidentFeature[];
  situations: SituationFeature[];
  alarms: AlarmFeature[];
  escalations: Escalation[];
  notices: Notice[];
  /** Whether a list was too long to read whole. */
  truncated: boolean;
}

export async function loadRecords(period: Period, signal: AbortSignal): Promise<Records> {
  const options = { query: { datetime: `${iso(period.from)}/${iso(period.to)}`, as_of: iso(period.to) }, signal };
  const lists = await Promise.all([
    listAll("incidents", options),
    listAll("situations", options),
    listAll("alarms", options),
    listAll("escalations", options),
    listAll("notices", options),
  ]);
  const [incidents, situations, alarms, escalations, notices] = lists;
  return {
    period,
    incidents: incidents.items,
    situations: situations.items,
    alarms: alarms.items,
    escalations: escalations.items,
    notices: notices.items,
    truncated: lists.some(({ truncated }) => truncated),
  };
}
