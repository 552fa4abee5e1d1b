// What the map's sources hold. A feature's `kind` and `id` say what a click selects, and `colour` names a token.

import type { Feature } from "geojson";
import type { AlarmFeature, ContextState, Deployment, IncidentFeature, Places } from "../api/types";
import { boundsOf, centreOf, type Shape, toGeometry } from "../lib/geo";
import { SEVERITIES, words } from "../lib/words";
import type { Picture } from "../live/picture";
import { callsForAttention } from "../live/store";
import { contextColour, contextGravity, sourceColour } from "./colours";
import { traceRoutes } from "./routes";
import type { Highlight, Selection } from "./types";

type Properties = Record<string, string | number | boolean | undefined>;
type Place = Shape | null | undefined;

const LONGEST_LABEL = 48;

function area(shape: Place, properties: Properties): Feature[] {
  return shape ? [{ type: "Feature", geometry: toGeometry(shape), properties }] : [];
}

function point(shape: Place, { text, ...rest }: Properties): Feature[] {
  const coordinates = centreOf(shape);
  const short = typeof text === "string" && text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL)}…` : text;
  return area(coordinates && { type: "Point", coordinates }, { ...rest, text: short });
}

/** Each source's cells, but for vehicles the routes through them. */
export function coverageFeatures(coverage: Places | null, vehicleSources: readonly string[]): Feature[] {
  const all = coverage?.features ?? [];
  return [...new Set(all.map(({ properties }) => properties.name))].flatMap((name) => {
    const cells = all.filter(({ properties }) => properties.name === name).map(({ geometry }) => geometry);
    const look = { layer: `source:${name}`, colour: sourceColour(name) };
    return vehicleSources.includes(name) ? area(traceRoutes(cells), look) : cells.flatMap((it) => area(it, look));
  });
}

export function placeFeatures({ sensors, sites }: Deployment): Feature[] {
  return [
    ...sensors.features.flatMap((it) => point(it.geometry, { layer: "sensors", text: it.properties.name })),
    ...sites.features.flatMap((it) => point(it.geometry, { layer: "sites", text: it.properties.name })),
  ];
}

/** The contexts that hold for a zone, the gravest first. */
export function contextsOf(zone: string, contexts: readonly ContextState[]): ContextState[] {
  const isThere = ({ key }: ContextState) =>
    key.some(([name, value]) => value === zone && String(name).endsWith("zone"));
  return contexts.filter(isThere).sort((a, b) => contextGravity(b.name) - contextGravity(a.name));
}

export function zoneFeatures({ zones }: Deployment, contexts: readonly ContextState[]): Feature[] {
  return zones.features.flatMap(({ geometry, properties: { name } }) => {
    const holding = contextsOf(name, contexts).filter((it) => contextGravity(it.name) > 0);
    const common = { kind: "zone", id: name, layer: "zones", colour: holding[0] && contextColour(holding[0].name) };
    const state = holding.map((context) => words(context.name)).join(", ");
    return [...area(geometry, common), ...point(geometry, { ...common, text: name, state })];
  });
}

/** The incident after which each alarm is named. Its mark goes there: the middle of its whole area may be dry land. */
function namesakes(
  alarms: Picture["alarms"],
  incidents: Picture["incidents"],
): Map<string, IncidentFeature | undefined> {
  const byId = new Map(incidents.map((incident) => [incident.id, incident]));
  return new Map(
    alarms.map(({ id, properties }) => {
      const own = properties.incidents.flatMap((it) => byId.get(it) ?? []);
      return [id, own.find((it) => it.properties.label === properties.label) ?? own[0]];
    }),
  );
}

export function incidentFeatures(incidents: readonly IncidentFeature[], alarms: readonly AlarmFeature[]): Feature[] {
  const alarmOf = new Map(alarms.flatMap(({ properties }) => properties.incidents.map((id) => [id, properties])));
  const marked = new Set([...namesakes(alarms, incidents).values()].map((incident) => incident?.id));
  return incidents.flatMap(({ id, geometry, properties }) => {
    const alarm = alarmOf.get(id);
    const common = { kind: "incident", id, layer: "incidents", colour: alarm?.severity ?? "accent" };
    return [
      ...area(properties.drawn_area ?? properties.footprint, { ...common, part: "footprint" }),
      ...area(geometry, { ...common, part: "box" }),
      ...(marked.has(id) ? [] : point(geometry, { ...common, text: words(properties.label) })),
    ];
  });
}

export function situationFeatures(situations: Picture["situations"]): Feature[] {
  return situations.flatMap(({ id, geometry, properties: { projected, title } }) => {
    const common = { kind: "situation", id, layer: "situations" };
    return [
      ...area(projected, { ...common, part: "projected", text: "Projected extent" }),
      ...area(geometry, { ...common, part: "area", text: title }),
    ];
  });
}

export function tableFeatures(tables: Picture["tables"]): Feature[] {
  const undecided = tables.filter(({ announced }) => !announced);
  return undecided.flatMap(({ id, bounds }) => area(bounds, { kind: "table", id, layer: "tables" }));
}

export function noticeFeatures(notices: Picture["notices"]): Feature[] {
  return notices.flatMap(({ id, area: shape, kind, title }) =>
    area(shape, { kind: "notice", id, layer: "notices", text: `${words(kind)}: ${title}` }),
  );
}

/** Where marks crowd, those of higher `rank` are drawn on top and named first. */
export function markFeatures({ alarms, incidents, escalations }: Picture): Feature[] {
  const namesake = namesakes(alarms, incidents);
  return [
    ...alarms.flatMap((alarm) => {
      const { severity, headline, status } = alarm.properties;
      const calls = callsForAttention(alarm);
      const icon = status === "active" ? severity : `${severity}-hollow`;
      const rank = SEVERITIES.indexOf(severity) + (calls ? 10 : 0);
      const look = { icon, colour: severity, calls, rank, text: headline };
      return point(namesake.get(alarm.id)?.geometry ?? alarm.geometry, {
        kind: "alarm",
        id: alarm.id,
        layer: "alarms",
        ...look,
      });
    }),
    ...escalations.flatMap(({ id, incident: { bounds, label } }) => {
      const common = { kind: "escalation", id, layer: "escalations", colour: "violet", rank: 5 };
      return [...area(bounds, common), ...point(bounds, { ...common, icon: "question", text: `${words(label)}?` })];
    }),
  ];
}

export function highlightFeatures(highlights: readonly Highlight[]): Feature[] {
  return highlights.flatMap(({ shape, colour = "accent", dashed = false, hollow = false, label }) => {
    const box = label ? boundsOf([shape]) : null;
    return [
      ...area(shape, { colour, dashed, hollow }),
      ...point(box && { ...box, south: box.north }, { colour, text: label }),
    ];
  });
}

/** Where the selected thing is, if the picture has it. */
export function shapeOf({ kind, id }: Selection, picture: Picture, deployment: Deployment | null): Place {
  const among = <T extends { id: string }>(all: readonly T[]) => all.find((item) => item.id === id);
  switch (kind) {
    case "alarm":
      return among(picture.alarms)?.geometry;
    case "incident":
      return among(picture.incidents)?.geometry;
    case "situation":
      return among(picture.situations)?.geometry;
    case "escalation":
      return among(picture.escalations)?.incident.bounds;
    case "table":
      return among(picture.tables)?.bounds;
    case "notice":
      return among(picture.notices)?.area;
    case "zone":
      return deployment?.zones.features.find(({ properties }) => properties.name === id)?.geometry;
  }
}

export function selectionFeatures(shape: Place): Feature[] {
  return area(shape, {});
}
