import type { Overview, Schemas } from "../api/types";
import { number, percent } from "../lib/words";
import { type Column, Table } from "../ui";
import { Section } from "./Section";

const DAYS_IN_MONTH = 30;

const COLUMNS: Column<Schemas["Threshold"]>[] = [
  { title: "Evidence from", cell: ({ source }) => (source === null ? "Several sources" : <strong>{source}</strong>) },
  { title: "Box", cell: ({ large }) => (large ? "Large" : "Small") },
  { title: "Score", numeric: true, cell: ({ score }) => number(score) },
  { title: "Confidence", numeric: true, cell: ({ confidence }) => percent(confidence) },
  { title: "False alarms a month", numeric: true, cell: (it) => number(it.false_per_day * DAYS_IN_MONTH) },
  { title: "Days learnt from", numeric: true, cell: ({ days }) => number(Math.round(days)) },
];

export function Thresholds({ thresholds }: Overview) {
  const learnt = thresholds.filter(({ days }) => days > 0);
  if (learnt.length === 0) return null;
  return (
    <Section
      title="Thresholds"
      about="The least on which an incident is announced. They follow from the false-alarm budget, and from how high noise has scored lately."
    >
      <Table
        caption="Thresholds"
        rows={learnt}
        rowKey={({ source, large }) => JSON.stringify([source, large])}
        columns={COLUMNS}
      />
    </Section>
  );
}
