import { useState } from "preact/hooks";
import { count } from "../lib/words";
import { ALWAYS, type Box, HEAD, layOut, ROW } from "./layout";
import type { Standing } from "./standing";
import { EFFECTS, type Outline, type Rule } from "./types";

export interface OutlineProps {
  outline: Outline;
  standing: Standing;
  selected: string | undefined;
  href: (name: string) => string;
}

interface GraphProps extends OutlineProps {
  folded: ReadonlySet<string>;
  onFold: (name: string) => void;
}

/** About the width of a letter in the graph's small type. SVG does not shorten text by itself. */
const LETTER = 6.4;

function shorten(text: string, width: number): string {
  const most = Math.floor(width / LETTER);
  return text.length > most ? `${text.slice(0, Math.max(0, most - 1))}…` : text;
}

/** Such as "starts HighWater". */
export function effectsOf(rule: Rule): string {
  const effects = EFFECTS.flatMap((effect) => rule[effect].map((context) => `${effect} ${context}`));
  return [...effects, ...(rule.emits ? [`emits ${rule.emits}`] : [])].join(", ");
}

export function Graph(props: GraphProps) {
  const { outline, standing, selected, href, folded } = props;
  const [pointed, setPointed] = useState<string>();
  const { boxes, edges, left, width, height } = layOut(outline, folded);
  const marked = pointed ?? selected;
  // The marked ones are drawn last, since they share their lanes.
  edges.sort((a, b) => Number(a.rule.name === marked) - Number(b.rule.name === marked));
  return (
    <svg class="graph" viewBox={`${left} 0 ${width} ${height}`} style={{ maxWidth: `${width / 14}rem` }}>
      <title>Contexts, their rules and their transitions</title>
      <marker id="graph-start" viewBox="0 0 10 10" refX="10" refY="5" {...MARKER}>
        <path d="M0 0 10 5 0 10z" />
      </marker>
      <marker id="graph-end" viewBox="0 0 10 10" refX="10" refY="5" {...MARKER}>
        <path d="M2 1h8v8H2z" />
      </marker>
      {boxes.map((box) => (
        <ContextBox key={box.name} {...props} box={box} onPoint={setPointed} />
      ))}
      {edges.map(({ rule, effect, from, to, path }) => {
        const isArmed = from === ALWAYS || standing.holds(from);
        return (
          // The keyboard reaches a transition by its rule's row.
          <a
            key={`${rule.name} ${effect} ${from} ${to}`}
            href={href(rule.name)}
            tabindex={-1}
            class={`edge ${effect} ${isArmed ? "armed" : ""} ${rule.name === marked ? "marked" : ""}`}
            aria-label={`Transition: ${rule.name} ${effect} ${to}`}
          >
            <title>{`${rule.name} ${effect} ${to}`}</title>
            <path class="edge-reach" d={path} />
            <path class="edge-line" d={path} />
          </a>
        );
      })}
    </svg>
  );
}

const MARKER = { markerWidth: 10, markerHeight: 10, markerUnits: "userSpaceOnUse", orient: "auto" };

interface BoxProps extends GraphProps {
  box: Box;
  onPoint: (rule: string | undefined) => void;
}

function ContextBox({ box, standing, selected, href, folded, onFold, onPoint }: BoxProps) {
  const { name, context, x, y, width, height, size, rows } = box;
  const [isFolded, holds] = [folded.has(name), standing.holds(name)];
  const title = context ? name : "Always";
  const state = context ? standing.describe(context) : "These rules need no context";
  const kind = [context?.is_state && "state", context?.per.length && `per ${context.per.join(", ")}`];
  const note = isFolded ? count(size, "rule") : kind.filter(Boolean).join(" ");
  return (
    <g class={`box ${holds ? "holds" : ""} ${context ? "" : "always"}`}>
      <rect class="box-frame" x={x} y={y} width={width} height={height} rx={context?.is_state ? 22 : 9} />
      {/* biome-ignore lint/a11y/useSemanticElements: SVG has no button */}
      <g
        class="box-head"
        role="button"
        tabindex={0}
        aria-label={`${title}: ${state}`}
        aria-expanded={!isFolded}
        onClick={() => onFold(name)}
        onKeyDown={(event) => {
          if (!["Enter", " ", isFolded ? "ArrowRight" : "ArrowLeft"].includes(event.key)) return;
          event.preventDefault();
          onFold(name);
        }}
      >
        <title>{`${title}: ${state}`}</title>
        <rect x={x + 4} y={y + 4} width={width - 8} height={HEAD - 8} rx={6} />
        <path class="fold" d={isFolded ? `M${x + 15} ${y + 14}l5 5-5 5` : `M${x + 12} ${y + 16}l5 5 5-5`} />
        <text class="box-name" x={x + 30} y={y + 23}>
          {shorten(title, (width - 50 - note.length * LETTER) * 0.75)}
        </text>
        <text class="graph-note" x={x + width - 14} y={y + 22} text-anchor="end">
          {note}
        </text>
        <text class="box-state" x={x + 30} y={y + 40}>
          {shorten(`${context ? (holds ? "● " : "○ ") : ""}${state}`, width - 44)}
        </text>
      </g>
      {rows.map(({ rule, y: top }) => {
        const found = standing.found(rule);
        const does = found > 0 ? `● ${found} active` : effectsOf(rule);
        return (
          <a
            key={rule.name}
            class={`graph-rule ${found > 0 ? "finds" : ""}`}
            href={href(rule.name)}
            aria-label={`${rule.name}: ${effectsOf(rule)}${found > 0 ? `; ${found} active` : ""}`}
            aria-current={rule.name === selected}
            onPointerEnter={() => onPoint(rule.name)}
            onPointerLeave={() => onPoint(undefined)}
            onFocus={() => onPoint(rule.name)}
            onBlur={() => onPoint(undefined)}
          >
            <title>{`${rule.name}: ${effectsOf(rule)}`}</title>
            <rect x={x + 6} y={top + 1} width={width - 12} height={ROW - 2} rx={6} />
            <text x={x + 30} y={top + 18.5}>
              {shorten(rule.name, (width - 120) * 0.85)}
            </text>
            <text class="graph-note" x={x + width - 14} y={top + 18.5} text-anchor="end">
              {shorten(does, Math.max(76, width - 52 - rule.name.length * LETTER * 1.15))}
            </text>
          </a>
        );
      })}
    </g>
  );
}
