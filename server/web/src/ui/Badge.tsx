import type { ComponentChildren } from "preact";
import type { Severity } from "../api/types";
import { words } from "../lib/words";
import { Icon, type IconName, SeverityMark } from "./Icon";

export type Tone = "neutral" | "accent" | "danger" | "warn" | "ok" | "violet" | Severity;

interface BadgeProps {
  tone?: Tone;
  icon?: IconName;
  children: ComponentChildren;
}

export function Badge({ tone = "neutral", icon, children }: BadgeProps) {
  return (
    <span class={`badge tone-${tone}`}>
      {icon && <Icon name={icon} />}
      {children}
    </span>
  );
}

export function SeverityBadge({ severity }: { severity: Severity }) {
  return (
    <Badge tone={severity}>
      <SeverityMark severity={severity} />
      {words(severity)}
    </Badge>
  );
}

const STATUSES: Record<string, [Tone, IconName]> = {
  active: ["accent", "pulse"],
  open: ["violet", "question"],
  subsided: ["neutral", "minus"],
  cleared: ["ok", "check"],
  answered: ["ok", "check"],
  expired: ["warn", "clock"],
  shed: ["warn", "alert"],
  merged: ["neutral", "link"],
  overtaken: ["neutral", "chevronRight"],
  ended: ["neutral", "check"],
};

/** For the status of an alarm, incident, situation or escalation. */
export function StatusBadge({ status }: { status: string }) {
  const [tone, icon] = STATUSES[status] ?? ["neutral", "close"];
  return (
    <Badge tone={tone} icon={icon}>
      {words(status)}
    </Badge>
  );
}
