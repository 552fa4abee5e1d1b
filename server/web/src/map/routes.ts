// The service keeps no vehicle's track, only the cells through which vehicles have passed. Joined up, those give the
// routes as a schematic: right to about a cell.

import type { MultiLineString } from "geojson";
import { boundsOf, type Position, type Shape } from "../lib/geo";

/** In cells: a little over the diagonal, since rows of the grid may be shifted against each other. */
const REACH = 1.6;

interface Stop {
  at: Position;
  /** In cells. */
  x: number;
  y: number;
  next: Stop[];
}

const apart = (a: Stop, b: Stop) => Math.hypot(a.x - b.x, a.y - b.y);

/** Joins two cells unless a third is nearer to both: the relative neighbourhood graph, which has no triangles. */
function join(cells: readonly Shape[]): Stop[] {
  const boxes = cells.flatMap((cell) => boundsOf([cell]) ?? []);
  const [first] = boxes;
  if (!first || first.north === first.south || first.east === first.west) return [];
  const stops = boxes.map(({ west, south, east, north }): Stop => {
    const at: Position = [(west + east) / 2, (south + north) / 2];
    return { at, x: at[0] / (first.east - first.west), y: at[1] / (first.north - first.south), next: [] };
  });

  const buckets = new Map<string, Stop[]>();
  const key = ({ x, y }: Stop, dx = 0, dy = 0) => `${Math.floor(x / REACH) + dx} ${Math.floor(y / REACH) + dy}`;
  for (const stop of stops) buckets.set(key(stop), [...(buckets.get(key(stop)) ?? []), stop]);
  for (const stop of stops) {
    const around = [-1, 0, 1].flatMap((dx) => [-1, 0, 1].flatMap((dy) => buckets.get(key(stop, dx, dy)) ?? []));
    const near = around.filter((other) => other !== stop && apart(stop, other) < REACH);
    const isDirect = (other: Stop) =>
      !near.some((third) => third !== other && Math.max(apart(stop, third), apart(third, other)) < apart(stop, other));
    stop.next = near.filter(isDirect);
  }
  return stops;
}

/** Draws a stop towards its neighbours, which turns the grid's stairs back into the slope that they stand for. */
function smooth(stops: readonly Stop[]): void {
  const moved = stops.map(({ at, next }): Position => {
    const mean = (axis: 0 | 1) => next.reduce((sum, other) => sum + other.at[axis], 0) / next.length;
    return next.length < 2 ? at : [(at[0] + mean(0)) / 2, (at[1] + mean(1)) / 2];
  });
  stops.forEach((stop, index) => {
    stop.at = moved[index] ?? stop.at;
  });
}

export function traceRoutes(cells: readonly Shape[]): MultiLineString {
  const stops = join(cells);
  smooth(stops);
  smooth(stops);
  // Lines run from junction to junction, since a translucent line is darker wherever two pieces overlap.
  const coordinates: Position[][] = [];
  for (const start of [...stops.filter(({ next }) => next.length !== 2), ...stops]) {
    while (start.next.length > 0) {
      const line = [start.at];
      for (
        let from = start, to = from.next.pop();
        to;
        from = to, to = to.next.length === 1 ? to.next.pop() : undefined
      ) {
        to.next = to.next.filter((other) => other !== from);
        line.push(to.at);
      }
      coordinates.push(line);
    }
  }
  return { type: "MultiLineString", coordinates };
}
