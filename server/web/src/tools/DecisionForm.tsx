// The forms in which an expert decides, about an incident or an escalation's draft alike.

import { useEffect, useState } from "preact/hooks";
import type { Area, Schemas } from "../api/types";
import { centreOf, formatDistance, metresBetween, type Shape } from "../lib/geo";
import { placeName } from "../lib/place";
import { words } from "../lib/words";
import { incidents } from "../live/store";
import type { MapHandle } from "../map";
import { Field, FormDialog, LabelOptions, Time } from "../ui";
import { AreaPicker } from "./AreaPicker";
import { Form, NoteField, needed, textOf } from "./Form";

export type Decision = Schemas["Decision"];
export type DecisionKind = Decision["decision"];

export const CORRECTIONS = ["relabel", "redraw", "merge", "split"] as const;

interface DecisionFormProps {
  kind: DecisionKind;
  subject: { id: string; label: string; shape: Shape | null };
  map: MapHandle | null;
  /** A note that has been typed already. */
  note?: string;
  onDecide: (decision: Decision, note: string | undefined) => Promise<unknown>;
  onClose: () => void;
}

/** The service's limit. */
const MOST_PARTS = 16;
const MOST_NEIGHBOURS = 8;

const EFFECTS: Record<DecisionKind, string> = {
  confirm: "It counts as real from now on, and may raise an alarm.",
  reject: "It counts as not real, and the same evidence will not bring it back. To undo that, open an investigation.",
  end: "It ends now, and the same evidence will not bring it back.",
  relabel: "This also confirms it. The label then no longer follows the evidence.",
  redraw: "This also confirms it. The area then no longer follows the evidence.",
  merge: "It becomes part of the incident that you choose, which counts as confirmed.",
  split: "Give an area for each part. Each becomes a confirmed incident, and the first keeps this one's history.",
};

function Neighbours({ subject, map }: Pick<DecisionFormProps, "subject" | "map">) {
  // The list is made once, so that it does not move under the pointer.
  const [near] = useState(() => {
    const here = centreOf(subject.shape);
    const measured = incidents.current.peek().flatMap((incident) => {
      const there = centreOf(incident.geometry);
      return here && there && incident.id !== subject.id ? [{ incident, metres: metresBetween(here, there) }] : [];
    });
    return measured.sort((a, b) => a.metres - b.metres).slice(0, MOST_NEIGHBOURS);
  });
  const [shape, setShape] = useState<Shape | null>(null);
  useEffect(() => {
    if (!shape) return;
    map?.highlight("merge", [{ shape, label: "Merge into this" }]);
    map?.fit([shape, subject.shape]);
    return () => map?.highlight("merge", []);
  }, [map, shape]);
  if (near.length === 0) return <p>No other incident is active.</p>;
  return (
    <fieldset class="neighbours">
      <legend class="field-label">Into, nearest first</legend>
      {near.map(({ incident: { id, geometry, properties }, metres }) => (
        <label key={id} class="check">
          <input type="radio" name="into" value={id} onChange={() => setShape(geometry)} />
          <span>
            <strong>{words(properties.label)}</strong>, {formatDistance(metres)} away
            <br />
            <span class="small muted">
              {placeName(geometry)} · since <Time at={properties.start} />
            </span>
          </span>
        </label>
      ))}
    </fieldset>
  );
}

function decisionOf(kind: DecisionKind, form: FormData, areas: readonly Area[]): Decision {
  switch (kind) {
    case "relabel":
      return { decision: kind, label: needed(textOf(form, "label"), "Choose a label.") };
    case "redraw":
      return { decision: kind, area: needed(areas[0], "Give the new area first.") };
    case "merge":
      return { decision: kind, into: needed(textOf(form, "into"), "Choose the incident to merge it into.") };
    case "split":
      needed(areas[1], "A split needs at least two parts.");
      return { decision: kind, parts: [...areas] };
    default:
      return { decision: kind };
  }
}

export function DecisionForm({ kind, subject, map, note, onDecide, onClose }: DecisionFormProps) {
  const [areas, setAreas] = useState<readonly Area[]>([]);
  const [label, setLabel] = useState(subject.label);
  const title = `${words(kind)} this ${words(subject.label).toLowerCase()}`;
  const onSubmit = async (form: FormData) => onDecide(decisionOf(kind, form, areas), textOf(form, "note"));
  if (kind === "confirm" || kind === "reject" || kind === "end") {
    const common = { onSubmit, onClose, danger: kind !== "confirm" };
    return (
      <FormDialog title={`${title}?`} submit={`${words(kind)} it`} {...common}>
        <p>
          <strong>{placeName(subject.shape)}.</strong> {EFFECTS[kind]}
        </p>
        <NoteField initial={note} />
      </FormDialog>
    );
  }
  return (
    <Form title={title} effect={EFFECTS[kind]} submit={`${words(kind)} it`} {...{ note, areas, onSubmit, onClose }}>
      {kind === "relabel" && (
        <Field label="New label">
          <select name="label" size={9} value={label} onChange={(event) => setLabel(event.currentTarget.value)}>
            <LabelOptions />
          </select>
        </Field>
      )}
      {kind === "merge" && <Neighbours subject={subject} map={map} />}
      {(kind === "redraw" || kind === "split") && (
        <AreaPicker map={map} areas={areas} onChange={setAreas} most={kind === "split" ? MOST_PARTS : 1} />
      )}
    </Form>
  );
}
