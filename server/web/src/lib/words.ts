// Names and numbers, as people read them.

import type { Severity } from "../api/types";
import { deployment } from "../live/store";

/** From the least to the gravest. */
export const SEVERITIES: readonly Severity[] = ["minor", "moderate", "severe", "extreme"];

/** `traffic_disruption` and `HighWater` become "Traffic disruption" and "High water". */
export function words(name: string): string {
  const spaced = name.replace(/_/g, " ").replace(/(?<=\p{Ll})\p{Lu}/gu, (letter) => ` ${letter.toLowerCase()}`);
  return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

/** Never 0% or 100% for what is only nearly so. */
export function percent(share: number): string {
  if (share > 0.99 && share < 1) return ">99%";
  if (share > 0 && share < 0.01) return "<1%";
  return `${Math.round(share * 100)}%`;
}

const NUMBER = new Intl.NumberFormat("en-GB", { maximumFractionDigits: 1 });

export function number(value: number): string {
  return NUMBER.format(value);
}

/** "1 alarm", "2,000 alarms". */
export function count(amount: number, one: string, many = `${one}s`): string {
  return `${number(amount)} ${amount === 1 ? one : many}`;
}

/** Whether `label` is `ancestor` or one of its kinds. */
export function isKindOf(label: string, ancestor: string): boolean {
  const parent = deployment.value?.labels.find(({ name }) => name === label)?.parent;
  return label === ancestor || (parent != null && isKindOf(parent, ancestor));
}

/** The label tree below `root` in reading order, for a list to choose from. */
export function labelTree(root = "incident", depth = 0): { name: string; depth: number }[] {
  const children = deployment.value?.labels.filter(({ parent }) => parent === root) ?? [];
  return [{ name: root, depth }, ...children.flatMap(({ name }) => labelTree(name, depth + 1))];
}
