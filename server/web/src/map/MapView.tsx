import "maplibre-gl/dist/maplibre-gl.css";
import "./map.css";
import type { Feature } from "geojson";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { theme } from "../lib/theme";
import type { Picture } from "../live/picture";
import { coverage, deployment, outline } from "../live/store";
import { Button, Empty } from "../ui";
import type { BaseMapState } from "./base";
import type { Canvas } from "./canvas";
import { hiddenByDefault, vehicleSources } from "./colours";
import * as features from "./features";
import type { Source } from "./layers";
import type { Fit, Highlight, MapHandle, Selection } from "./types";

interface MapViewProps {
  picture: Picture;
  selection?: Selection | null;
  /** With null for a click on nothing. */
  onSelect?: (selection: Selection | null) => void;
  highlights?: readonly Highlight[];
  /** Without it, the map starts on the whole deployment. */
  fit?: Fit | null;
  /** Layers not to draw: `incidents`, `zones`, `source:NAME` and so on. */
  hidden?: readonly string[];
  /** Gets the map once it can be used, and null when it goes. It is never called without WebGL. */
  onReady?: (map: MapHandle | null) => void;
  label?: string;
  /** Drawn over the map. Position them absolutely; the bottom corners are taken. */
  children?: ComponentChildren;
}

const NO_WEBGL = "This browser has no WebGL, which the map needs. All else works without it.";
const NOT_LOADED = "Its code could not be loaded. Load the page again; all else works without it.";

function hasWebGl(): boolean {
  const context = document.createElement("canvas").getContext("webgl2");
  context?.getExtension("WEBGL_lose_context")?.loseContext();
  return context !== null;
}

/** Fills its parent, which must have a height. */
export function MapView(props: MapViewProps) {
  const { picture, selection, highlights, fit, hidden = hiddenByDefault.value, label = "Map", children } = props;
  const container = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;
  const [canvas, setCanvas] = useState<Canvas | null>(null);
  const [failure, setFailure] = useState<string | null>(null);

  useEffect(() => {
    if (!hasWebGl()) return setFailure(NO_WEBGL);
    const making = import("./canvas").then(
      ({ Canvas }) =>
        container.current && Canvas.create(container.current, label, (it) => latest.current.onSelect?.(it)),
    );
    making.then(setCanvas, () => setFailure(NOT_LOADED));
    return () => {
      latest.current.onReady?.(null);
      making.then((made) => made?.remove()).catch(() => {});
    };
  }, []);

  useEffect(() => canvas?.dress(hidden), [canvas, theme.value, hidden.join()]);
  useEffect(() => void (canvas && latest.current.onReady?.(canvas)), [canvas]);

  const [setup, cells] = [deployment.value, coverage.value];
  const { alarms, incidents, situations, escalations, contexts, notices, tables } = picture;
  const selected = selection && features.shapeOf(selection, picture, setup);
  useSource(canvas, "coverage", () => features.coverageFeatures(cells, vehicleSources.value), [
    cells,
    vehicleSources.value,
  ]);
  useSource(canvas, "places", () => (setup ? features.placeFeatures(setup) : []), [setup]);
  useSource(canvas, "zones", () => (setup ? features.zoneFeatures(setup, contexts) : []), [
    setup,
    contexts,
    outline.value,
  ]);
  useSource(canvas, "notices", () => features.noticeFeatures(notices), [notices]);
  useSource(canvas, "tables", () => features.tableFeatures(tables), [tables]);
  useSource(canvas, "situations", () => features.situationFeatures(situations), [situations]);
  useSource(canvas, "incidents", () => features.incidentFeatures(incidents, alarms), [incidents, alarms]);
  useSource(canvas, "marks", () => features.markFeatures(picture), [alarms, incidents, escalations]);
  useSource(canvas, "selection", () => features.selectionFeatures(selected), [selected]);
  useEffect(() => canvas?.highlight("view", highlights ?? []), [canvas, highlights]);

  const [baseMap, setBaseMap] = useState<BaseMapState>({});
  const wantedBase = hidden.includes("base") ? null : (setup?.base_map ?? null);
  useEffect(() => canvas?.underlay(wantedBase, setBaseMap), [canvas, JSON.stringify(wantedBase), theme.value]);

  const everything = () => [
    ...[setup?.zones.features.length ? setup.zones : cells, setup?.sites, setup?.sensors]
      .flatMap((it) => it?.features ?? [])
      .map((it) => it.geometry),
    ...[...alarms, ...incidents].map(({ geometry }) => geometry),
    ...escalations.map(({ incident }) => incident.bounds),
  ];
  const isBlank =
    !wantedBase && !highlights?.length && notices.length + tables.length === 0 && !everything().some(Boolean);
  // What is to be shown may arrive after its key, so this looks again until it has moved the map.
  const fitted = useRef<string | null>(null);
  useEffect(() => {
    if (!canvas) return;
    if (fit && fit.key !== fitted.current && canvas.fit(fit.shapes)) fitted.current = fit.key;
    else if (fitted.current === null ? canvas.fit(everything()) : !fit) fitted.current = "";
  });

  return (
    <div class="map" data-state={failure ? "failed" : canvas ? "ready" : "loading"}>
      <div class="map-canvas" ref={container} />
      {failure && (
        <Empty icon="map" title="The map cannot be shown">
          {failure}
        </Empty>
      )}
      {canvas && isBlank && (
        <Empty icon="map" title="Nothing to draw yet">
          Zones, sensors, the sources' cells and incidents appear here.
        </Empty>
      )}
      {canvas && (
        <div class="map-zoom">
          <Button icon="plus" label="Zoom in" onClick={() => canvas.gl.zoomIn()} />
          <Button icon="minus" label="Zoom out" onClick={() => canvas.gl.zoomOut()} />
          <Button icon="fit" label="Show everything" onClick={() => canvas.fit(everything())} />
        </div>
      )}
      {(baseMap.credit || baseMap.failed) && (
        <p class="map-credit">
          {baseMap.failed && <strong>The base map could not be loaded in full. </strong>}
          {baseMap.credit}
        </p>
      )}
      {children}
    </div>
  );
}

function useSource(canvas: Canvas | null, source: Source, make: () => Feature[], inputs: readonly unknown[]): void {
  useEffect(() => canvas?.show(source, make()), [canvas, ...inputs]);
}
