// The map's marks, drawn in the present theme with the shapes that the lists use.

import { token } from "../lib/theme";
import { SEVERITIES } from "../lib/words";
import { SEVERITY_SHAPES } from "../ui/Icon";

export const PIXEL_RATIO = 2;
/** Room for an outline. */
const MARGIN = 3;

function draw(path: string, fill: string, stroke: string, sign = "", side = 24): ImageData {
  const canvas = document.createElement("canvas");
  canvas.width = canvas.height = (side + 2 * MARGIN) * PIXEL_RATIO;
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  if (!pen) return new ImageData(1, 1);
  pen.scale(PIXEL_RATIO, PIXEL_RATIO);
  pen.translate(MARGIN, MARGIN);
  Object.assign(pen, { fillStyle: token(fill), strokeStyle: token(stroke), lineWidth: 2.2, lineJoin: "round" });
  pen.fill(new Path2D(path));
  pen.stroke(new Path2D(path));
  pen.lineCap = "round";
  if (sign) pen.stroke(new Path2D(sign));
  return pen.getImageData(0, 0, canvas.width, canvas.height);
}

export function icons(): [name: string, image: ImageData][] {
  const question = "M9 9.5a3 3 0 1 1 4.2 2.8c-.8.4-1.2 1-1.2 1.7M12 17.5v.1";
  return [
    ...SEVERITIES.flatMap((severity): [string, ImageData][] => [
      [severity, draw(SEVERITY_SHAPES[severity], severity, "map-ground")],
      [`${severity}-hollow`, draw(SEVERITY_SHAPES[severity], "map-ground", severity)],
    ]),
    ["question", draw("M12 0a12 12 0 1 0 0 24 12 12 0 0 0 0-24z", "violet", "map-ground", question)],
    ["site", draw("M0 0h10v10H0z", "muted", "map-ground", "", 10)],
  ];
}
