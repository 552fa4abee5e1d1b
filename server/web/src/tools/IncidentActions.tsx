import { useRef, useState } from "preact/hooks";
import { ApiError, api } from "../api/client";
import type { IncidentFeature } from "../api/types";
import { useAction } from "../lib/hooks";
import { link, navigate } from "../lib/router";
import { formatTime } from "../lib/time";
import { words } from "../lib/words";
import type { MapHandle } from "../map";
import { identity, may } from "../shell/session";
import { Button, Refusal, toast } from "../ui";
import { deed } from "../why/wording";
import { CORRECTIONS, type Decision, DecisionForm, type DecisionKind } from "./DecisionForm";

interface IncidentActionsProps {
  incident: IncidentFeature;
  map: MapHandle | null;
}

/** Besides `confirm`. */
const OFFERED: Record<string, readonly DecisionKind[]> = {
  active: ["reject", "end", ...CORRECTIONS],
  ended: ["reject", "relabel", "redraw"],
};

/** How many of an incident's decisions there were after this page's last one. Its record may take a moment to say so. */
const decidedHere = new Map<string, number>();

async function noteOwnDecision(id: string): Promise<void> {
  const { decisions } = (await api.get("incidents/{id}", { id })).properties;
  decidedHere.set(id, decisions.findLastIndex((it) => it.by === identity.peek()?.name) + 1);
}

function Actions({ incident: { id, geometry, properties }, map }: IncidentActionsProps) {
  const [open, setOpen] = useState<DecisionKind | null>(null);
  const action = useAction();
  // As it was when the person set out to decide: a decision that arrives behind an open form has not been seen.
  const seen = useRef(0);

  const decide = async (decision: Decision, note?: string) => {
    try {
      await api.post("incidents/{id}/decisions", { id, body: { ...decision, seen: seen.current, note } });
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409)) throw error;
      const { decisions } = (await api.get("incidents/{id}", { id })).properties;
      const unseen = decisions.slice(seen.current);
      if (unseen.length === 0) throw error;
      // Once they have been told who decided what, the next try is made knowingly.
      seen.current = decisions.length;
      const told = unseen.map((it) => `${it.by} ${deed(it.decision)} at ${formatTime(it.at)}`).join("; ");
      throw new ApiError(409, `meanwhile, ${told}. If your decision still stands, send it again`);
    }
    // The decision stands even if this fails: the next one is then merely asked about twice.
    await noteOwnDecision(decision.decision === "merge" ? decision.into : id).catch(() => {});
    toast(`You ${deed(decision)}.`);
    if (decision.decision === "merge") navigate(link("incidents", decision.into));
  };
  const begin = (kind: DecisionKind) => {
    seen.current = Math.max(properties.decisions.length, decidedHere.get(id) ?? 0);
    action.clear();
    setOpen(kind === "confirm" || kind === open ? null : kind);
    if (kind === "confirm") void action.run(() => decide({ decision: kind }));
  };

  const offered = OFFERED[properties.status];
  return (
    <>
      {offered && (
        <fieldset class="decisions" aria-label="Decide about this incident">
          <Button small class="wide" icon="check" aria-busy={action.busy} onClick={() => begin("confirm")}>
            Confirm
          </Button>
          {offered.map((kind) => (
            <Button key={kind} small aria-expanded={open === kind} onClick={() => begin(kind)}>
              {words(kind)}
            </Button>
          ))}
        </fieldset>
      )}
      <Refusal error={action.error} />
      {open && (
        <DecisionForm
          key={open}
          kind={open}
          subject={{ id, label: properties.label, shape: geometry }}
          map={map}
          onDecide={decide}
          onClose={() => setOpen(null)}
        />
      )}
    </>
  );
}

/** Confirm, reject, relabel, redraw, merge, split and end. The map view shows it in an incident's panel. */
export function IncidentActions(props: IncidentActionsProps) {
  return may("expert") ? <Actions key={props.incident.id} {...props} /> : null;
}
