// The operator's base map. It is laid under a map that already works, so one that is slow or broken costs nothing else.

import type { LayerSpecification, Map as MapLibre, SourceSpecification, StyleSpecification } from "maplibre-gl";
import maplibre from "maplibre-gl/dist/maplibre-gl-csp.js";
import { PMTiles, Protocol, TileType } from "pmtiles";
import { apiUrl } from "../api/client";
import type { Deployment } from "../api/types";
import { theme, token } from "../lib/theme";

export interface BaseMapState {
  /** Whom its sources ask to be named, as text. */
  credit?: string;
  failed?: boolean;
}

type Style = Pick<StyleSpecification, "sources" | "layers" | "sprite">;

/** Keeps its sources and layers apart from ours. */
const PREFIX = "base/";

const protocol = new Protocol({ metadata: true });
maplibre.addProtocol("pmtiles", protocol.tile);

/** Greys a base map that brings its own colours, so that those of the alarms stand out. */
function veil(): LayerSpecification {
  const paint = { "background-color": token("map-ground"), "background-opacity": theme.value === "dark" ? 0.72 : 0.35 };
  return { id: "veil", type: "background", paint };
}

async function fromUrl(url: string, signal: AbortSignal): Promise<Style> {
  const response = await fetch(url, { signal });
  if (!response.ok) throw new Error(`the style was refused with ${response.status}`);
  const { sources, layers, sprite }: Style = await response.json();
  const absolute = (address: string) => new URL(address, url).href.replace(/%7B/g, "{").replace(/%7D/g, "}");
  for (const source of Object.values(sources)) {
    if ("url" in source && source.url) source.url = absolute(source.url);
    if ("tiles" in source) source.tiles = source.tiles?.map(absolute);
    if ("data" in source && typeof source.data === "string") source.data = absolute(source.data);
  }
  const sprites = typeof sprite === "string" ? [{ id: "default", url: sprite }] : sprite;
  return { sources, layers: [...layers, veil()], sprite: sprites?.map((it) => ({ ...it, url: absolute(it.url) })) };
}

/** Vector tiles are drawn in the theme's colours, if their layers are named as by Protomaps, OpenMapTiles or Shortbread. */
async function fromFile(): Promise<Style> {
  const address = new URL(apiUrl("base-map.pmtiles"), location.href).href;
  const file = new PMTiles(address);
  protocol.add(file);
  const [source, url] = ["file", `pmtiles://${address}`];
  if ((await file.getHeader()).tileType !== TileType.Mvt) {
    const sources: Record<string, SourceSpecification> = { [source]: { type: "raster", url, tileSize: 256 } };
    return { sources, layers: [{ id: "picture", type: "raster", source }, veil()] };
  }

  const { vector_layers = [] } = (await file.getMetadata()) as { vector_layers?: { id: string }[] };
  const layers: LayerSpecification[] = [];
  const draw = (names: string, geometry: string, look: object) => {
    for (const { id } of vector_layers.filter((layer) => names.split(" ").includes(layer.id))) {
      const place = { id: `${layers.length}`, source, "source-layer": id, filter: ["==", ["geometry-type"], geometry] };
      layers.push({ ...place, ...look } as LayerSpecification);
    }
  };
  const fill = (colour: string, opacity = 1) => ({
    type: "fill",
    paint: { "fill-color": token(colour), "fill-opacity": opacity },
  });
  const width = ["interpolate", ["exponential", 1.6], ["zoom"], 8, 0.5, 13, 1.2, 18, 10];
  const line = (colour: string) => ({ type: "line", paint: { "line-color": token(colour), "line-width": width } });
  const name = (placement: string) => ({
    type: "symbol",
    layout: {
      "text-field": ["get", "name"],
      "text-font": ["Inter Variable"],
      "text-size": 11,
      "symbol-placement": placement,
    },
    paint: { "text-color": token("muted"), "text-halo-color": token("map-ground"), "text-halo-width": 1.5 },
  });
  draw("earth land landcover", "Polygon", fill("map-land"));
  draw("water water_polygons ocean", "Polygon", fill("map-water"));
  draw("water waterway water_lines", "LineString", line("map-water"));
  draw("buildings building", "Polygon", fill("map-road", 0.4));
  draw("roads transportation streets", "LineString", line("map-road"));
  draw("roads transportation_name street_labels", "LineString", name("line"));
  draw("places place place_labels", "Point", name("point"));
  if (layers.length === 0) throw new Error("the file has no layer with a known name");
  return { sources: { [source]: { type: "vector", url } }, layers };
}

/** An attribution is HTML. A parsed document runs and loads nothing, and only its text is kept. */
function credit(gl: MapLibre, sources: readonly string[]): string {
  const given = new Set(sources.flatMap((name) => gl.getSource(PREFIX + name)?.attribution || []));
  return new DOMParser().parseFromString([...given].join(" · "), "text/html").body.textContent ?? "";
}

export async function addBaseMap(
  gl: MapLibre,
  base: NonNullable<Deployment["base_map"]>,
  tell: (state: BaseMapState) => void,
  signal: AbortSignal,
): Promise<void> {
  const state: BaseMapState = {};
  const report = (news: BaseMapState) => signal.aborted || tell({ ...Object.assign(state, news) });
  const fail = (cause: unknown) => {
    if (!state.failed && !signal.aborted) console.warn("The base map:", cause);
    report({ failed: true });
  };
  try {
    const { sources, layers, sprite } = base.kind === "style" ? await fromUrl(base.url, signal) : await fromFile();
    if (signal.aborted) return;
    const listeners = [
      gl.on("error", ({ error }) => fail(error)),
      gl.on(
        "sourcedata",
        (event) => event.sourceDataType === "metadata" && report({ credit: credit(gl, Object.keys(sources)) }),
      ),
    ];
    signal.addEventListener("abort", () => listeners.map((listener) => listener.unsubscribe()));

    const [lowest] = gl.getLayersOrder();
    for (const { id, url } of Array.isArray(sprite) ? sprite : []) {
      if (!gl.getSprite().some((known) => known.id === id)) gl.addSprite(id, url);
    }
    for (const [name, source] of Object.entries(sources)) gl.addSource(PREFIX + name, source);
    for (const layer of layers) {
      const source = "source" in layer && { source: PREFIX + layer.source };
      gl.addLayer({ ...layer, id: PREFIX + layer.id, ...source } as LayerSpecification, lowest);
    }
  } catch (error) {
    fail(error);
  }
}

export function removeBaseMap(gl: MapLibre): void {
  const ours = (id: string) => id.startsWith(PREFIX);
  for (const id of gl.getLayersOrder().filter(ours)) gl.removeLayer(id);
  for (const id of Object.keys(gl.getStyle()?.sources ?? {}).filter(ours)) gl.removeSource(id);
}
