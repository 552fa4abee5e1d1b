import { useState } from "preact/hooks";
import type { Incident, Schemas } from "../api/types";
import { formatTime, MINUTE, millis } from "../lib/time";
import { count, number } from "../lib/words";
import { sourceColour } from "../map";
import { Badge, type Column, Table, Time } from "../ui";
import { Chart } from "./Chart";
import { influence, reading, SILENCES, type SourceEvidence } from "./wording";

type Point = Schemas["EvidencePoint"];

const STANCES = {
  supports: { text: "Agrees", tone: "accent", icon: "check" },
  contradicts: { text: "Disagrees", tone: "warn", icon: "close" },
  neutral: { text: "Cannot tell", tone: "neutral", icon: "minus" },
} as const;
const ORDER: readonly unknown[] = Object.keys(STANCES);

const COLUMNS: readonly Column<Point>[] = [
  { title: "From", cell: ({ start }) => <Time at={start} /> },
  { title: "Seen", numeric: true, cell: ({ observed }) => reading(observed) },
  { title: "Expected", numeric: true, cell: ({ expected }) => reading(expected) },
];

/** The reading that lay furthest from what was expected, during the incident if there is one. */
function starkest({ series, unit }: SourceEvidence, { start, end }: Incident["interval"]): string | undefined {
  const during = series.filter((it) => millis(it.end) > millis(start) && (!end || millis(it.start) < millis(end)));
  const gap = ({ observed, expected }: Point) => Math.abs(observed - expected);
  const [point] = [...(during.length > 0 ? during : series)].sort((a, b) => gap(b) - gap(a));
  if (!point) return undefined;
  const expected = `${reading(point.expected)}${unit ? ` (${unit})` : ""}`;
  return `Saw ${reading(point.observed)} where it expected ${expected}, at ${formatTime(point.start)}.`;
}

interface SourceProps {
  evidence: SourceEvidence;
  interval: Incident["interval"];
  span: readonly [number, number];
}

function Source({ evidence, interval, span }: SourceProps) {
  const { source, stance, series } = evidence;
  const [showsNumbers, setShowsNumbers] = useState(false);
  const look = typeof stance === "string" ? STANCES[stance] : undefined;
  const saw = starkest(evidence, interval);
  return (
    <li class="why-source">
      <div class="row spread">
        <h4>{source}</h4>
        <Badge tone={look?.tone} icon={look?.icon ?? "bellOff"}>
          {look?.text ?? "Silent"}
        </Badge>
      </div>
      {typeof stance === "object" ? (
        <p class="small muted">{SILENCES[stance.silent]}</p>
      ) : (
        <div>
          <p>{saw ?? "It gave no readings, only its judgement."}</p>
          <p class="small muted">{influence(evidence)}</p>
        </div>
      )}
      {saw && (
        <>
          <Chart
            span={span}
            series={series}
            interval={interval}
            colour={sourceColour(source)}
            description={`${source}: ${saw}`}
          />
          <details class="small" onToggle={(event) => setShowsNumbers(event.currentTarget.open)}>
            <summary class="muted">The numbers</summary>
            <p class="muted">
              Each is the mean over its sensors in the box. {count(evidence.reports_for, "report")} for the incident,
              and {number(evidence.reports_against)} against.
            </p>
            {showsNumbers && (
              <Table caption={`Readings of ${source}`} columns={COLUMNS} rows={series} rowKey={(it) => it.start} />
            )}
          </details>
        </>
      )}
    </li>
  );
}

/** Those that agree, those that disagree, those that cannot tell, and last the silent. */
export function Sources({ incident: { evidence, interval } }: { incident: Incident }) {
  // By stance and name, not by weight, so that the charts stay in place while somebody reads them.
  const rank = ({ stance }: SourceEvidence) => (ORDER.includes(stance) ? ORDER.indexOf(stance) : ORDER.length);
  const times = evidence.flatMap(({ series }) => series.flatMap(({ start, end }) => [millis(start), millis(end)]));
  const first = Math.min(millis(interval.start), ...times);
  const span = [first, Math.max(first + MINUTE, ...times)] as const;
  if (evidence.length === 0) return <p class="muted">No source has reported on this place.</p>;
  return (
    <ul class="bare-list stack">
      {[...evidence]
        .sort((a, b) => rank(a) - rank(b))
        .map((it) => (
          <Source key={it.source} evidence={it} span={span} interval={interval} />
        ))}
    </ul>
  );
}
