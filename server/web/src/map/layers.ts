// How the map's sources are drawn, from the bottom up, in the present theme.

import type { ExpressionSpecification as Expression, LayerSpecification } from "maplibre-gl";
import { token } from "../lib/theme";
import { SEVERITIES } from "../lib/words";

export const SOURCES = [
  "coverage",
  "zones",
  "places",
  "notices",
  "tables",
  "situations",
  "incidents",
  "marks",
  "selection",
  "highlights",
] as const;
export type Source = (typeof SOURCES)[number];

/** A click selects from the first of these that it hits: marks, and then the smaller before the larger. */
export const CLICKABLE = [
  "mark",
  "incident-name",
  "escalation-box",
  "incident-fill",
  "table-fill",
  "notice-fill",
  "situation-fill",
  "zone-name",
];

/** What cannot be made out anyway where very many things are seen from afar. */
export const DETAIL = ["incident-fill", "incident-footprint", "incident-name", "mark-name"];

const TONES = ["danger", "warn", "ok", "violet", "muted", "text", ...SEVERITIES];
const COLOURS = [...TONES, ...[1, 2, 3, 4, 5, 6].map((index) => `series-${index}`)];

// With no `glyphs` in the style, MapLibre draws text with the page's own fonts, and takes the weight from the name.
const REGULAR = ["Inter Variable Medium", "Inter Variable", "sans-serif"];
const BOLD = ["Inter Variable SemiBold", "Inter Variable", "sans-serif"];

const is = (name: string, value: string | boolean): Expression => ["==", ["get", name], value];
const POINT: Expression = ["==", ["geometry-type"], "Point"];
const NOT_POINT: Expression = ["!", POINT];
const AREA: Expression = ["==", ["geometry-type"], "Polygon"];
const TEXT: Expression = ["get", "text"];
const byZoom = (...stops: number[]): Expression => ["interpolate", ["linear"], ["zoom"], ...stops];

type Of<T> = Extract<LayerSpecification, { type: T }>;
type Kind = "fill" | "line" | "circle" | "symbol";

