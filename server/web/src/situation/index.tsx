// The situation map: the lists, the map with its timeline, and a panel about what is selected.

import "./situation.css";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useKeys } from "../lib/keys";
import { link, navigate, route } from "../lib/router";
import { type Highlight, type MapHandle, MapView, type Selection, selectionLink } from "../map";
import { MapTools } from "../tools";
import { Board, chosenList } from "./Board";
import { Details } from "./Details";
import { shown } from "./filter";
import { hiddenLayers, Layers } from "./Layers";
import { useSubject } from "./subject";
import { Timeline } from "./Timeline";

const KINDS = ["alarm", "incident", "situation", "table", "notice", "zone"] as const;

/** Selects the alarm so many places further down the list, or the first if none is selected. */
function moveBy(places: number): void {
  const { alarms } = shown.value;
  const present = places === 0 ? -1 : alarms.findIndex(({ id }) => id === route.value.id);
  const next = alarms[present < 0 ? 0 : present + places];
  chosenList.value = "alarms";
  if (next) navigate(link("alarms", next.id), { replace: present >= 0 });
}

/** It is mounted before all else, so that a tool's keys win over these. */
function Keys() {
  useKeys([
    { key: "n", does: "Open the alarm that most needs attention", run: () => moveBy(0) },
    { key: "j", does: "Next alarm", run: () => moveBy(1), repeats: true },
    { key: "k", does: "Previous alarm", run: () => moveBy(-1), repeats: true },
    { key: "Escape", does: "Close the panel", run: () => navigate(link("")) },
  ]);
  return null;
}

export function SituationView({ id }: { id?: string }) {
  const [map, setMap] = useState<MapHandle | null>(null);
  const kind = KINDS.find((it) => `${it}s` === route.value.page);
  const selection = kind && id ? { kind, id } : null;
  const key = selection ? selectionLink(selection) : "";
  const search = useSubject(selection);
  const { subject } = search;

  // What was clicked on the map is in view already, and must not move from under the pointer.
  const clicked = useRef("");
  useEffect(() => {
    if (clicked.current !== key) clicked.current = "";
  }, [key]);
  const select = (it: Selection | null) => {
    clicked.current = it ? selectionLink(it) : "";
    navigate(clicked.current || link(""));
  };

  // As a highlight, it also shows when it is over or filtered out.
  const region = subject?.kind === "table" ? subject.it.region : null;
  const highlights = useMemo(
    (): Highlight[] => [
      ...(region ? [{ shape: region, colour: "muted", dashed: true, label: "Where the agents are asked" }] : []),
      ...(subject?.shapes[0] ? [{ shape: subject.shapes[0], hollow: true }] : []),
    ],
    [subject?.shapes[0], region],
  );

  return (
    <div class={`situation ${selection ? "has-details" : ""}`}>
      <h1 class="visually-hidden">Situation map</h1>
      <Keys />
      <Board />
      {selection && <Details key={key} selection={selection} map={map} {...search} />}
      <div class="situation-map">
        <MapView
          picture={shown.value}
          highlights={highlights}
          hidden={hiddenLayers.value}
          fit={subject && clicked.current !== key ? { key, shapes: [...subject.shapes, region] } : null}
          onSelect={select}
          onReady={setMap}
        >
          <div class="situation-tools">
            <MapTools map={map} />
          </div>
          {map && (
            <div class="situation-layers">
              <Layers />
            </div>
          )}
        </MapView>
      </div>
      <Timeline />
    </div>
  );
}
