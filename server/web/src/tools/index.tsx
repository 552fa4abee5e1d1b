import { useState } from "preact/hooks";
import type { Notice } from "../api/types";
import type { MapHandle } from "../map";
import { may } from "../shell/session";
import { Button, type IconName } from "../ui";
import { InvestigationForm, NOTICES, NoticeForm } from "./AreaForms";
import { Sheet } from "./Form";

export { IncidentActions } from "./IncidentActions";

type Tool = "investigation" | Notice["kind"];

const TOOLS: readonly (readonly [Tool, IconName, string])[] = [
  ["investigation", "search", "Open an investigation"],
  ["hazard", "alert", NOTICES.hazard.title],
  ["road_works", "pin", NOTICES.road_works.title],
  ["planned", "calendar", NOTICES.planned.title],
  ["mute", "bellOff", NOTICES.mute.title],
];

/** Draws an area for an investigation or a notice. It lies over the map's top left corner. `map` is null without WebGL. */
export function MapTools({ map }: { map: MapHandle | null }) {
  const [open, setOpen] = useState<Tool | "menu" | null>(null);
  const close = () => setOpen(null);
  if (!may("expert")) return null;
  return (
    <div class="map-tools">
      <Button icon="edit" aria-expanded={open !== null} onClick={() => setOpen(open ? null : "menu")}>
        Draw an area
      </Button>
      {open === "menu" && (
        <Sheet title="What is the area for?" onClose={close}>
          <div class="tool-menu">
            {TOOLS.map(([tool, icon, title]) => (
              <Button key={tool} kind="quiet" icon={icon} onClick={() => setOpen(tool)}>
                {title}
              </Button>
            ))}
          </div>
        </Sheet>
      )}
      {open === "investigation" && <InvestigationForm map={map} onClose={close} />}
      {open && open !== "menu" && open !== "investigation" && <NoticeForm kind={open} map={map} onClose={close} />}
    </div>
  );
}
