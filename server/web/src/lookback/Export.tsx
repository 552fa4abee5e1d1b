import type { Geometry } from "../api/types";
import { centreOf } from "../lib/geo";
import { zoneOf } from "../lib/place";
import { iso } from "../lib/time";
import { count } from "../lib/words";
import { deployment } from "../live/store";
import { Button, Popover } from "../ui";
import { type Cell, toCsv } from "./csv";
import { casesOf } from "./measures";
import type { Records } from "./records";

interface Feature<P> {
  id: string;
  geometry: Geometry | null;
  properties: P;
}

/** Without it, Excel takes UTF-8 for the machine's own encoding. */
const BYTE_ORDER_MARK = "\uFEFF";

function csvOf<P>(
  features: readonly Feature<P>[],
  names: readonly (keyof P & string)[],
  more: Record<string, (feature: Feature<P>) => Cell> = {},
): string {
  const degrees = (value: number | undefined) => value && Number(value.toFixed(5));
  const plain = (value: unknown) => (Array.isArray(value) ? value.join(" ") : (value as Cell));
  return toCsv(features, {
    id: ({ id }) => id,
    ...Object.fromEntries(names.map((name) => [name, (it: Feature<P>) => plain(it.properties[name])])),
    ...more,
    zone: ({ geometry }) => zoneOf(geometry),
    longitude: ({ geometry }) => degrees(centreOf(geometry)?.[0]),
    latitude: ({ geometry }) => degrees(centreOf(geometry)?.[1]),
    exercise: () => deployment.value?.exercise,
  });
}

const CSV = {
  incidents: (records: Records) => {
    const cases = new Map(casesOf(records).map((it) => [it.incident.id, it]));
    const seconds = (ms: number | null | undefined) => ms && ms / 1000;
    return csvOf(records.incidents, ["label", "status", "confidence", "start", "end", "detected_at", "sources"], {
      duration_s: ({ id }) => seconds(cases.get(id)?.duration),
      to_announce_s: ({ id }) => seconds(cases.get(id)?.toAnnounce),
      to_acknowledge_s: ({ id }) => seconds(cases.get(id)?.toAcknowledge),
    });
  },
  situations: ({ situations }: Records) =>
    csvOf(situations, ["title", "rule", "status", "confidence", "start", "end", "opened_at", "incidents"]),
  alarms: ({ alarms }: Records) =>
    csvOf(alarms, [
      ...(["headline", "label", "severity", "status", "confidence", "start", "end", "raised_at"] as const),
      ...(["acknowledged_at", "acknowledged_by", "assigned_to", "ended_by", "incidents"] as const),
    ]),
};

function save(name: string, type: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // Some browsers read it only once the person has chosen a folder.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function Export({ records }: { records: Records | undefined }) {
  const download = (all: Records, kind: keyof typeof CSV, format: "csv" | "geojson") => {
    const exercise = deployment.value?.exercise ?? false;
    const stamp = (at: number) => `${iso(at).slice(0, 16).replace(/[-:]/g, "")}Z`;
    const name = `${exercise ? "exercise-" : ""}${kind}-${stamp(all.period.from)}-${stamp(all.period.to)}.${format}`;
    if (format === "csv") return save(name, "text/csv", BYTE_ORDER_MARK + CSV[kind](all));
    save(name, "application/geo+json", JSON.stringify({ type: "FeatureCollection", exercise, features: all[kind] }));
  };
  return (
    <Popover button={{ icon: "download", children: "Export", disabled: !records }}>
      <p class="muted small">All of the period, as it was known at its end.</p>
      {records &&
        (["incidents", "situations", "alarms"] as const).map((kind) => (
          <div key={kind} class="row spread">
            <span>{count(records[kind].length, kind.slice(0, -1))}</span>
            <span class="row">
              <Button small aria-label={`${kind} as CSV`} onClick={() => download(records, kind, "csv")}>
                CSV
              </Button>
              <Button small aria-label={`${kind} as GeoJSON`} onClick={() => download(records, kind, "geojson")}>
                GeoJSON
              </Button>
            </span>
          </div>
        ))}
    </Popover>
  );
}
