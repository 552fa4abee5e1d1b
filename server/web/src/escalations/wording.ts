import type { Escalation } from "../api/types";
import { formatTime } from "../lib/time";
import { words } from "../lib/words";
import { deed } from "../why/wording";

export const REASONS: Record<Escalation["reason"], string> = {
  doubt: "The evidence is too weak to announce, and too strong to drop.",
  lone_report: "One source reports it strongly, and no other bears it out.",
  investigation: "A person asked for this area to be investigated.",
};

export const FALLBACKS: Record<Escalation["fallback"], string> = {
  close: "it is dropped with no alarm",
  announce: "it is announced as it stands",
};

export function question({ incident: { label } }: Escalation): string {
  return label === "incident" ? "Is something happening?" : `${words(label)}?`;
}

/** How an escalation that is no longer open came to an end, for the person called `me`. */
export function outcome({ status, answered, decision, deadline, fallback }: Escalation, me?: string): string {
  if (answered && decision)
    return `${answered.by === me ? "You" : answered.by} ${deed(decision)} at ${formatTime(answered.at)}.`;
  if (status === "expired") {
    const result = fallback === "close" ? "dropped with no alarm" : "announced as it stood";
    return `Nobody answered by ${formatTime(deadline)}, so it was ${result}.`;
  }
  if (status === "shed") return "Too many were waiting, and it gave way to more pressing ones.";
  return "It needs no answer any more: it was announced, became part of another table, or its evidence faded.";
}
