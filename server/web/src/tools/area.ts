// Areas from what a person has clicked or typed.

import type { Area } from "../api/types";
import { boundsOf, formatDistance, formatExtent, metresBetween, type Position } from "../lib/geo";
import { placeName } from "../lib/place";

export type Figure = "box" | "circle" | "polygon";

/** Less than this is a double click, not an area. */
const LEAST_METRES = 5;

export function polygon(corners: readonly Position[]): Area {
  return { type: "Polygon", coordinates: [[...corners, corners[0]]] };
}

/** Null while the points enclose nothing. */
export function figureOf(figure: Figure, points: readonly Position[]): Area | null {
  const [first, second] = points;
  if (!first || !second) return null;
  if (figure === "polygon") return points.length < 3 ? null : polygon(points);
  if (figure === "circle") {
    const radius_m = Math.round(metresBetween(first, second));
    return radius_m < LEAST_METRES ? null : { type: "Point", coordinates: first, radius_m };
  }
  const beside: Position = [second[0], first[1]];
  const isThin = Math.min(metresBetween(first, beside), metresBetween(beside, second)) < LEAST_METRES;
  return isThin ? null : polygon([first, beside, second, [first[0], second[1]]]);
}

/** A line for each point, with the latitude first as people write it. Returns the area, or what is wrong. */
export function parseArea(text: string, radius: string): Area | string {
  const points: Position[] = [];
  for (const [index, line] of text.trim().split("\n").entries()) {
    const [lat = NaN, lon = NaN, ...rest] = (line.match(/[^\s,;]+/g) ?? []).map(Number);
    if (rest.length > 0 || Number.isNaN(lat + lon)) return `Line ${index + 1} needs two numbers, such as 50.01, 8.27.`;
    if (Math.abs(lat) > 90 || Math.abs(lon) > 180)
      return `Line ${index + 1} is not on the Earth. The latitude comes first.`;
    points.push([lon, lat]);
  }
  const [centre] = points;
  if (centre && points.length === 1) {
    const radius_m = Number(radius);
    return radius_m >= LEAST_METRES
      ? { type: "Point", coordinates: centre, radius_m }
      : `One point needs a radius of at least ${LEAST_METRES} m.`;
  }
  return figureOf(points.length === 2 ? "box" : "polygon", points) ?? "These corners enclose nothing.";
}

/** "800 m × 1.3 km · Old Town" */
export function describeArea(area: Area): string {
  const box = boundsOf([area]);
  const size = area.radius_m ? `${formatDistance(area.radius_m)} around` : box && formatExtent(box);
  return `${size} · ${placeName(area)}`;
}
