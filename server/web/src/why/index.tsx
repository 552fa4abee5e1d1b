import type { Incident } from "../api/types";
import type { MapHandle } from "../map";

/** What each source saw, for an incident or an escalation's draft. */
export function Evidence(_: { incident: Incident }) {
  return null;
}

/**
 * The whole story of the incident `id`, or as it was known at `asOf`. The map view shows it in a panel about 30rem wide,
 * under the incident's `h2` and facts, so its headings start at `h3`.
 */
export function Why(_: { id: string; asOf?: number; map?: MapHandle | null }) {
  return null;
}
