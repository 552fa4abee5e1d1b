import { count } from "../lib/words";
import { Badge } from "../ui";
import { effectsOf, type OutlineProps } from "./Graph";
import { ALWAYS, childrenOf, rulesIn } from "./layout";
import type { Context } from "./types";

/** All that the graph shows, in words. */
export function OutlineList(props: OutlineProps) {
  return (
    <ul class="bare-list outline-list">
      <Entry {...props} />
      {childrenOf(props.outline, null).map((context) => (
        <Entry key={context.name} {...props} context={context} />
      ))}
    </ul>
  );
}

function Entry({ context, ...props }: OutlineProps & { context?: Context }) {
  const { outline, standing, selected, href } = props;
  const name = context?.name ?? ALWAYS;
  const holds = standing.holds(name);
  return (
    <li>
      <div class="row">
        <strong>{context ? <a href={href(name)}>{name}</a> : "Always"}</strong>
        {context?.is_state && <span class="muted small">state</span>}
        {context && (
          <Badge tone={holds ? "accent" : "neutral"} icon={holds ? "check" : "minus"}>
            {standing.describe(context)}
          </Badge>
        )}
      </div>
      <ul class="bare-list">
        {rulesIn(outline, name).map((rule) => (
          <li key={rule.name}>
            <a href={href(rule.name)} aria-current={rule.name === selected}>
              {rule.name}
            </a>{" "}
            <span class="muted small">{effectsOf(rule)}</span>{" "}
            {standing.found(rule) > 0 && <Badge tone="accent">{count(standing.found(rule), "active situation")}</Badge>}
          </li>
        ))}
        {childrenOf(outline, name).map((child) => (
          <Entry key={child.name} {...props} context={child} />
        ))}
      </ul>
    </li>
  );
}
