import type { Map as MapLibre } from "maplibre-gl";
import type { Shape } from "../lib/geo";
import { link } from "../lib/router";

export interface Selection {
  kind: "alarm" | "incident" | "situation" | "escalation" | "table" | "notice" | "zone";
  id: string;
}

export function selectionLink({ kind, id }: Selection): string {
  return link(`${kind}s`, id);
}

/** An area to draw over all else. */
export interface Highlight {
  shape: Shape;
  /** The name of a colour in tokens.css; `accent` by default. */
  colour?: string;
  dashed?: boolean;
  /** Only its outline. */
  hollow?: boolean;
  label?: string;
}

/** The map moves to show `shapes` whenever `key` changes, and otherwise stays where the person has put it. */
export interface Fit {
  key: string;
  shapes: readonly (Shape | null | undefined)[];
}

export interface MapHandle {
  /** For events and projection. Sources and layers that are added to it stay, also when the theme changes. */
  gl: MapLibre;
  /** While it is on, a click selects nothing, a double click does not zoom, and the cursor is a cross. */
  setDrawing(on: boolean): void;
  /** Shows areas until it is called again under the same name. `[]` takes them away. */
  highlight(name: string, highlights: readonly Highlight[]): void;
  fit(shapes: Fit["shapes"]): void;
}
