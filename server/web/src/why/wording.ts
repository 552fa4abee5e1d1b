// Evidence and decisions, in words.

import type { Incident, Schemas } from "../api/types";
import { count, number, words } from "../lib/words";

export type SourceEvidence = Schemas["SourceEvidence"];
export type Decision = Schemas["Decision"];

const LIST = new Intl.ListFormat("en-GB");
/** A sentence names no more sources than this, and counts them beyond it. */
const MOST_NAMED = 3;
/** Odds beyond this say more about the model than about the world. */
const LONGEST_ODDS = 1000;

/** A label as it stands inside a sentence. */
export function noun(label: string): string {
  return words(label).toLowerCase();
}

function likelihood(confidence: number): string {
  if (confidence >= 0.97) return "almost certain";
  if (confidence >= 0.75) return "likely";
  return confidence >= 0.3 ? "possible" : "unproven";
}

function verdict({ label, confidence, status, decisions = [] }: Incident): string {
  const what = label === "incident" ? "An incident of unknown kind" : words(label);
  const last = decisions.at(-1);
  if (last?.decision.decision === "reject") return `${what}, rejected by ${last.by}`;
  if (status === "withdrawn") return `${what}, withdrawn as not real`;
  if (typeof status === "object") return `${what}, now part of another incident`;
  const standing = last ? `confirmed by ${last.by}` : likelihood(confidence);
  return `${what}, ${standing}${status === "ended" ? " and now over" : ""}`;
}

/** The whole case in one sentence. */
export function summary(incident: Incident): string {
  const taking = (side: string) => incident.evidence.filter(({ stance }) => stance === side).map((it) => it.source);
  const named = (all: string[]) => (all.length > MOST_NAMED ? count(all.length, "source") : LIST.format(all));
  const [supporters, opponents] = [taking("supports"), taking("contradicts")];
  const against = `${named(opponents)} ${opponents.length === 1 ? "speaks" : "speak"} against it`;
  if (supporters.length === 0) {
    return `${verdict(incident)}: no source shows signs of it${opponents.length > 0 ? `, and ${against}` : ""}.`;
  }
  const saw = `${supporters.length === 1 ? "only " : ""}${named(supporters)} saw signs of it`;
  return `${verdict(incident)}: ${saw}, ${opponents.length > 0 ? `but ${against}` : "and no source disagrees"}.`;
}

/** The plain reading of a source's log odds. */
export function influence({ weight }: SourceEvidence): string {
  const odds = Math.exp(Math.abs(weight));
  const times = odds > LONGEST_ODDS ? `over ${number(LONGEST_ODDS)}` : number(odds < 10 ? odds : Math.round(odds));
  return times === "1"
    ? "This hardly moves the odds."
    : `This ${weight > 0 ? "raises" : "lowers"} the odds ${times} times.`;
}

export const SILENCES: Record<Schemas["NoData"], string> = {
  learning: "It is still learning what is normal here.",
  not_covered: "It does not cover this place.",
  silent: "It had no readings from here at the time.",
};

const READING = new Intl.NumberFormat("en-GB", { maximumSignificantDigits: 3 });

export function reading(value: number): string {
  return READING.format(value);
}

/** What follows the name of the person who decided. */
export function deed(decision: Decision): string {
  switch (decision.decision) {
    case "confirm":
      return "confirmed it";
    case "reject":
      return "rejected it";
    case "end":
      return "ended it";
    case "relabel":
      return `relabelled it as ${noun(decision.label)}`;
    case "redraw":
      return "redrew its area";
    case "merge":
      return "merged it with another incident";
    case "split":
      return `split it into ${decision.parts.length} parts`;
  }
}
