import type { IncidentFeature } from "../api/types";
import type { MapHandle } from "../map";

/** Draws an area for an investigation or a notice. It lies over the map's top left corner. `map` is null without WebGL. */
export function MapTools(_: { map: MapHandle | null }) {
  return null;
}

/** Confirm, reject, relabel, redraw, merge, split and end. The map view shows it in an incident's panel. */
export function IncidentActions(_: { incident: IncidentFeature; map: MapHandle | null }) {
  return null;
}
