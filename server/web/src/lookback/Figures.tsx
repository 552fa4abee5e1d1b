import { useMemo } from "preact/hooks";
import { useLoad } from "../lib/hooks";
import { formatDuration, millis } from "../lib/time";
import { number, words } from "../lib/words";
import { type Column, Empty, Loaded, Table } from "../ui";
import { type ContextHistory, loadContextHistory } from "./contexts";
import { type Case, casesOf, type Group, groupBy, type Measure, spreadOf } from "./measures";
import type { Records } from "./records";

const MEASURES: [Measure, string][] = [
  ["duration", "Duration"],
  ["toAnnounce", "Start to announcement"],
  ["toAcknowledge", "Announcement to acknowledgement"],
];

export function Totals({ records, cases }: { records: Records; cases: readonly Case[] }) {
  const median = (measure: Measure) => {
    const spread = spreadOf(cases, measure);
    return spread ? formatDuration(spread.median) : "–";
  };
  const totals = {
    Incidents: number(cases.length),
    Situations: number(records.situations.filter(({ properties }) => properties.status !== "retracted").length),
    Alarms: number(records.alarms.filter(({ properties }) => properties.status !== "merged").length),
    Escalations: number(records.escalations.length),
    "Median to announce": median("toAnnounce"),
    "Median to acknowledge": median("toAcknowledge"),
  };
  return (
    <dl class="totals">
      {Object.entries(totals).map(([name, value]) => (
        <div key={name}>
          <dt class="muted small">{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Figures({ records }: { records: Records }) {
  const cases = useMemo(() => casesOf(records), [records]);
  const history = useLoad((signal) => loadContextHistory(records.period, signal), [records]);
  const contextsOf = ({ holding }: ContextHistory, { incident, zone }: Case) => {
    const names = holding(Math.max(records.period.from, millis(incident.properties.detected_at)), zone);
    return names.length > 0 ? names.map(words) : ["No context"];
  };
  return (
    <div class="page">
      <Totals records={records} cases={cases} />
      {cases.length === 0 ? (
        <Empty icon="check" title="No incident in this period">
          Choose a longer one to see counts, durations and delays.
        </Empty>
      ) : (
        <>
          <Breakdown by="Label" groups={groupBy(cases, ({ incident }) => [words(incident.properties.label)])} />
          <Breakdown by="Area" groups={groupBy(cases, ({ zone }) => [zone ?? "In no zone"])} />
          <Loaded load={history} what="the contexts">
            {(data) => (
              <Breakdown
                by="Context"
                groups={groupBy(cases, (it) => contextsOf(data, it))}
                note={`An incident counts under each context that held there at its announcement.${
                  data.truncated ? " They changed too often to follow them all: choose a shorter period." : ""
                }`}
              />
            )}
          </Loaded>
          <p class="muted small">
            Times are medians. Only incidents that had ended have a duration. Left out as merged or withdrawn:{" "}
            {number(records.incidents.length - cases.length)}.
          </p>
        </>
      )}
    </div>
  );
}

function Bar({ share, text, note }: { share: number; text: string; note?: string }) {
  return (
    <div class="measure">
      <span>
        <strong>{text}</strong> <span class="muted small">{note}</span>
      </span>
      <span class="measure-bar" style={{ width: `${share * 100}%` }} />
    </div>
  );
}

function Breakdown({ by, groups, note }: { by: string; groups: readonly Group[]; note?: string }) {
  const most = groups[0]?.cases.length ?? 1;
  const times = MEASURES.map(([measure, title]): Column<Group> => {
    const largest = Math.max(1, ...groups.map(({ cases }) => spreadOf(cases, measure)?.median ?? 0));
    const cell = ({ cases }: Group) => {
      const spread = spreadOf(cases, measure);
      if (!spread) return <span class="muted">{measure === "duration" ? "None had ended" : "None acknowledged"}</span>;
      const notes = [
        spread.size > 1 && `longest ${formatDuration(spread.longest)}`,
        spread.size < cases.length && `${spread.size} of ${cases.length}`,
      ];
      return (
        <Bar
          share={spread.median / largest}
          text={formatDuration(spread.median)}
          note={notes.filter(Boolean).join(", ")}
        />
      );
    };
    return { title, cell };
  });
  const title = `By ${by.toLowerCase()}`;
  return (
    <div class="card stack breakdown">
      <h2>{title}</h2>
      <Table
        caption={title}
        rows={groups}
        rowKey={({ name }) => name}
        columns={[
          { title: by, cell: ({ name }) => name },
          { title: "Incidents", cell: ({ cases }) => <Bar share={cases.length / most} text={number(cases.length)} /> },
          ...times,
        ]}
      />
      {note && <p class="muted small">{note}</p>}
    </div>
  );
}
