// The views, in the order of the navigation.

import type { ComponentType } from "preact";
import { AccessView, SourcesView } from "../admin";
import type { Role } from "../api/types";
import { EscalationsView } from "../escalations";
import type { Page } from "../lib/router";
import { calling, escalations } from "../live/store";
import { LookbackView } from "../lookback";
import { RulesView } from "../rules";
import { SituationView } from "../situation";
import type { IconName, Tone } from "../ui";
import { faultySources } from "./warnings";

export interface View {
  title: string;
  icon: IconName;
  /** The first is where the navigation leads. */
  pages: readonly [Page, ...Page[]];
  role: Role;
  /** It gets the id in the address, and has the page's one `h1`. */
  component: ComponentType<{ id?: string }>;
  count?: { of: () => number; meaning: string; tone: Tone };
}

export const VIEWS: readonly View[] = [
  {
    title: "Map",
    icon: "map",
    pages: ["", "alarms", "incidents", "situations", "tables", "notices", "zones"],
    role: "viewer",
    component: SituationView,
    count: { of: () => calling.value.length, meaning: "to acknowledge", tone: "danger" },
  },
  {
    title: "Escalations",
    icon: "question",
    pages: ["escalations"],
    role: "viewer",
    component: EscalationsView,
    count: { of: () => escalations.current.value.length, meaning: "waiting", tone: "violet" },
  },
  { title: "Look back", icon: "history", pages: ["lookback"], role: "viewer", component: LookbackView },
  { title: "Rules", icon: "rules", pages: ["rules"], role: "viewer", component: RulesView },
  {
    title: "Sources",
    icon: "pulse",
    pages: ["sources"],
    role: "viewer",
    component: SourcesView,
    count: { of: () => faultySources.value.length, meaning: "at fault", tone: "warn" },
  },
  { title: "Access", icon: "key", pages: ["access"], role: "admin", component: AccessView },
];
