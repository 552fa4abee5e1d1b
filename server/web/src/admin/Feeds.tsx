import type { Schemas, SourceHealth } from "../api/types";
import { number } from "../lib/words";
import { Badge, type Column, Table, Time } from "../ui";
import { Section } from "./Section";

type Feed = Schemas["FeedHealth"] & { source: string; connected: boolean };

function State({ state, faulty, cause, detail, connected }: Feed) {
  // What an agent last said of its feeds may no longer be true.
  if (!connected) return <span class="muted">Unknown while its agent is away</span>;
  const states = [
    [faulty, "danger", "alert", "Keeps failing"],
    [state === "failing", "warn", "alert", "Failing"],
    [state === "connecting", "accent", "clock", "Connecting"],
    [true, "ok", "check", "Healthy"],
  ] as const;
  const [, tone, icon, text] = states.find(([applies]) => applies) ?? states[3];
  return (
    <>
      <Badge tone={tone} icon={icon}>
        {text}
      </Badge>
      <div class="muted small">{state === "failing" ? (detail ?? cause) : (cause ?? detail)}</div>
    </>
  );
}

const COLUMNS: Column<Feed>[] = [
  {
    title: "Feed",
    cell: ({ source, name, type }) => (
      <>
        <strong>{source}</strong>
        <div class="muted small">{name === type ? name : `${name}, ${type}`}</div>
      </>
    ),
  },
  { title: "State", cell: (feed) => <State {...feed} /> },
  { title: "Since", cell: ({ since }) => (since ? <Time at={since} /> : "–") },
  { title: "Next try", cell: ({ next_try }) => (next_try ? <Time at={next_try} /> : "–") },
  { title: "Records", numeric: true, cell: ({ records }) => number(records) },
  { title: "Repeats", numeric: true, cell: ({ repeats }) => number(repeats) },
  { title: "Skipped", numeric: true, cell: ({ skipped }) => number(skipped) },
  { title: "Failures", numeric: true, cell: ({ failures }) => number(failures) },
];

export function Feeds({ sources }: { sources: readonly SourceHealth[] }) {
  const all = sources.flatMap(({ name, connected, feeds }) =>
    feeds.map((feed) => ({ ...feed, source: name, connected })),
  );
  if (all.length === 0) return null;
  return (
    <Section title="Feeds" about="Where agents fetch their records. The counts are since each feed was started.">
      <Table
        caption="Feeds"
        rows={all.sort((a, b) => Number(b.faulty) - Number(a.faulty))}
        rowKey={({ source, name }) => JSON.stringify([source, name])}
        columns={COLUMNS}
      />
    </Section>
  );
}
