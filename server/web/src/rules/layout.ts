// Lays the graph out. Contexts are boxes, one below the other and one inside the other, and a rule is a row in each
// box in which it runs. A transition leads from that row to the head of another box: on the right if it starts or
// raises it, and on the left if it ends or lowers it. All that lead to one head share a lane, so no label is needed
// and none can collide.

import { type Context, EFFECTS, type Effect, type Outline, type Rule } from "./types";

export const HEAD = 50;
export const ROW = 28;
const WIDTH = 360;
const INSET = 12;
const GAP = 12;
const LANE = 13;
const MARGIN = 16;
const BEND = 7;

/** The box of the rules that need no context. No context can have this name. */
export const ALWAYS = "*";

export interface Box {
  name: string;
  context: Context | undefined;
  x: number;
  y: number;
  width: number;
  height: number;
  /** How many rules run in it or in those inside it. */
  size: number;
  rows: { rule: Rule; y: number }[];
}

export interface Edge {
  rule: Rule;
  effect: Effect;
  /** The box in which the rule runs. */
  from: string;
  to: string;
  path: string;
}

export function rulesIn({ rules }: Outline, name: string): Rule[] {
  return rules.filter(({ within }) => (name === ALWAYS ? within.length === 0 : within.includes(name)));
}

export function childrenOf({ contexts }: Outline, name: string | null): Context[] {
  return contexts.filter(({ parent }) => parent === name);
}

function stack(outline: Outline, folded: ReadonlySet<string>) {
  const boxes: Box[] = [];
  /** The box that stands for each name: its own, or the folded one that hides it. */
  const shownAs = new Map<string, Box>();
  const family = (name: string): string[] => [name, ...childrenOf(outline, name).flatMap((it) => family(it.name))];
  let y = 2;
  const place = (name: string, context: Context | undefined, x: number) => {
    const size = new Set(family(name).flatMap((member) => rulesIn(outline, member))).size;
    const box: Box = { name, context, x, y, width: WIDTH - 2 * x, height: 0, size, rows: [] };
    boxes.push(box);
    for (const member of family(name)) shownAs.set(member, box);
    y += HEAD;
    if (!folded.has(name)) {
      box.rows = rulesIn(outline, name).map((rule, index) => ({ rule, y: y + index * ROW }));
      y += box.rows.length * ROW + (box.rows.length > 0 ? GAP / 2 : 0);
      for (const child of childrenOf(outline, name)) place(child.name, child, Math.min(x + INSET, WIDTH / 4));
    }
    box.height = y - box.y;
    y += GAP;
  };
  if (rulesIn(outline, ALWAYS).length > 0) place(ALWAYS, undefined, 0);
  for (const context of childrenOf(outline, null)) place(context.name, context, 0);
  return { boxes, shownAs, height: y };
}

function route(fromX: number, fromY: number, lane: number, toX: number, toY: number): string {
  const [out, down] = [Math.sign(lane - fromX) * BEND, Math.sign(toY - fromY) * BEND];
  const leave = `M${fromX} ${fromY}H${lane - out}q${out} 0 ${out} ${down}`;
  return `${leave}V${toY - down}q0 ${down} ${-out} ${down}H${toX}`;
}

export function layOut(outline: Outline, folded: ReadonlySet<string>) {
  const { boxes, shownAs, height } = stack(outline, folded);
  const lanes = { left: [] as Box[], right: [] as Box[] };
  const edges: Edge[] = [];
  const connect = (rule: Rule, effect: Effect, from: string, to: string) => {
    const [source, target] = [shownAs.get(from), shownAs.get(to)];
    const row = source?.rows.find((it) => it.rule === rule);
    // What goes on inside a folded box is folded away with it.
    if (!source || !target || (source === target && !row)) return;
    const isRight = effect === "starts" || effect === "raises";
    const taken = isRight ? lanes.right : lanes.left;
    if (!taken.includes(target)) taken.push(target);
    const reach = MARGIN + (taken.indexOf(target) + 1) * LANE;
    const side = (box: Box) => (isRight ? box.x + box.width : box.x);
    const fromY = row ? row.y + ROW / 2 : source.y + HEAD - 13;
    const path = route(side(source), fromY, isRight ? WIDTH + reach : -reach, side(target), target.y + 18);
    edges.push({ rule, effect, from, to, path });
  };
  for (const rule of outline.rules) {
    for (const from of rule.within.length > 0 ? rule.within : [ALWAYS]) {
      for (const effect of EFFECTS) for (const to of rule[effect]) connect(rule, effect, from, to);
    }
  }
  const room = (taken: readonly Box[]) => (taken.length > 0 ? MARGIN + taken.length * LANE + 4 : 2);
  return { boxes, edges, left: -room(lanes.left), width: room(lanes.left) + WIDTH + room(lanes.right), height };
}
