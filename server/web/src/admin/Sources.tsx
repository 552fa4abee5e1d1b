import { useEffect } from "preact/hooks";
import { api } from "../api/client";
import type { Overview, Schemas } from "../api/types";
import { useAction, useLoad } from "../lib/hooks";
import { formatDuration, millis } from "../lib/time";
import { number } from "../lib/words";
import { readSurroundings } from "../live/follow";
import { overview } from "../live/store";
import { may } from "../shell/session";
import { Badge, Button, Callout, Facts, Loaded, Loading, Refusal, Table, Time, toast } from "../ui";
import { Agents } from "./Agents";
import { Audit } from "./Audit";
import { Cluster } from "./Cluster";
import { Feeds } from "./Feeds";
import { Invitations } from "./Invitations";
import { Section } from "./Section";
import { Thresholds } from "./Thresholds";

const WEBHOOKS_MS = 5000;

/** The overview's counts of what was given up. */
const SHED = {
  tables_anomalies_dropped: "Anomalies that no table looked into",
  tables_shed: "Tables closed to relieve load",
  tables_shortened: "Tables whose history was shortened",
  people_escalations_shed: "Escalations dropped from a full queue",
  rules_overflows: "Times that a rule reached a cap",
  rules_late: "Incidents that came too late for the rules",
  rules_skipped: "Incidents and situations that the rules could not use",
};

export function SourcesView(_: { id?: string }) {
  const state = overview.value;
  if (!state) return <Loading />;
  return (
    <div class="page">
      <h1>Sources</h1>
      <Agents sources={state.sources} />
      <Feeds sources={state.sources} />
      <Cluster {...state} />
      <Thresholds {...state} />
      <Invitations {...state} />
      <div class="admin-pair">
        <Load {...state} />
        <Settings fault={state.reload_fault} />
      </div>
      {/* An admin finds the audit trail under Access. */}
      {may("admin") ? <Webhooks /> : may("expert") && <Audit />}
    </div>
  );
}

function Load({ counts, backlog, tables, time, tables_time }: Overview) {
  const shed = Object.entries(SHED).filter(([name]) => counts[name]);
  return (
    <Section title="Load" about="How the service is keeping up, and what it has given up to do so.">
      <Facts
        facts={[
          [
            "Tables are behind by",
            time && tables_time && formatDuration(Math.max(0, millis(time) - millis(tables_time))),
          ],
          ["Reports waiting", number(backlog)],
          ["Open tables", `${number(tables.length)} (at most ${number(counts.tables_most_open ?? 0)} so far)`],
          ["Anomalies so far", number(counts.tables_anomalies ?? 0)],
        ]}
      />
      {shed.length === 0 ? (
        <Callout tone="ok" icon="check">
          Nothing has been shed.
        </Callout>
      ) : (
        <Callout tone="warn" icon="alert">
          <strong>Some work was shed, so incidents or situations may have been missed.</strong>
          {shed.map(([name, text]) => `\n${text}: ${number(counts[name] ?? 0)}`)}
        </Callout>
      )}
    </Section>
  );
}

function Settings({ fault }: { fault: string | null }) {
  const action = useAction();
  const reload = async () => {
    await api.post("reload");
    toast("The deployment is reloaded");
    await readSurroundings();
  };
  const button = (
    <Button aria-busy={action.busy} onClick={() => action.run(reload)}>
      Reload
    </Button>
  );
  return (
    <Section title="Deployment" about="Its settings, rules, signatures and webhooks." action={may("admin") && button}>
      <p>
        A reload reads the files again, and keeps open incidents. If anything is faulty, the old settings go on running.
      </p>
      {fault ? (
        <Callout tone="warn" icon="alert">
          <strong>The last reload was refused.</strong>
          <pre class="admin-text">{fault}</pre>
        </Callout>
      ) : null}
      {!(fault && action.error?.message.includes(fault.slice(1, 40))) && <Refusal error={action.error} />}
    </Section>
  );
}

function Delivery({ disabled, last_error, backlog }: Schemas["WebhookStatus"]) {
  const isFailing = last_error !== null && backlog > 0;
  return (
    <>
      <Badge tone={disabled ? "danger" : isFailing ? "warn" : "ok"} icon={disabled || isFailing ? "alert" : "check"}>
        {disabled ? "Disabled" : isFailing ? "Failing" : backlog > 0 ? "Sending" : "Nothing waiting"}
      </Badge>
      {last_error && <div class="muted small">Last error: {last_error}</div>}
    </>
  );
}

function Webhooks() {
  const webhooks = useLoad((signal) => api.get("webhooks", { signal }), []);
  useEffect(() => {
    const timer = setInterval(webhooks.reload, WEBHOOKS_MS);
    return () => clearInterval(timer);
  }, []);
  return (
    <Section title="Webhooks" about="Other systems that are told of alarms.">
      <Loaded load={webhooks}>
        {({ items }) =>
          items.length === 0 ? (
            <p class="muted">The deployment names none.</p>
          ) : (
            <Table
              caption="Webhooks"
              rows={items}
              rowKey={({ name }) => name}
              columns={[
                { title: "Name", cell: ({ name }) => <strong>{name}</strong> },
                { title: "To", cell: ({ origin }) => origin },
                { title: "State", cell: (it) => <Delivery {...it} /> },
                { title: "Waiting", numeric: true, cell: (it) => number(it.backlog) },
                { title: "Delivered", numeric: true, cell: (it) => number(it.delivered) },
                { title: "Failed attempts", numeric: true, cell: (it) => number(it.failed_attempts) },
                { title: "Given up", numeric: true, cell: (it) => number(it.given_up) },
                {
                  title: "Last delivery",
                  cell: (it) => (it.last_delivery_at ? <Time at={it.last_delivery_at} /> : "Never"),
                },
              ]}
            />
          )
        }
      </Loaded>
    </Section>
  );
}
