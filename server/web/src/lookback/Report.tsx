import "./report.css";
import { useMemo } from "preact/hooks";
import { type Load, useLoad } from "../lib/hooks";
import { placeName } from "../lib/place";
import { formatDuration, formatTime, type Instant, MINUTE } from "../lib/time";
import { words } from "../lib/words";
import { loadPicture, type Picture } from "../live/picture";
import { deployment, now } from "../live/store";
import { identity } from "../shell/session";
import { Button, Callout, type Column, Loaded, SeverityBadge, Table } from "../ui";
import type { Changes } from "./changes";
import { Totals } from "./Figures";
import { casesOf } from "./measures";
import type { Period } from "./period";
import type { Records } from "./records";
import { Sketch } from "./Sketch";
import { contextName, gravestFirst, noticeSpan, whoHas } from "./wording";

/** About three pages. */
const MOST_CHANGES = 120;
const OUTDATED_MS = 5 * MINUTE;

const when = (at: Instant) => <span class="report-time">{formatTime(at, "dayTime")}</span>;

interface ReportProps {
  records: Records;
  changes: Load<Changes | undefined>;
  onPeriod: (period: Period) => void;
}

export function Report({ records, changes, onPeriod }: ReportProps) {
  const { from, to } = records.period;
  const picture = useLoad((signal) => loadPicture(to, signal), [to]);
  const cases = useMemo(() => casesOf(records), [records]);
  const [setup, present] = [deployment.value, now.value ?? to];
  return (
    <div class="page report-page">
      <div class="row spread screen-only">
        <p class="muted">For the next shift: what was open at the end of the period, and what happened in it.</p>
        <Button kind="primary" icon="print" disabled={!picture.data || !changes.data} onClick={() => print()}>
          Print
        </Button>
      </div>
      <article class="card report" aria-label="Situation report">
        {setup?.exercise && (
          <p class="report-mark">{setup.simulated ? "SIMULATED" : "EXERCISE"}: nothing in this report is real</p>
        )}
        <div>
          <h2>Situation report: {setup?.name}</h2>
          <p>
            {formatTime(from, "full")} to <strong>{formatTime(to, "full")}</strong>
          </p>
          <p class="muted small">
            Drawn up by {identity.value?.name}, {formatTime(present, "full")}
          </p>
        </div>
        {present - to > OUTDATED_MS && (
          <Callout tone="warn" icon="history">
            This is how things stood {formatDuration(present - to)} before it was drawn up.{" "}
            <Button small class="screen-only" onClick={() => onPeriod({ from, to: present })}>
              Bring it up to now
            </Button>
          </Callout>
        )}
        <Loaded load={picture} what="what is open">
          {(data) => <Open picture={data} at={to} />}
        </Loaded>
        <div class="stack report-totals">
          <h3>The period in figures</h3>
          <Totals records={records} cases={cases} />
        </div>
        <Loaded load={changes} what="what happened">
          {(data) => data && <Happened {...data} />}
        </Loaded>
        <div class="report-signatures">
          <span>Handed over by</span>
          <span>Taken over by</span>
          <span>Time</span>
        </div>
      </article>
    </div>
  );
}

function Part<T>({ title, rows, columns }: { title: string; rows: readonly T[]; columns: readonly Column<T>[] }) {
  return (
    <div class="report-part">
      <h3>
        {title}: {rows.length || "none"}
      </h3>
      {rows.length > 0 && <Table caption={title} rows={rows} columns={columns} rowKey={(row) => rows.indexOf(row)} />}
    </div>
  );
}

function Open({ picture, at }: { picture: Picture; at: number }) {
  const alarms = gravestFirst(picture.alarms.filter(({ properties }) => !properties.faulty_source));
  return (
    <>
      <Part
        title="Open alarms"
        rows={alarms}
        columns={[
          { title: "No.", cell: (it) => alarms.indexOf(it) + 1 },
          { title: "Severity", cell: (it) => <SeverityBadge severity={it.properties.severity} /> },
          {
            title: "Alarm",
            cell: ({ properties, geometry }) => (
              <>
                <strong>{properties.headline}</strong>
                {properties.status === "subsided" && " (subsided)"}
                <div class="muted">{placeName(geometry)}</div>
              </>
            ),
          },
          { title: "Raised", cell: (it) => when(it.properties.raised_at) },
          { title: "Who has it", cell: whoHas },
        ]}
      />
      <Sketch alarms={alarms} />
      <Part
        title="Situations"
        rows={picture.situations}
        columns={[
          { title: "Situation", cell: (it) => it.properties.title },
          { title: "Where", cell: (it) => placeName(it.geometry) },
          { title: "Since", cell: (it) => when(it.properties.start) },
        ]}
      />
      <Part
        title="Open escalations"
        rows={picture.escalations}
        columns={[
          { title: "Question", cell: (it) => `${words(it.incident.label)}?` },
          { title: "Where", cell: (it) => placeName(it.incident.bounds) },
          { title: "Due", cell: (it) => when(it.deadline) },
          { title: "If nobody answers", cell: (it) => (it.fallback === "announce" ? "It is announced" : "It closes") },
        ]}
      />
      <Part
        title="Notices and mutes"
        rows={picture.notices}
        columns={[
          { title: "Kind", cell: (it) => words(it.kind) },
          { title: "Title", cell: (it) => it.title + (it.label ? ` (${words(it.label).toLowerCase()})` : "") },
          { title: "Where", cell: (it) => placeName(it.area) || "Everywhere" },
          { title: "When", cell: (it) => noticeSpan(it, at) },
          { title: "By", cell: (it) => it.posted.by },
        ]}
      />
      <Part
        title="Sources at fault"
        rows={picture.alarms.filter(({ properties }) => properties.faulty_source)}
        columns={[
          { title: "Fault", cell: ({ properties: it }) => it.headline + (it.end ? " (recovered)" : "") },
          { title: "Since", cell: (it) => when(it.properties.start) },
          { title: "Who has it", cell: whoHas },
        ]}
      />
      {picture.contexts.length > 0 && (
        <p>
          <strong>Contexts that hold:</strong> {picture.contexts.map(contextName).join("; ")}
        </p>
      )}
    </>
  );
}

function Happened({ all, truncated }: Changes) {
  return (
    <>
      <Part
        title="Changes in the period"
        rows={all.slice(-MOST_CHANGES)}
        columns={[
          { title: "Time", cell: (it) => when(it.at) },
          { title: "What happened", cell: (it) => it.what },
          { title: "To", cell: (it) => it.title },
        ]}
      />
      {(truncated || all.length > MOST_CHANGES) && <p>There were more. Only the latest are listed.</p>}
    </>
  );
}
