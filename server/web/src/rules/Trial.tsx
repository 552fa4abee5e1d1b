import { useState } from "preact/hooks";
import { api } from "../api/client";
import { useLoad } from "../lib/hooks";
import { placeName } from "../lib/place";
import { DAY, iso } from "../lib/time";
import { count, number } from "../lib/words";
import { now } from "../live/store";
import { Badge, Callout, Dialog, Empty, Loading, Refusal, Segmented, Table, Time } from "../ui";
import { compare, type Difference } from "./compare";
import type { RuleTrial } from "./types";

const PERIODS = [
  [1, "24 hours"],
  [7, "7 days"],
  [30, "30 days"],
  [0, "All"],
] as const;
const MOST_ROWS = 200;

const KINDS = {
  new: ["ok", "plus", "Only the draft"],
  lost: ["danger", "minus", "Only the running rules"],
  changed: ["warn", "edit", "Changed"],
  same: ["neutral", "check", "The same"],
} as const;

export function Trial({ file, text, onClose }: { file: string; text: string; onClose: () => void }) {
  const [days, setDays] = useState<number>(7);
  const trial = useLoad(
    (signal) => {
      const end = now.peek();
      const datetime = days > 0 && end !== null ? `${iso(end - days * DAY)}/..` : undefined;
      return api.post("rules/{file}/trial", { id: file, query: { datetime }, body: text, signal });
    },
    [days],
  );
  return (
    <Dialog title="Trial on past data" wide onClose={onClose}>
      <div class="stack trial">
        <div class="row spread">
          <p class="muted">Nothing is stored or announced.</p>
          <Segmented label="How far back" value={days} options={PERIODS} onChange={setDays} />
        </div>
        <Refusal error={trial.error} retry={trial.reload} />
        {trial.loading ? <Loading what="the trial" /> : trial.data && !trial.error && <Findings {...trial.data} />}
      </div>
    </Dialog>
  );
}

function Kind({ kind, amount }: { kind: Difference["kind"]; amount?: number }) {
  const [tone, icon, text] = KINDS[kind];
  return (
    <Badge tone={amount === 0 ? "neutral" : tone} icon={icon}>
      {amount === undefined ? text : `${text}: ${number(amount)}`}
    </Badge>
  );
}

function Findings({ incidents, running, draft }: RuleTrial) {
  if (incidents === 0) {
    return (
      <Empty icon="history" title="No incident in this period">
        The rules had nothing to work on. Choose a longer one.
      </Empty>
    );
  }
  const differences = compare(running.situations, draft.situations);
  const contexts = [...new Set([...running.contexts, ...draft.contexts].map(({ name }) => name))];
  const changes = (all: typeof draft.contexts, context: string) => {
    const times = (holds: boolean) => all.filter((it) => it.name === context && it.holds === holds).length;
    return `${count(times(true), "start")}, ${count(times(false), "end")}`;
  };
  return (
    <>
      <p role="status">
        In {count(incidents, "incident")}, the running rules find{" "}
        <strong>{count(running.situations.length, "situation")}</strong> and the draft finds{" "}
        <strong>{number(draft.situations.length)}</strong>.
      </p>
      {!(running.complete && draft.complete) && (
        <Callout tone="warn" icon="alert">
          This is not the whole story: the period holds too much to try, or a rule has reached a cap.
        </Callout>
      )}
      <div class="row">
        {(["new", "lost", "changed", "same"] as const).map((kind) => (
          <Kind key={kind} kind={kind} amount={differences.filter((it) => it.kind === kind).length} />
        ))}
      </div>
      {differences.length > 0 && (
        <Table
          caption="Situations"
          rows={differences.slice(0, MOST_ROWS)}
          rowKey={({ kind, situation }) => kind + situation.id}
          columns={[
            { title: "Found by", cell: ({ kind }) => <Kind kind={kind} /> },
            {
              title: "Situation",
              cell: ({ situation: { properties }, changes }) => (
                <>
                  <strong>{properties.title}</strong>
                  {properties.status === "retracted" && " (later retracted)"}
                  <div class="muted small">{[properties.rule, ...changes].join(" · ")}</div>
                </>
              ),
            },
            { title: "Where", cell: ({ situation }) => placeName(situation.geometry) },
            { title: "Opened", cell: ({ situation }) => <Time at={situation.properties.opened_at} /> },
          ]}
        />
      )}
      {differences.length > MOST_ROWS && <p class="muted small">The first {MOST_ROWS} are shown.</p>}
      {contexts.length > 0 && (
        <Table
          caption="Contexts"
          rows={contexts}
          rowKey={(name) => name}
          columns={[
            { title: "Context", cell: (name) => name },
            { title: "Running rules", cell: (name) => changes(running.contexts, name) },
            { title: "Draft", cell: (name) => changes(draft.contexts, name) },
          ]}
        />
      )}
    </>
  );
}
