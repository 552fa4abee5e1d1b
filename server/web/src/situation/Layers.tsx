// The map's legend, in which each entry is also a switch.

import { computed, signal } from "@preact/signals";
import { SEVERITIES, words } from "../lib/words";
import { coverage, deployment } from "../live/store";
import { hiddenByDefault, sourceColour, vehicleSources } from "../map";
import { Check, Popover, SeverityMark } from "../ui";

/** Like the filter, it is not remembered. */
const switches = signal<Readonly<Record<string, boolean>>>({});
export const hiddenLayers = computed(() =>
  [...new Set([...hiddenByDefault.value, ...Object.keys(switches.value)])].filter((layer) => !switches.value[layer]),
);

type Entry = [layer: string, title: string, colour: string, look: string];

const EVENTS: Entry[] = [
  ["incidents", "Incidents: box and footprint", "severe", "filled"],
  ["situations", "Situations; dashed if projected", "line-strong", "thick"],
  ["escalations", "Escalations", "violet", "dashed"],
  ["tables", "Tables still weighing evidence", "muted", "dotted"],
  ["notices", "Notices", "ok", "dashed"],
];

export function Layers() {
  const off = hiddenLayers.value.filter((layer) => !hiddenByDefault.value.includes(layer)).length;
  return (
    <Popover button={{ icon: "layers", children: off ? `Layers (${off} off)` : "Layers" }}>
      <Legend />
    </Popover>
  );
}

function Legend() {
  const setup = deployment.value;
  const sources = [...new Set(coverage.value?.features.map(({ properties }) => properties.name))].map((name): Entry => {
    const isRoute = vehicleSources.value.includes(name);
    return [
      `source:${name}`,
      `${words(name)}: ${isRoute ? "routes" : "cells"}`,
      sourceColour(name),
      isRoute ? "route" : "cell",
    ];
  });
  const places = [
    setup?.zones.features.length && ["zones", "Zones, coloured by context", "warn", "cell"],
    setup?.sites.features.length && ["sites", "Critical sites", "muted", "site"],
    setup?.sensors.features.length && ["sensors", "Sensors", "line-strong", "dot"],
    setup?.base_map && ["base", "Base map", "line-strong", "cell"],
  ].filter((entry): entry is Entry => Array.isArray(entry));
  return (
    <>
      <div>
        <p class="eyebrow">Alarms</p>
        <p class="legend-severities small">
          {[...SEVERITIES].reverse().map((severity) => (
            <span key={severity}>
              <SeverityMark severity={severity} /> {words(severity)}
            </span>
          ))}
        </p>
        <p class="muted small">A ring needs attention. A hollow mark has subsided.</p>
      </div>
      <Group title="What goes on" entries={EVENTS} />
      <Group title="Where each source can see" entries={sources} />
      <Group title="Places" entries={places} />
    </>
  );
}

function Group({ title, entries }: { title: string; entries: readonly Entry[] }) {
  const toggle = (layer: string, on: boolean) => {
    switches.value = { ...switches.value, [layer]: on };
  };
  return entries.length === 0 ? null : (
    <fieldset class="small">
      <legend class="eyebrow">{title}</legend>
      {entries.map(([layer, text, colour, look]) => (
        <Check key={layer} checked={!hiddenLayers.value.includes(layer)} onChange={(on) => toggle(layer, on)}>
          <span class={`legend-swatch legend-${look}`} style={{ color: `var(--${colour})` }} />
          {text}
        </Check>
      ))}
    </fieldset>
  );
}
