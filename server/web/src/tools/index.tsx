import { useState } from "preact/hooks";
import type { Notice } from "../api/types";
import { picture } from "../live/store";
import type { MapHandle } from "../map";
import { may } from "../shell/session";
import { Button, type IconName } from "../ui";
import { InvestigationForm, NOTICES, NoticeForm } from "./AreaForms";
import { Sheet } from "./Form";
import { NoticeList } from "./NoticeList";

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
  const [open, setOpen] = useState<Tool | "menu" | "notices" | null>(null);
  const close = () => setOpen(null);
  const toggle = (it: "menu" | "notices") => ({
    "aria-expanded": open === it,
    onClick: () => setOpen(open === it ? null : it),
  });
  const posted = picture.value.notices.length;
  return (
    <div class="map-tools">
      <div class="row">
        {may("expert") && (
          <Button icon="edit" {...toggle("menu")}>
            Draw an area
          </Button>
        )}
        <Button icon="calendar" {...toggle("notices")}>
          Notices{posted > 0 && ` (${posted})`}
        </Button>
      </div>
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
      {open === "notices" && (
        <Sheet title="Notices" onClose={close}>
          <NoticeList />
        </Sheet>
      )}
      {open === "investigation" && <InvestigationForm map={map} onClose={close} />}
      {open && open in NOTICES && <NoticeForm key={open} kind={open as Notice["kind"]} map={map} onClose={close} />}
    </div>
  );
}
