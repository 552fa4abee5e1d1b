import type { Incident } from "../api/types";
import { isKindOf, labelTree, percent, words } from "../lib/words";
import { Badge } from "../ui";

/** A smaller share would have no bar to show. */
const LEAST_SHOWN = 0.02;

/** The label tree, with each branch as likely as its leaves together. */
export function Labels({ incident: { label, label_shares, decisions = [] } }: { incident: Incident }) {
  const shareOf = (name: string) => label_shares.reduce((sum, [leaf, it]) => sum + (isKindOf(leaf, name) ? it : 0), 0);
  const rows = labelTree()
    .slice(1)
    .map((node) => ({ ...node, share: Math.min(1, shareOf(node.name)) }))
    .filter(({ name, share }) => share >= LEAST_SHOWN || isKindOf(label, name));
  const relabelled = decisions.filter(({ decision }) => decision.decision === "relabel").at(-1);
  if (label_shares.length === 0) return <p class="muted">The evidence says nothing of its kind.</p>;
  return (
    <>
      <p class="small muted">
        How likely each kind is, if the incident is real.
        {relabelled && ` The label was set by ${relabelled.by}, and no longer follows these.`}
      </p>
      <ul class="bare-list why-labels">
        {rows.map(({ name, depth, share }) => (
          <li key={name} class={isKindOf(label, name) ? "chosen" : ""}>
            <span style={{ paddingLeft: `${(depth - 1) * 0.875}rem` }}>
              {words(name)} {name === label && <Badge tone="accent">Its label</Badge>}
            </span>
            <span class="why-bar" style={{ "--share": `${share * 100}%` }} />
            <span class="why-share">{percent(share)}</span>
          </li>
        ))}
      </ul>
    </>
  );
}
