// Says where something is, by the names that the deployment has.

import { computed } from "@preact/signals";
import { deployment } from "../live/store";
import { centreOf, formatPosition, metresBetween, type Position, type Shape, toGeometry } from "./geo";

/** A walk of about ten minutes. */
const NEAR_METRES = 800;

const landmarks = computed(() => ({
  sites: (deployment.value?.sites.features ?? []).map((it) => ({ ...it.properties, at: centreOf(it.geometry) })),
  zones: (deployment.value?.zones.features ?? []).map((it) => ({ ...it.properties, rings: rings(it.geometry) })),
  named: new WeakMap<Shape, string>(),
}));

/** The outlines and holes of its polygons. */
export function rings(shape: Shape): Position[][] {
  const geometry = toGeometry(shape);
  if (geometry.type === "MultiPolygon") return geometry.coordinates.flat() as Position[][];
  return geometry.type === "Polygon" ? (geometry.coordinates as Position[][]) : [];
}

/** By the even-odd rule, which also takes care of holes. */
function holds(all: Position[][], [x, y]: Position): boolean {
  let inside = false;
  for (const ring of all) {
    ring.forEach(([ax, ay], index) => {
      const [bx, by] = ring[index + 1] ?? [ax, ay];
      if (ay > y !== by > y && x < ax + ((bx - ax) * (y - ay)) / (by - ay)) inside = !inside;
    });
  }
  return inside;
}

function describe(centre: Position): string {
  const { sites, zones } = landmarks.value;
  const zone = zones.find(({ rings }) => holds(rings, centre))?.name;
  let nearest = { name: "", metres: NEAR_METRES };
  for (const { name, at } of sites) {
    const metres = at ? metresBetween(centre, at) : Infinity;
    if (metres < nearest.metres) nearest = { name, metres };
  }
  if (nearest.name) return zone ? `${zone}, near ${nearest.name}` : `Near ${nearest.name}`;
  return zone ?? formatPosition(centre);
}

/** Such as "Old Town, near City Hospital"; the coordinates where nothing has a name. */
export function placeName(shape: Shape | null | undefined): string {
  if (!shape) return "";
  const { named } = landmarks.value;
  let name = named.get(shape);
  if (name === undefined) {
    const centre = centreOf(shape);
    name = centre ? describe(centre) : "";
    named.set(shape, name);
  }
  return name;
}

/** Whether the zone holds its middle. */
export function isInZone(shape: Shape | null, zone: string): boolean {
  const centre = centreOf(shape);
  return centre !== null && landmarks.value.zones.some(({ name, rings }) => name === zone && holds(rings, centre));
}

/** The first zone that holds its centre, as the rules have it. */
export function zoneOf(shape: Shape | null | undefined): string | undefined {
  const centre = centreOf(shape);
  return centre ? landmarks.value.zones.find(({ rings }) => holds(rings, centre))?.name : undefined;
}
