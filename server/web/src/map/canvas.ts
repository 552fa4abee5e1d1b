// All that touches MapLibre. It is loaded apart from the rest, so that the lists need not wait for it.

import type { Feature } from "geojson";
import type { GeoJSONSource, Map as MapLibre, Point } from "maplibre-gl";
import maplibre from "maplibre-gl/dist/maplibre-gl-csp.js";
import workerUrl from "maplibre-gl/dist/maplibre-gl-csp-worker.js";
import type { Deployment } from "../api/types";
import { boundsOf } from "../lib/geo";
import { token } from "../lib/theme";
import { addBaseMap, type BaseMapState, removeBaseMap } from "./base";
import { highlightFeatures } from "./features";
import { icons, PIXEL_RATIO } from "./icons";
import { CLICKABLE, DETAIL, layers, SOURCES, type Source } from "./layers";
import type { Fit, Highlight, MapHandle, Selection } from "./types";

/** About a district across a screen: near enough to read, and far enough to see what lies around. */
const CLOSEST_FIT = 14;
/** With more features than this in a source, its detail is drawn only from about the scale of a town. */
const CROWD = 300;
const DETAIL_ZOOM = 10;
/** In pixels, for a finger. */
const REACH = 6;

maplibre.setWorkerUrl(workerUrl);

export class Canvas implements MapHandle {
  private readonly highlights = new Map<string, readonly Highlight[]>();
  private readonly shown = new Map<Source, string>();
  private isDrawing = false;
  private isRemoved = false;
  private hasFitted = false;

  private constructor(readonly gl: MapLibre) {}

  /** Fails where there is no WebGL. */
  static async create(container: HTMLElement, label: string, onSelect: (it: Selection | null) => void) {
    await document.fonts.load('1em "Inter Variable"').catch(() => {});
    const gl = new maplibre.Map({
      container,
      style: { version: 8, sources: {}, layers: [] },
      attributionControl: false,
      dragRotate: false,
      maxPitch: 0,
      maxZoom: 18,
      fadeDuration: 0,
      locale: { "Map.Title": label },
    });
    gl.touchZoomRotate.disableRotation();
    gl.keyboard.disableRotation();
    gl.addControl(new maplibre.ScaleControl({ maxWidth: 140 }));
    await gl.once("style.load");
    for (const name of SOURCES) gl.addSource(name, { type: "geojson", data: collection([]), maxzoom: 16 });

    // For whoever must wait until there is something to see, as the benchmark does.
    gl.on("idle", () => container.toggleAttribute("data-drawn", gl.getLayer("mark") !== undefined));

    const canvas = new Canvas(gl);
    gl.on("click", ({ point }) => canvas.isDrawing || onSelect(canvas.hit(point)));
    gl.on("mousemove", ({ point }) => {
      if (!canvas.isDrawing && !gl.isMoving()) gl.getCanvas().style.cursor = canvas.hit(point) ? "pointer" : "";
    });
    return canvas;
  }

  /** Adds the layers, or brings them up to date with the theme and with what is hidden. */
  dress(hidden: readonly string[]): void {
    const { gl } = this;
    gl.getContainer().style.background = token("map-ground");
    for (const [name, image] of icons()) {
      if (gl.hasImage(name)) gl.updateImage(name, image);
      else gl.addImage(name, image, { pixelRatio: PIXEL_RATIO });
    }
    for (const layer of layers(hidden)) {
      if (!gl.getLayer(layer.id)) {
        gl.addLayer(layer);
        continue;
      }
      gl.setFilter(layer.id, layer.filter);
      for (const [name, value] of Object.entries(layer.paint ?? {})) gl.setPaintProperty(layer.id, name, value);
      for (const [name, value] of Object.entries(layer.layout ?? {})) gl.setLayoutProperty(layer.id, name, value);
    }
  }

  /** Lays a base map under all else, until the returned function is called. */
  underlay(base: Deployment["base_map"], tell: (state: BaseMapState) => void): () => void {
    const control = new AbortController();
    tell({});
    if (base) void addBaseMap(this.gl, base, tell, control.signal);
    return () => {
      control.abort();
      if (!this.isRemoved) removeBaseMap(this.gl);
    };
  }

  show(source: Source, features: Feature[]): void {
    // Most revisions change nothing that is drawn, and comparing costs far less than cutting the tiles again.
    const text = JSON.stringify(features);
    if (this.isRemoved || text === this.shown.get(source)) return;
    this.shown.set(source, text);
    void this.gl.getSource<GeoJSONSource>(source)?.setData(collection(features));
    for (const layer of this.gl.getLayersOrder().flatMap((id) => this.gl.getLayer(id) ?? [])) {
      if (layer.source !== source) continue;
      // Even an empty source costs a pass over the whole screen, which tells where there is no graphics card.
      this.gl.setLayoutProperty(layer.id, "visibility", features.length > 0 ? "visible" : "none");
      if (DETAIL.includes(layer.id)) this.gl.setLayerZoomRange(layer.id, features.length > CROWD ? DETAIL_ZOOM : 0, 24);
    }
  }

  highlight(name: string, highlights: readonly Highlight[]): void {
    this.highlights.set(name, highlights);
    this.show("highlights", highlightFeatures([...this.highlights.values()].flat()));
  }

  setDrawing(on: boolean): void {
    this.isDrawing = on;
    if (this.isRemoved) return;
    this.gl.getCanvas().style.cursor = on ? "crosshair" : "";
    if (on) this.gl.doubleClickZoom.disable();
    else this.gl.doubleClickZoom.enable();
  }

  /** Returns whether there was anything to show. */
  fit(shapes: Fit["shapes"]): boolean {
    const box = boundsOf(shapes);
    if (!box || this.isRemoved) return false;
    // A panel may just have opened beside it.
    const { clientWidth, clientHeight } = this.gl.resize().getContainer();
    const padding = Math.min(clientWidth, clientHeight) / 14;
    const options = { padding, maxZoom: CLOSEST_FIT, duration: this.hasFitted ? 500 : 0, linear: true };
    this.gl.fitBounds([box.west, box.south, box.east, box.north], options);
    this.hasFitted = true;
    return true;
  }

  remove(): void {
    this.isRemoved = true;
    this.gl.remove();
  }

  private hit({ x, y }: Point): Selection | null {
    if (!this.gl.getLayer("mark")) return null;
    const found = this.gl.queryRenderedFeatures(
      [
        [x - REACH, y - REACH],
        [x + REACH, y + REACH],
      ],
      { layers: CLICKABLE },
    );
    const [first] = found.sort((a, b) => CLICKABLE.indexOf(a.layer.id) - CLICKABLE.indexOf(b.layer.id));
    return first ? { kind: first.properties.kind, id: first.properties.id } : null;
  }
}

function collection(features: Feature[]) {
  return { type: "FeatureCollection" as const, features };
}
