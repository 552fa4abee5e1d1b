import "uplot/dist/uPlot.min.css";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import type { Schemas } from "../api/types";
import { theme, token } from "../lib/theme";
import { formatTime, millis, timeZone, zoneName } from "../lib/time";
import { reading } from "./wording";

type Point = Schemas["EvidencePoint"];

interface ChartProps {
  series: readonly Point[];
  interval: Schemas["Interval"];
  /** The times at its edges, which all of an incident's charts share. */
  span: readonly [first: number, last: number];
  /** The name of a token. */
  colour: string;
  /** What it shows, for those who cannot see it. */
  description: string;
}

const HEIGHT = 132;

/** Each value stands in the middle of its stretch. The line breaks where readings are missing. */
function columns(series: readonly Point[]): uPlot.AlignedData {
  const rows = series.flatMap(({ start, end, observed, expected }, index) => {
    const [from, to] = [millis(start), millis(end)];
    const before = millis(series[index - 1]?.end ?? start);
    const row = { at: (from + to) / 2, observed, expected };
    return from - before > 3 * (to - from) && to > from ? [{ at: from, observed: null, expected: null }, row] : [row];
  });
  rows.sort((a, b) => a.at - b.at);
  return [rows.map((it) => it.at), rows.map((it) => it.expected), rows.map((it) => it.observed)];
}

function shade({ ctx, bbox }: uPlot, from: number, to: number): void {
  const [left, right] = [Math.max(from, bbox.left), Math.min(to, bbox.left + bbox.width)];
  if (right <= left) return;
  ctx.save();
  ctx.fillStyle = token("surface-2");
  ctx.fillRect(left, bbox.top, right - left, bbox.height);
  ctx.fillStyle = token("line-strong");
  for (const edge of [from, to]) {
    if (edge >= left && edge <= right) ctx.fillRect(edge, bbox.top, devicePixelRatio, bbox.height);
  }
  ctx.restore();
}

function options({ interval, span, colour }: ChartProps, onPoint: (text: string) => void) {
  const [start, end] = [millis(interval.start), interval.end ? millis(interval.end) : null];
  const axis = { stroke: token("muted"), font: `12px ${token("font")}`, ticks: { show: false }, gap: 4 };
  const point = ({ cursor: { idx }, data }: uPlot) => {
    const [at, expected, seen] = data.map((column) => (idx == null ? null : column[idx]));
    const isThere = at != null && expected != null && seen != null;
    onPoint(isThere ? `${formatTime(at)}: ${reading(seen)}, expected ${reading(expected)}` : "");
  };
  return {
    ms: 1,
    tzDate: (at) => uPlot.tzDate(new Date(at), timeZone.value),
    padding: [8, 18, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false } },
    scales: {
      x: { range: [...span] },
      // From zero, so that a small difference looks small.
      y: { range: (_, least, most) => uPlot.rangeNum(Math.min(0, least), Math.max(0, most), 0.1, true) },
    },
    axes: [
      {
        ...axis,
        size: 22,
        space: 64,
        grid: { show: false },
        values: (_, at) => at.map((it) => formatTime(it, "bare")),
      },
      { ...axis, size: 48, space: 26, grid: { stroke: token("line"), width: 1 }, values: (_, all) => all.map(reading) },
    ],
    series: [
      {},
      { stroke: token("muted"), width: 1.5, dash: [5, 4], points: { size: 5, fill: token("surface") } },
      { stroke: token(colour), width: 2, points: { size: 6, fill: token(colour) } },
    ],
    hooks: {
      drawClear: [
        (plot) => shade(plot, plot.valToPos(start, "x", true), end ? plot.valToPos(end, "x", true) : Infinity),
      ],
      setCursor: [point],
    },
  } satisfies Partial<uPlot.Options>;
}

/** What a source saw against what it expected, with the incident's interval shaded. */
export function Chart(props: ChartProps) {
  const { series, interval, colour, description } = props;
  const holder = useRef<HTMLDivElement>(null);
  const [pointed, setPointed] = useState("");
  useLayoutEffect(() => {
    const element = holder.current;
    if (!element) return;
    const size = () => ({ width: element.clientWidth, height: HEIGHT });
    const plot = new uPlot({ ...size(), ...options(props, setPointed) }, columns(series), element);
    const observer = new ResizeObserver(() => element.clientWidth !== plot.width && plot.setSize(size()));
    observer.observe(element);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  }, [series, interval.start, interval.end, colour, theme.value, timeZone.value]);
  return (
    <figure class="chart" style={{ "--colour": `var(--${colour})` }}>
      <div ref={holder} class="chart-plot" style={{ height: `${HEIGHT}px` }} role="img" aria-label={description} />
      <figcaption class="row spread small muted">
        <span class="row">
          <span class="chart-key seen">Seen</span>
          <span class="chart-key expected">Expected</span>
          <span class="chart-key during">Incident</span>
        </span>
        <span>{pointed || `Times in ${zoneName(interval.start)}`}</span>
      </figcaption>
    </figure>
  );
}
