// What can be done with an area: an investigation, or a notice.

import { useState } from "preact/hooks";
import { api } from "../api/client";
import type { Area, Notice } from "../api/types";
import { link, navigate } from "../lib/router";
import { fromLocalInput, HOUR, iso, MINUTE, timeZone, toLocalInput } from "../lib/time";
import { notices, now } from "../live/store";
import type { MapHandle } from "../map";
import { Check, Field, LabelOptions, toast } from "../ui";
import { AreaPicker } from "./AreaPicker";
import { Form, needed, textOf } from "./Form";

interface AreaFormProps {
  map: MapHandle | null;
  onClose: () => void;
}

interface NoticeLook {
  title: string;
  effect: string;
  /** What the list of labels offers first, and whether a label must be chosen in its place. */
  usual: string;
  needsLabel?: boolean;
  hours: number;
}

export const NOTICES: Record<Notice["kind"], NoticeLook> = {
  hazard: {
    title: "Note a hazard",
    effect: "Tables expect this kind of incident here, and so announce it sooner. Its alarms page as usual.",
    usual: "Choose…",
    needsLabel: true,
    hours: 12,
  },
  road_works: {
    title: "Note road works",
    effect: "Alarms of this kind here are shown, but page nobody. Other kinds page as usual.",
    usual: "Traffic disruption (the usual)",
    hours: 8,
  },
  planned: {
    title: "Plan an event",
    effect: "Alarms of this kind here are shown, but page nobody. Other kinds, such as a fire, page as usual.",
    usual: "Gathering (the usual)",
    hours: 4,
  },
  mute: {
    title: "Mute for a time",
    effect: "Until it ends, alarms of this kind here page nobody, however grave they are.",
    usual: "All kinds",
    hours: 1,
  },
};

const NO_AREA = "Give the area first.";

/** It starts on the service's time, so many milliseconds on, and stays there while the clock runs. */
function TimeField({ label, name, offset }: { label: string; name: string; offset: number }) {
  const [initial] = useState(() => {
    const time = now.peek();
    return time === null ? "" : toLocalInput(time + offset);
  });
  return (
    <Field label={`${label} (${timeZone.value})`}>
      <input type="datetime-local" name={name} required defaultValue={initial} />
    </Field>
  );
}

function timeOf(form: FormData, name: string): number {
  return needed(fromLocalInput(textOf(form, name) ?? ""), `Give the ${name} as a day and a time.`);
}

export function InvestigationForm({ map, onClose }: AreaFormProps) {
  const [areas, setAreas] = useState<readonly Area[]>([]);
  const open = async (form: FormData) => {
    const body = { area: needed(areas[0], NO_AREA), start: iso(timeOf(form, "start")), note: textOf(form, "note") };
    const { id } = await api.post("investigations", { body });
    toast("The investigation is open.");
    navigate(link("tables", id));
  };
  return (
    <Form
      title="Open an investigation"
      effect="A table asks every agent about this area. If it cannot decide, it comes back as an escalation."
      submit="Open the investigation"
      areas={areas}
      onSubmit={open}
      onClose={onClose}
    >
      <AreaPicker map={map} areas={areas} onChange={setAreas} />
      <TimeField label="Look from" name="start" offset={-30 * MINUTE} />
    </Form>
  );
}

export function NoticeForm({ kind, map, onClose }: AreaFormProps & { kind: Notice["kind"] }) {
  const { title, effect, usual, needsLabel, hours } = NOTICES[kind];
  const [areas, setAreas] = useState<readonly Area[]>([]);
  // A mute with no area holds everywhere, which must never come of forgetting to draw one.
  const [everywhere, setEverywhere] = useState(false);
  const post = async (form: FormData) => {
    const area = everywhere ? undefined : needed(areas[0], NO_AREA);
    const [start, end] = [timeOf(form, "start"), timeOf(form, "end")];
    if (end <= start) throw new Error("It must end after it starts.");
    const texts = { title: textOf(form, "title") ?? "", label: textOf(form, "label"), note: textOf(form, "note") };
    const notice = await api.post("notices", { body: { kind, area, start: iso(start), end: iso(end), ...texts } });
    notices.put(notice);
    navigate(link("notices", notice.id));
    toast("The notice is posted.");
  };
  return (
    <Form title={title} effect={effect} submit="Post the notice" areas={areas} onSubmit={post} onClose={onClose}>
      {kind === "mute" && (
        <Check checked={everywhere} onChange={setEverywhere}>
          Everywhere
        </Check>
      )}
      {!everywhere && <AreaPicker map={map} areas={areas} onChange={setAreas} />}
      <Field label="Title">
        <input name="title" required autoComplete="off" />
      </Field>
      <Field label="Kind of incident">
        <select name="label" required={needsLabel}>
          <option value="">{usual}</option>
          <LabelOptions />
          {kind === "mute" && <option value="source_fault">A source's fault</option>}
        </select>
      </Field>
      <TimeField label="From" name="start" offset={0} />
      <TimeField label="Until" name="end" offset={hours * HOUR} />
    </Form>
  );
}