/** `hidden` holds values of the features' `layer`. */
export function layers(hidden: readonly string[]): Of<Kind>[] {
  const shown: Expression = ["!", ["in", ["coalesce", ["get", "layer"], ""], ["literal", [...hidden]]]];
  const of =
    <T extends Kind>(type: T) =>
    (id: string, source: Source, filter: Expression, paint: Of<T>["paint"], layout?: Of<T>["layout"]) =>
      ({ id, type, source, filter: ["all", shown, filter], paint, layout: layout ?? {} }) as unknown as Of<T>;
  const [fill, line, circle, symbol] = [of("fill"), of("line"), of("circle"), of("symbol")];

  const [ink, muted, ground, violet] = [token("text"), token("muted"), token("map-ground"), token("violet")];
  const choices = COLOURS.flatMap((name) => [name, token(name)]);
  const colour = ["match", ["get", "colour"], ...choices, token("accent")] as unknown as Expression;
  const tint = (color: string | Expression, opacity: number) => ({ "fill-color": color, "fill-opacity": opacity });
  const stroke = (color: string | Expression, width: number | Expression, opacity = 1, dashes?: number[]) => ({
    "line-color": color,
    "line-width": width,
    "line-opacity": opacity,
    ...(dashes && { "line-dasharray": dashes }),
  });
  const halo = (color: string | Expression) => ({
    "text-color": color,
    "text-halo-color": ground,
    "text-halo-width": 1.6,
  });
  const text = (size: number, font = REGULAR) => ({ "text-field": TEXT, "text-font": font, "text-size": size });
  const below = (gap: number) => ({ "text-anchor": "top" as const, "text-offset": [0, gap] as [number, number] });
  const alongEdge = {
    "symbol-placement": "line",
    "symbol-spacing": 700,
    "text-offset": [0, -0.9],
  } satisfies Of<"symbol">["layout"];
  const round = { "line-join": "round", "line-cap": "round" } as const;

  return [
    fill("zone-fill", "zones", AREA, tint(token("map-land"), 0.75)),
    fill("zone-context", "zones", ["all", AREA, ["to-boolean", ["get", "colour"]]], tint(colour, 0.11)),
    line("coverage-edge", "coverage", AREA, stroke(colour, 0.8, 0.16)),
    line(
      "route",
      "coverage",
      ["==", ["geometry-type"], "LineString"],
      stroke(colour, byZoom(10, 1, 15, 5), 0.42),
      round,
    ),
    line("zone-edge", "zones", AREA, stroke(token("line-strong"), 1.2, 0.55)),
    circle("sensor", "places", is("layer", "sensors"), {
      "circle-radius": byZoom(10, 1.5, 15, 3.5),
      "circle-color": token("line-strong"),
    }),

    fill("notice-fill", "notices", AREA, tint(token("ok"), 0.07)),
    line("notice-edge", "notices", AREA, stroke(token("ok"), 1.6, 1, [4, 1.5, 1, 1.5])),
    fill("table-fill", "tables", AREA, tint(muted, 0.05)),
    line("table-edge", "tables", AREA, stroke(muted, 1.4, 0.9, [1, 2])),
    fill("projected-fill", "situations", is("part", "projected"), tint(ink, 0.03)),
    line("projected-edge", "situations", is("part", "projected"), stroke(ink, 1.4, 0.6, [4, 3])),
    fill("situation-fill", "situations", is("part", "area"), tint(ink, 0.04)),
    line("situation-edge", "situations", is("part", "area"), stroke(ink, 5, 0.16), round),
    fill("incident-fill", "incidents", is("part", "box"), tint(colour, 0.06)),
    fill("incident-footprint", "incidents", is("part", "footprint"), tint(colour, 0.2)),
    line("incident-box", "incidents", is("part", "box"), stroke(colour, byZoom(9, 1, 13, 2))),
    fill("escalation-box", "marks", AREA, tint(violet, 0.1)),
    line("escalation-edge", "marks", AREA, stroke(violet, 2, 1, [2, 1.5])),
    line("selection", "selection", NOT_POINT, stroke(token("accent"), 3.5), round),
    fill("highlight-fill", "highlights", ["all", AREA, is("hollow", false)], tint(colour, 0.12)),
    line("highlight-edge", "highlights", ["all", NOT_POINT, is("dashed", false)], stroke(colour, 2.5), round),
    line("highlight-dashes", "highlights", ["all", NOT_POINT, is("dashed", true)], stroke(colour, 2, 1, [2, 1.5])),
    circle("highlight-point", "highlights", ["all", POINT, ["has", "dashed"]], {
      "circle-radius": 5,
      "circle-color": colour,
      "circle-stroke-color": ground,
      "circle-stroke-width": 2,
    }),

    // Of two names that collide, the one in the later layer is shown.
    {
      ...symbol("sensor-name", "places", is("layer", "sensors"), halo(muted), { ...text(11), ...below(0.6) }),
      minzoom: 14.5,
    },
    {
      ...symbol("site-name", "places", is("layer", "sites"), halo(muted), { ...text(12), ...below(0.8) }),
      minzoom: 11.8,
    },
    symbol("zone-name", "zones", POINT, halo(muted), {
      ...text(13, BOLD),
      "text-field": ["format", ["upcase", TEXT], {}, "\n", {}, ["get", "state"], { "text-color": ink }],
      "text-letter-spacing": 0.08,
      "text-variable-anchor": ["center", "bottom", "top", "left", "right"],
      "text-radial-offset": 1.5,
    }),
    symbol(
      "site",
      "places",
      is("layer", "sites"),
      {},
      { "icon-image": "site", "icon-allow-overlap": true, "icon-size": 0.8, "icon-padding": 0 },
    ),
    symbol("notice-name", "notices", AREA, halo(token("ok")), { ...text(12), ...below(2.6) }),
    symbol("situation-name", "situations", AREA, halo(ink), { ...text(12), ...alongEdge }),
    symbol("incident-name", "incidents", POINT, halo(colour), text(14, BOLD)),
    symbol("highlight-name", "highlights", ["to-boolean", TEXT], halo(colour), {
      ...text(13, BOLD),
      "text-anchor": "bottom",
    }),
    circle("mark-ring", "marks", is("calls", true), {
      "circle-radius": byZoom(8, 9, 12, 21),
      "circle-color": colour,
      "circle-opacity": 0.2,
      "circle-stroke-color": colour,
      "circle-stroke-width": 1.5,
    }),
    symbol(
      "mark",
      "marks",
      POINT,
      {},
      {
        "icon-image": ["get", "icon"],
        "icon-size": byZoom(8, 0.5, 12, 1),
        "icon-allow-overlap": true,
        "icon-padding": 0,
        "symbol-sort-key": ["get", "rank"],
      },
    ),
    symbol("mark-name", "marks", POINT, halo(ink), {
      ...text(17, BOLD),
      "text-variable-anchor": ["top", "bottom", "left", "right"],
      "text-radial-offset": 1.4,
      "symbol-sort-key": ["-", ["get", "rank"]],
    }),
  ];
}
