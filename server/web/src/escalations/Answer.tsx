import { useEffect, useState } from "preact/hooks";
import type { Escalation } from "../api/types";
import { useAction } from "../lib/hooks";
import { useKeys } from "../lib/keys";
import { words } from "../lib/words";
import type { MapHandle } from "../map";
import { CORRECTIONS, type Decision, DecisionForm, type DecisionKind } from "../tools/DecisionForm";
import { Button, Field, Refusal } from "../ui";
import { isPassed } from "./Queue";

export type Reply = Decision | { decision: "pass" };

interface AnswerProps {
  escalation: Escalation;
  map: MapHandle | null;
  onAnswer: (reply: Reply, note: string | undefined) => Promise<void>;
}

/** The next escalation appears under the pointer, and the second half of a double click must not answer it. */
const SETTLE_MS = 600;

export function Answer({ escalation, map, onAnswer }: AnswerProps) {
  const { id, label, bounds } = escalation.incident;
  const [open, setOpen] = useState<DecisionKind | null>(null);
  const [note, setNote] = useState("");
  const [settled, setSettled] = useState(false);
  const action = useAction();
  useEffect(() => {
    const timer = setTimeout(() => setSettled(true), SETTLE_MS);
    return () => clearTimeout(timer);
  }, []);

  const mayPass = settled && escalation.status === "open" && !isPassed(escalation);
  const send = (decision: "confirm" | "pass") => action.run(() => onAnswer({ decision }, note.trim() || undefined));
  // A key that decides only asks, so that one slip changes nothing.
  useKeys([
    { key: "c", does: "Confirm, with Enter after it", run: () => setOpen("confirm") },
    { key: "r", does: "Reject, with Enter after it", run: () => setOpen("reject") },
    { key: "p", does: "Pass: leave it to others", run: () => mayPass && !open && send("pass") },
  ]);

  return (
    <section class="stack" aria-label="Your answer">
      <div class="answers">
        <Button kind="primary" icon="check" shortcut="c" disabled={!settled} onClick={() => send("confirm")}>
          Confirm
        </Button>
        <Button icon="close" shortcut="r" disabled={!settled} onClick={() => setOpen("reject")}>
          Reject
        </Button>
        <Button icon="chevronRight" shortcut="p" disabled={!mayPass} onClick={() => send("pass")}>
          Pass
        </Button>
      </div>
      <Refusal error={action.error} />
      <fieldset class="decisions">
        <legend class="small muted">Real, but not as shown?</legend>
        {CORRECTIONS.map((kind) => (
          <Button key={kind} small aria-expanded={open === kind} onClick={() => setOpen(open === kind ? null : kind)}>
            {words(kind)}
          </Button>
        ))}
      </fieldset>
      {open ? (
        <DecisionForm
          key={open}
          kind={open}
          subject={{ id, label, shape: bounds }}
          map={map}
          note={note}
          onDecide={onAnswer}
          onClose={() => setOpen(null)}
        />
      ) : (
        <Field label="Note (optional)">
          <input autoComplete="off" value={note} onInput={(event) => setNote(event.currentTarget.value)} />
        </Field>
      )}
    </section>
  );
}
