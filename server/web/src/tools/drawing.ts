// Drawing goes by clicks or taps, never by dragging, so that the map can still be moved with a mouse or a finger.

import type { MapMouseEvent } from "maplibre-gl";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Area } from "../api/types";
import { circle, metresBetween, type Position } from "../lib/geo";
import type { Highlight, MapHandle } from "../map";
import { type Figure, figureOf } from "./area";

/** In pixels: a click this near a corner means that corner. */
const REACH = 12;
const DOT = 4;

/** Of two forms that are open at once, the later one draws. */
const pens: string[] = [];

function sketch({ gl }: MapHandle, figure: Figure, points: readonly Position[], pointer?: Position): Highlight[] {
  const dots = points.map((point) => {
    const { x, y } = gl.project(point);
    return { shape: circle(point, metresBetween(point, gl.unproject([x + DOT, y]).toArray())) };
  });
  const all = pointer ? [...points, pointer] : [...points];
  const line = all.length > 1 ? { type: "LineString" as const, coordinates: all } : null;
  const shape = figureOf(figure, all) ?? line;
  return shape ? [{ shape, dashed: true }, ...dots] : dots;
}

export function useDrawing(map: MapHandle | null, figure: Figure | null, onDrawn: (area: Area) => void) {
  const name = useId();
  // Two clicks can come between two renders, so the handlers keep the points in a ref.
  const points = useRef<readonly Position[]>([]);
  const [placed, setPlaced] = useState(0);
  const latest = useRef(onDrawn);
  latest.current = onDrawn;

  const place = (all: readonly Position[]) => {
    points.current = all;
    setPlaced(all.length);
    if (map && figure) map.highlight(name, sketch(map, figure, all));
  };
  const finish = (all = points.current) => {
    const area = figure && figureOf(figure, all);
    if (!area) return;
    place([]);
    latest.current(area);
  };

  useLayoutEffect(() => {
    if (!map) return;
    const click = ({ lngLat, point }: MapMouseEvent) => {
      if (!figure || pens.at(-1) !== name) return;
      const before = points.current;
      const all = [...before, lngLat.wrap().toArray()];
      const isAt = (corner?: Position) => corner && map.gl.project(corner).dist(point) < REACH;
      if (figure !== "polygon") return before.length === 0 ? place(all) : finish(all);
      return isAt(before[0]) || isAt(before.at(-1)) ? finish() : place(all);
    };
    const move = ({ lngLat }: MapMouseEvent) => {
      if (figure && points.current.length > 0)
        map.highlight(name, sketch(map, figure, points.current, lngLat.toArray()));
    };
    const subscriptions = [map.gl.on("click", click), map.gl.on("mousemove", move)];
    pens.push(name);
    // Also while an area is typed: a click that selected something would close the form.
    map.setDrawing(true);
    return () => {
      for (const subscription of subscriptions) subscription.unsubscribe();
      pens.splice(pens.indexOf(name), 1);
      map.setDrawing(pens.length > 0);
      place([]);
    };
  }, [map, figure]);

  return { placed, finish: () => finish(), undo: () => place(points.current.slice(0, -1)) };
}
