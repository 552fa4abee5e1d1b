import type { AlarmFeature } from "../api/types";
import { boundsOf, centreOf, METRES_PER_DEGREE, type Position, type Shape } from "../lib/geo";
import { rings } from "../lib/place";
import { deployment } from "../live/store";

const [WIDTH, HEIGHT, MARGIN] = [720, 380, 18];
/** In degrees: about 2 km, so that one small alarm does not fill the page. */
const LEAST_SPAN = 0.02;

/** A map that prints, and needs no WebGL. Alarms bear their place in `alarms`, from 1. */
export function Sketch({ alarms }: { alarms: readonly AlarmFeature[] }) {
  const [zones, sites] = [deployment.value?.zones.features ?? [], deployment.value?.sites.features ?? []];
  const box = boundsOf([...alarms, ...zones].map(({ geometry }) => geometry));
  if (!box || !alarms.some(({ geometry }) => geometry)) return null;
  const [lon, lat] = [(box.west + box.east) / 2, (box.south + box.north) / 2];
  const squeeze = Math.cos((lat * Math.PI) / 180);
  const scale = Math.min(
    (WIDTH - 2 * MARGIN) / Math.max((box.east - box.west) * squeeze, LEAST_SPAN),
    (HEIGHT - 2 * MARGIN) / Math.max(box.north - box.south, LEAST_SPAN),
  );
  const project = ([x, y]: Position): Position => [
    WIDTH / 2 + (((x - lon + 540) % 360) - 180) * squeeze * scale,
    HEIGHT / 2 - (y - lat) * scale,
  ];
  const outline = (shape: Shape | null) =>
    (shape ? rings(shape).map((ring) => `M${ring.map(project).join("L")}z`) : []).join("");
  const at = (shape: Shape) => `translate(${project(centreOf(shape) ?? [lon, lat])})`;
  const metres = 10 ** Math.floor(Math.log10((WIDTH / 4 / scale) * METRES_PER_DEGREE));
  return (
    <svg class="sketch" viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label="Sketch map of the open alarms">
      {zones.map(({ geometry, properties: { name } }) => (
        <path key={name} class="sketch-zone" d={outline(geometry)} />
      ))}
      {zones.map(({ geometry, properties: { name } }) => (
        <text key={name} transform={at(geometry)} y={-12} text-anchor="middle">
          {name}
        </text>
      ))}
      {sites.map(({ geometry, properties: { name } }) => (
        <path key={name} class="sketch-line" transform={at(geometry)} d="M-3 0h6M0-3v6" />
      ))}
      {alarms.map(({ id, geometry }) => (
        <path key={id} class="sketch-alarm" d={outline(geometry)} />
      ))}
      {alarms
        .map(
          ({ id, geometry }, index) =>
            geometry && (
              <g key={id} class="sketch-number" transform={at(geometry)}>
                <circle r={9} />
                <text y={3.5} text-anchor="middle">
                  {index + 1}
                </text>
              </g>
            ),
        )
        .reverse()}
      <path class="sketch-line" d={`M12 ${HEIGHT - 14}v4h${(metres / METRES_PER_DEGREE) * scale}v-4`} />
      <text x={12} y={HEIGHT - 19}>
        {metres < 1000 ? `${metres} m` : `${metres / 1000} km`}
      </text>
      <text x={WIDTH - 10} y={HEIGHT - 10} text-anchor="end">
        North is up{sites.length > 0 && " · + critical site"}
      </text>
    </svg>
  );
}
