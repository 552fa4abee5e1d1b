import { useState } from "preact/hooks";
import type { AlarmFeature } from "../api/types";
import { useAction } from "../lib/hooks";
import { useKeys } from "../lib/keys";
import { placeName } from "../lib/place";
import { callsForAttention } from "../live/store";
import { identity } from "../shell/session";
import { Button, Callout, Field, FormDialog, Refusal } from "../ui";
import { type Step, takeStep } from "./steps";

/** A step that is asked about first, and the alarm as it was when the question was put. */
interface Question {
  step: Exclude<Step, "acknowledge">;
  alarm: AlarmFeature;
}

export function AlarmActions({ alarm }: { alarm: AlarmFeature }) {
  const action = useAction();
  const [question, setQuestion] = useState<Question | null>(null);
  const { acknowledged_by, approved_by, faulty_source, status } = alarm.properties;
  const acknowledge = () => void (acknowledged_by || action.run(() => takeStep("acknowledge", alarm)));
  const ask = (step: Question["step"]) => () => setQuestion({ step, alarm });
  useKeys([
    { key: "a", does: "Acknowledge this alarm", run: acknowledge },
    { key: "t", does: "Assign this alarm to somebody", run: ask("assign") },
  ]);
  return (
    <>
      <div class="row">
        {!acknowledged_by && (
          <Button
            kind={callsForAttention(alarm) ? "primary" : "plain"}
            shortcut="a"
            aria-busy={action.busy}
            onClick={acknowledge}
          >
            Acknowledge
          </Button>
        )}
        <Button shortcut="t" onClick={ask("assign")}>
          Assign…
        </Button>
        {!approved_by && !faulty_source && <Button onClick={ask("approve")}>Approve…</Button>}
        <Button kind={acknowledged_by && status === "subsided" ? "primary" : "plain"} onClick={ask("all-clear")}>
          All-clear…
        </Button>
        <Button onClick={ask("close")}>Close…</Button>
      </div>
      <Refusal error={action.error} />
      {question && <StepDialog {...question} onClose={() => setQuestion(null)} />}
    </>
  );
}

const WORDING = {
  assign: ["Who deals with this alarm?", "Assign", "They have still to acknowledge it."],
  approve: [
    "Release this alarm to the public?",
    "Approve",
    "It goes out as a public message, and counts as acknowledged.",
  ],
  "all-clear": [
    "Give the all-clear?",
    "Give the all-clear",
    "The alarm ends, and all who were told hear that the danger is over.",
  ],
  close: ["Close without an all-clear?", "Close the alarm", "The alarm ends, and its messages are cancelled."],
} as const;

function StepDialog({ step, alarm, onClose }: Question & { onClose: () => void }) {
  const [title, submit, effect] = WORDING[step];
  const { headline, instruction, status, assigned_to } = alarm.properties;
  const ends = step === "all-clear" || step === "close";
  const send = (form: FormData) => {
    const text = (name: string) => String(form.get(name) ?? "").trim();
    return takeStep(step, alarm, {
      note: text("note") || undefined,
      ...(step === "assign" && { to: text("to") || null }),
    });
  };
  return (
    <FormDialog title={title} submit={submit} danger={ends && status === "active"} onSubmit={send} onClose={onClose}>
      <div class="card">
        <strong>{headline}</strong>
        <p class="muted">{placeName(alarm.geometry)}</p>
        {step === "approve" && <p>{instruction}</p>}
      </div>
      <p>{effect}</p>
      {ends && status === "active" && (
        <Callout tone="warn" icon="alert">
          <strong>It is still going on.</strong> It opens again only if it worsens.
        </Callout>
      )}
      {step === "assign" && (
        <Field label="Name" hint="Leave it empty for nobody.">
          <input name="to" defaultValue={assigned_to ?? identity.value?.name} autocomplete="off" />
        </Field>
      )}
      <Field label="Note for the audit trail (optional)">
        <input name="note" maxLength={500} autocomplete="off" />
      </Field>
    </FormDialog>
  );
}
