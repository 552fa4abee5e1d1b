import type { Severity } from "../api/types";

/** Strokes on a grid of 24. */
const ICONS = {
  alert: "M12 3 2 20h20L12 3zM12 10v4M12 17v.1",
  back: "M19 12H5M11 6l-6 6 6 6",
  bell: "M6 16v-5a6 6 0 0 1 12 0v5l2 2H4l2-2zM10 21h4",
  bellOff: "M6 16v-5c0-1 .2-2 .7-2.8M10 5.3A6 6 0 0 1 18 11v3M17 18H4l2-2M10 21h4M3 3l18 18",
  calendar: "M4 6h16v14H4zM4 10h16M8 3v4M16 3v4",
  check: "m4 12.5 5 5L20 6.5",
  chevronDown: "m6 9 6 6 6-6",
  chevronLeft: "m15 6-6 6 6 6",
  chevronRight: "m9 6 6 6-6 6",
  clock: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2",
  close: "M6 6l12 12M18 6 6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7 11l5 5 5-5M4 20h16",
  edit: "M4 20l1-4L16 5l3 3L8 19l-4 1zM14 7l3 3",
  filter: "M4 6h16M7 12h10M10 18h4",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  history: "M3.5 12a8.5 8.5 0 1 0 2.8-6.3L3.5 8.5M3.5 4v4.5H8M12 8v4l3 2",
  info: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 11v5M12 8v.1",
  key: "M8 11a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM11 12l9-8M16 8l3 3",
  layers: "m12 4 9 5-9 5-9-5 9-5zM3 14l9 5 9-5",
  link: "M10 14a4 4 0 0 0 6 0l3-3a4 4 0 0 0-6-6l-1 1M14 10a4 4 0 0 0-6 0l-3 3a4 4 0 0 0 6 6l1-1",
  map: "m3 6 6-2 6 2 6-2v14l-6 2-6-2-6 2V6zM9 4v14M15 6v14",
  megaphone: "M4 10v4h3l11 5V5L7 10H4zM8 15l1 5M21 10v4",
  minus: "M5 12h14",
  moon: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  pause: "M8 5v14M16 5v14",
  pin: "M12 21s7-6 7-11a7 7 0 0 0-14 0c0 5 7 11 7 11zM12 8a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  play: "M7 4v16l13-8L7 4z",
  plus: "M12 5v14M5 12h14",
  print: "M7 8V3h10v5M7 17H4V8h16v9h-3M7 13h10v8H7z",
  pulse: "M3 12h4l3-7 4 14 3-7h4",
  question: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM9.5 9.5a2.5 2.5 0 1 1 3.5 2.3c-.7.4-1 .9-1 1.7M12 17v.1",
  rules: "M3 4h7v6H3zM14 14h7v6h-7zM10 7h7.5v7M6.5 10v7H14",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5",
  sun: "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.5 1.5M17.5 17.5 19 19M5 19l1.5-1.5M17.5 6.5 19 5",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  user: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4 21c1-4 4-6 8-6s7 2 8 6",
};

export type IconName = keyof typeof ICONS;

/** Decoration: the words beside it, or its button's label, carry the meaning. */
export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

/** A shape for each severity, on the same grid, so that colour is never the only signal. The map draws them too. */
export const SEVERITY_SHAPES: Record<Severity, string> = {
  extreme: "M8 2h8l6 6v8l-6 6H8l-6-6V8z",
  severe: "M12 2l11 19H1z",
  moderate: "M12 1.5 22.5 12 12 22.5 1.5 12z",
  minor: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16z",
};

export function SeverityMark({ severity, hollow }: { severity: Severity; hollow?: boolean }) {
  return (
    <svg class={`icon severity-mark tone-${severity} ${hollow ? "hollow" : ""}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={SEVERITY_SHAPES[severity]} />
    </svg>
  );
}
