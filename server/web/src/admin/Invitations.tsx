import type { Overview, Schemas } from "../api/types";
import { number, percent, words } from "../lib/words";
import { type Column, Table } from "../ui";
import { Section } from "./Section";

const COLUMNS: Column<Schemas["Invitation"]>[] = [
  { title: "Anomaly from", cell: ({ source }) => <strong>{source}</strong> },
  { title: "Looks like", cell: ({ label }) => words(label) },
  { title: "Agent", cell: ({ agent }) => agent },
  { title: "Recent tables", numeric: true, cell: ({ tables }) => number(Math.round(tables)) },
  { title: "Mattered at", numeric: true, cell: ({ mattered }) => percent(mattered) },
];

export function Invitations({ invitations, counts }: Overview) {
  const spared = invitations.filter(({ always }) => !always);
  if (spared.length === 0) return null;
  return (
    <Section
      title="Seldom invited"
      about={`Agents that rarely matter to a kind of anomaly are asked only now and then, and as soon as a table is promising. That has saved ${number(counts.tables_queries_saved ?? 0)} queries.`}
    >
      <Table
        caption="Seldom invited"
        rows={spared}
        rowKey={({ source, label, agent }) => JSON.stringify([source, label, agent])}
        columns={COLUMNS}
      />
    </Section>
  );
}
