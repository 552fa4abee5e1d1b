import { useState } from "preact/hooks";
import { api } from "../api/client";
import type { SourceHealth } from "../api/types";
import { formatDuration } from "../lib/time";
import { count, number, words } from "../lib/words";
import { may } from "../shell/session";
import { Badge, Button, type Column, Empty, Field, FormDialog, Table, toast } from "../ui";
import { Section } from "./Section";
import { ratesOf, SAMPLES, volumeOf } from "./trend";

const REACHES = { local: "in the service", remote: "remote", posting: "posts reports" };
const FAULTS = {
  disconnected: "Disconnected",
  silent: "Silent",
  stale: "Only old data",
  lagging: "Lagging",
  failing: "Feed is failing",
};

function Health({ source: { fault, connected, learning, awaited, reach } }: { source: SourceHealth }) {
  const dials = reach !== "posting";
  const states = [
    [fault, "danger", "alert", fault && FAULTS[fault]],
    [dials && !connected, "warn", "alert", "Not connected"],
    [dials && !awaited, "warn", "clock", "Catching up"],
    [learning, "accent", "clock", "Learning"],
    [true, "ok", "check", "Healthy"],
  ] as const;
  const [, tone, icon, text] = states.find(([applies]) => applies) ?? states[4];
  return (
    <Badge tone={tone} icon={icon}>
      {text}
    </Badge>
  );
}

function Trend({ name }: { name: string }) {
  const rates = ratesOf(name);
  if (rates.length === 0) return <span class="muted small">Measuring…</span>;
  const most = Math.max(1, ...rates);
  const bars = rates.map((rate, index) => `M${SAMPLES - rates.length + index + 0.5} 20v${-1 - (19 * rate) / most}`);
  return (
    <span class="trend">
      <svg viewBox={`0 0 ${SAMPLES} 20`} preserveAspectRatio="none" aria-hidden="true">
        <path d={bars.join("")} />
      </svg>
      {number(Math.round(rates.reduce((sum, rate) => sum + rate) / rates.length))}/min
    </span>
  );
}

const seconds = (value: number | null) => (value === null ? "–" : formatDuration(Math.max(0, value) * 1000));

function troubles({ set_aside, backlog, missed_deadlines }: SourceHealth): string {
  const all = [
    set_aside > 0 && `${number(set_aside)} unusable`,
    backlog > 0 && `${number(backlog)} waiting`,
    missed_deadlines > 0 && `missed ${count(missed_deadlines, "round")}`,
  ];
  return all.filter(Boolean).join(", ") || "–";
}

const COLUMNS: Column<SourceHealth>[] = [
  {
    title: "Agent",
    cell: ({ name, kind, reach }) => (
      <>
        <strong>{name}</strong>
        <div class="muted small">{kind ? `${words(kind)}, ${REACHES[reach]}` : words(REACHES[reach])}</div>
      </>
    ),
  },
  { title: "Health", cell: (source) => <Health source={source} /> },
  { title: "Age of data", numeric: true, cell: ({ age_s }) => seconds(age_s) },
  { title: "Lag", numeric: true, cell: ({ lag_s }) => seconds(lag_s) },
  { title: "Records", numeric: true, cell: (it) => (it.reach === "posting" ? "–" : number(volumeOf(it))) },
  { title: "Reports", numeric: true, cell: ({ reports }) => number(reports) },
  { title: "Last 5 minutes", cell: ({ name }) => <Trend name={name} /> },
  { title: "Trouble", cell: troubles },
];

export function Agents({ sources }: { sources: readonly SourceHealth[] }) {
  const [chosen, setChosen] = useState<SourceHealth | null>(null);
  const actions: Column<SourceHealth> = {
    title: "Actions",
    numeric: true,
    cell: (source) => {
      const verb = source.reach === "local" ? "Erase" : "Retire";
      return (
        <Button small aria-label={`${verb} ${source.name}`} onClick={() => setChosen(source)}>
          {verb}
        </Button>
      );
    },
  };
  return (
    <Section
      title="Agents"
      about="Age is that of a feed's newest record. Lag is how far its agent is behind the clock."
    >
      {sources.length === 0 ? (
        <Empty icon="pulse" title="No agent has been heard yet">
          Name a source in the deployment, or give a remote agent a token.
        </Empty>
      ) : (
        <Table
          caption="Agents"
          rows={[...sources].sort((a, b) => Number(!a.fault) - Number(!b.fault))}
          rowKey={({ name }) => name}
          columns={may("admin") ? [...COLUMNS, actions] : COLUMNS}
        />
      )}
      {chosen?.reach === "local" && <Erase name={chosen.name} onClose={() => setChosen(null)} />}
      {chosen && chosen.reach !== "local" && <Retire name={chosen.name} onClose={() => setChosen(null)} />}
    </Section>
  );
}

function Erase({ name, onClose }: { name: string; onClose: () => void }) {
  const erase = async (form: FormData) => {
    if (form.get("name") !== name) throw new Error(`Nothing was erased: the name is “${name}”.`);
    await api.delete("sources/{name}/observations", { id: name });
    toast(`The data of ${name} is erased`);
  };
  return (
    <FormDialog title={`Erase the data of ${name}?`} submit="Erase for good" danger onSubmit={erase} onClose={onClose}>
      <p>
        Its raw records go, and so does all that its agent has learnt. It sees no anomaly until it has learnt again what
        is normal. Incidents and alarms stay. This cannot be undone.
      </p>
      <Field label="Type its name to confirm">
        <input name="name" required autocomplete="off" />
      </Field>
    </FormDialog>
  );
}

function Retire({ name, onClose }: { name: string; onClose: () => void }) {
  const retire = () => api.delete("sources/{name}", { id: name }).then(() => toast(`${name} is retired`));
  return (
    <FormDialog title={`Retire ${name}?`} submit="Retire" danger onSubmit={retire} onClose={onClose}>
      <p>The service stops waiting for it, and ends any alarm about it. To keep it away, revoke its token too.</p>
    </FormDialog>
  );
}
