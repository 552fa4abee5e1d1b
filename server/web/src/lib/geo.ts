// The API's areas as plain GeoJSON, and their boxes.

import type * as GeoJSON from "geojson";
import type { Area, Bounds, Geometry } from "../api/types";

/** Any of the ways in which the API gives a place. */
export type Shape = Area | Geometry | Bounds | GeoJSON.Geometry;
export type Position = [lon: number, lat: number];

/** Of latitude, on the sphere of mean radius. */
export const METRES_PER_DEGREE = 111_195;
const CIRCLE_SIDES = 32;

export function circle([lon, lat]: Position, metres: number): GeoJSON.Polygon {
  const up = metres / METRES_PER_DEGREE;
  const across = up / Math.max(Math.cos((lat * Math.PI) / 180), 0.01);
  const corner = (_: unknown, index: number) => {
    const angle = ((index % CIRCLE_SIDES) / CIRCLE_SIDES) * 2 * Math.PI;
    return [lon + across * Math.cos(angle), lat + up * Math.sin(angle)];
  };
  return { type: "Polygon", coordinates: [Array.from({ length: CIRCLE_SIDES + 1 }, corner)] };
}

/** A circle becomes a polygon, and so does a box. */
export function toGeometry(shape: Shape): GeoJSON.Geometry {
  if ("west" in shape) {
    const { west, south, north } = shape;
    const east = shape.east < west ? shape.east + 360 : shape.east;
    const ring = [west, east, east, west, west].map((lon, index) => [lon, index === 2 || index === 3 ? north : south]);
    return { type: "Polygon", coordinates: [ring] };
  }
  if ("radius_m" in shape && shape.radius_m) return circle(shape.coordinates as Position, shape.radius_m);
  return shape as GeoJSON.Geometry;
}

function positions(geometry: GeoJSON.Geometry): Position[] {
  if (geometry.type === "GeometryCollection") return geometry.geometries.flatMap(positions);
  const depth = { Point: 0, MultiPoint: 1, LineString: 1, MultiLineString: 2, Polygon: 2, MultiPolygon: 3 };
  return ([geometry.coordinates] as unknown[]).flat(depth[geometry.type]) as Position[];
}

/** The box around them all, or null around nothing. Across the antimeridian, a longitude goes beyond ±180. */
export function boundsOf(shapes: readonly (Shape | null | undefined)[]): Bounds | null {
  let box: Bounds | null = null;
  for (const shape of shapes) {
    for (const [given, lat] of shape ? positions(toGeometry(shape)) : []) {
      box ??= { west: given, south: lat, east: given, north: lat };
      const lon = given - 360 * Math.round((given - (box.west + box.east) / 2) / 360);
      box.west = Math.min(box.west, lon);
      box.east = Math.max(box.east, lon);
      box.south = Math.min(box.south, lat);
      box.north = Math.max(box.north, lat);
    }
  }
  return box;
}

export function centreOf(shape: Shape | null | undefined): Position | null {
  const box = boundsOf([shape]);
  return box && [(box.west + box.east) / 2, (box.south + box.north) / 2];
}

/** For places that are near each other. */
export function metresBetween([lon, lat]: Position, [otherLon, otherLat]: Position): number {
  const across = (((otherLon - lon + 540) % 360) - 180) * Math.cos((lat * Math.PI) / 180);
  return Math.hypot(across, otherLat - lat) * METRES_PER_DEGREE;
}

/** "50.012° N, 8.271° E" */
export function formatPosition([given, lat]: Position): string {
  const lon = ((given + 540) % 360) - 180;
  return `${Math.abs(lat).toFixed(3)}° ${lat < 0 ? "S" : "N"}, ${Math.abs(lon).toFixed(3)}° ${lon < 0 ? "W" : "E"}`;
}

/** "420 m", "1.3 km" */
export function formatDistance(metres: number): string {
  return metres < 995 ? `${Math.round(metres / 10) * 10} m` : `${(metres / 1000).toFixed(metres < 9950 ? 1 : 0)} km`;
}

/** A box's width and height: "800 m × 1.3 km". */
export function formatExtent({ west, south, east, north }: Bounds): string {
  const middle = (south + north) / 2;
  const sides = [metresBetween([west, middle], [east, middle]), (north - south) * METRES_PER_DEGREE];
  return sides.map(formatDistance).join(" × ");
}
