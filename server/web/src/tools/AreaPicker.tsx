import { useEffect, useId, useState } from "preact/hooks";
import type { Area } from "../api/types";
import { deployment } from "../live/store";
import type { MapHandle } from "../map";
import { Button, Field, Icon, Segmented } from "../ui";
import { describeArea, type Figure, parseArea } from "./area";
import { useDrawing } from "./drawing";

type Way = Figure | "zone" | "typed";

interface AreaPickerProps {
  map: MapHandle | null;
  areas: readonly Area[];
  onChange: (areas: readonly Area[]) => void;
  /** With 1, a new area takes the place of the old. */
  most?: number;
}

const FIGURES: readonly (readonly [Way, string])[] = [
  ["box", "Box"],
  ["circle", "Circle"],
  ["polygon", "Polygon"],
];

/** Before the first point, and after it. */
const HINTS: Record<Figure, readonly [string, string]> = {
  box: ["Click or tap one corner on the map.", "Now the opposite corner."],
  circle: ["Click or tap the centre on the map.", "Now a point on the edge."],
  polygon: ["Click or tap each corner on the map.", "Go on, and finish on the first corner."],
};

function Typed({ onArea }: { onArea: (area: Area) => void }) {
  const [text, setText] = useState("");
  const [radius, setRadius] = useState("500");
  const [fault, setFault] = useState<string>();
  const use = () => {
    const area = parseArea(text, radius);
    setFault(typeof area === "string" ? area : undefined);
    if (typeof area !== "string") onArea(area);
  };
  return (
    <>
      <Field label="Latitude, longitude" hint="One line for a circle, two for a box, more for a polygon." error={fault}>
        <textarea rows={2} value={text} onInput={(event) => setText(event.currentTarget.value)} />
      </Field>
      {!text.trim().includes("\n") && (
        <Field label="Radius in metres">
          <input inputMode="numeric" value={radius} onInput={(event) => setRadius(event.currentTarget.value)} />
        </Field>
      )}
      <Button onClick={use}>Use these coordinates</Button>
    </>
  );
}

function Zones({ onArea }: { onArea: (area: Area) => void }) {
  const zones = deployment.value?.zones.features ?? [];
  const [index, setIndex] = useState(0);
  const chosen = zones[index];
  return (
    <>
      <Field label="Zone">
        <select value={index} onChange={(event) => setIndex(event.currentTarget.selectedIndex)}>
          {zones.map(({ properties: { name } }, at) => (
            <option key={name} value={at}>
              {name}
            </option>
          ))}
        </select>
      </Field>
      <Button onClick={() => chosen && onArea(chosen.geometry)}>Use this zone</Button>
    </>
  );
}

/** Areas by drawing, by picking a zone or by typing. The last two need neither a pointer nor a map. */
export function AreaPicker({ map, areas, onChange, most = 1 }: AreaPickerProps) {
  const name = useId();
  const ways = [...(map ? FIGURES : [])];
  if (deployment.value?.zones.features.length) ways.push(["zone", "Zone"]);
  ways.push(["typed", "Coordinates"]);
  const [wanted, setWanted] = useState<Way>();
  const way = wanted ?? ways[0]?.[0] ?? "typed";
  const figure = way === "zone" || way === "typed" ? null : way;

  const add = (area: Area) => onChange([...areas.slice(0, most - 1), area]);
  const addAndShow = (area: Area) => {
    add(area);
    map?.fit([...areas.slice(0, most - 1), area]);
  };
  const { placed, finish, undo } = useDrawing(map, figure, add);
  // On a phone the map may have been scrolled away.
  useEffect(() => void map?.gl.getContainer().scrollIntoView({ block: "nearest" }), [map]);
  const title = (index: number) => (most > 1 ? `Part ${index + 1}` : "Area");
  useEffect(() => {
    map?.highlight(
      name,
      areas.map((shape, index) => ({ shape, label: most > 1 ? title(index) : undefined })),
    );
    return () => map?.highlight(name, []);
  }, [map, areas]);

  return (
    <div class="stack area-picker">
      {ways.length > 1 && <Segmented label="How to give the area" value={way} options={ways} onChange={setWanted} />}
      {figure && (
        <div class="row">
          <p class="small muted" role="status">
            {areas.length === most && placed === 0 ? "Draw again to replace it." : HINTS[figure][placed > 0 ? 1 : 0]}
          </p>
          {placed > 0 && (
            <Button small onClick={undo}>
              Undo
            </Button>
          )}
          {placed > 2 && (
            <Button small onClick={finish}>
              Finish
            </Button>
          )}
        </div>
      )}
      {way === "zone" && <Zones onArea={addAndShow} />}
      {way === "typed" && <Typed onArea={addAndShow} />}
      <div class="area-list" aria-live="polite">
        {areas.map((area, index) => (
          <div key={index} class="area-chosen small">
            <Icon name="pin" />
            <span>
              <strong>{title(index)}:</strong> {describeArea(area)}
            </span>
            <Button
              small
              kind="quiet"
              icon="trash"
              label={`Remove ${title(index).toLowerCase()}`}
              onClick={() => onChange(areas.filter((_, at) => at !== index))}
            />
          </div>
        ))}
      </div>
    </div>
  );
}
