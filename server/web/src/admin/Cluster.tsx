import type { Overview, Schemas } from "../api/types";
import { count, number } from "../lib/words";
import { Badge, Callout, type Column, Facts, Table } from "../ui";
import { Section } from "./Section";

const COLUMNS: Column<Schemas["Worker"]>[] = [
  { title: "Worker", cell: ({ id }) => <strong>{id}</strong> },
  { title: "Address", cell: ({ address }) => address },
  { title: "Cores", numeric: true, cell: ({ cores }) => number(cores) },
  {
    title: "Holds",
    cell: ({ roles, draining }) => (
      <>
        {roles.join(", ") || "Nothing"} {draining && <Badge tone="warn">Draining</Badge>}
      </>
    ),
  },
];

const perSecond = (rate: number) => `${number(rate)} records a second`;

export function Cluster({ cluster }: Overview) {
  if (!cluster) return null;
  const { workers, vacant, demand } = cluster;
  const needed = demand.workers_needed;
  return (
    <Section title="Cluster" about={`Its workers, and how many keep the delay below ${number(demand.max_delay_s)} s.`}>
      {vacant.length > 0 && (
        <Callout tone="warn" icon="alert">
          Waiting for a worker: {vacant.join(", ")}.
        </Callout>
      )}
      {needed > workers.length && (
        <Callout tone="warn" icon="alert">
          Add {count(needed - workers.length, "worker", "workers")}.
        </Callout>
      )}
      <Facts
        facts={[
          ["Workers needed", `${number(needed)} (${number(workers.length)} running)`],
          ["Arriving", perSecond(demand.arrival_rate)],
          ["Expected in ten minutes", perSecond(demand.forecast_rate)],
          ["One core works off", demand.service_rate ? perSecond(demand.service_rate) : "Not known yet"],
          ["Records overdue", number(demand.backlog)],
        ]}
      />
      <Table caption="Workers" rows={workers} rowKey={({ id }) => id} columns={COLUMNS} />
    </Section>
  );
}
