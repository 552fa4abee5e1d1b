// The watchdog: all reasons not to trust what the screen shows.

import { computed, effect, signal } from "@preact/signals";
import type { SourceHealth } from "../api/types";
import { link } from "../lib/router";
import { formatDuration, formatTime } from "../lib/time";
import { count } from "../lib/words";
import { overviewIsDown, overviewRenewedAt, streamIsDown } from "../live/follow";
import { now, overview } from "../live/store";
import { identity } from "./session";

/** One failed attempt to connect again is not worth a fright. */
const GRACE_MS = 3000;
/** The overview is renewed several times a second, unless the core hangs. */
const STALL_MS = 60_000;
const SESSION_NOTICE_MS = 15 * 60_000;
const NAMED_SOURCES = 3;

export interface Warning {
  title: string;
  detail: string;
  tone: "danger" | "warn";
  href?: string;
}

/** Whether the screen has stopped following the service. */
export const isCutOff = signal(false);
const isDown = computed(() => streamIsDown.value || overviewIsDown.value);
/** The service's time when it did. */
let cutOffAt: number | null = null;

effect(() => {
  isCutOff.value = false;
  if (!isDown.value) return;
  cutOffAt = now.peek();
  const timer = setTimeout(() => {
    isCutOff.value = true;
  }, GRACE_MS);
  return () => clearTimeout(timer);
});

export const faultySources = computed(() => overview.value?.sources.filter(({ fault }) => fault) ?? []);

function describe({ name, fault, cause, age_s }: SourceHealth): string {
  if (cause) return `${name} is ${fault}: ${cause}`;
  const state = fault === "stale" ? "sends only old data" : `is ${fault}`;
  return `${name} ${state}${age_s ? ` (newest record ${formatDuration(Math.max(age_s, 60) * 1000)} old)` : ""}`;
}

function* current(): Generator<Warning> {
  if (isCutOff.value) {
    const since = cutOffAt === null ? "" : ` since ${formatTime(cutOffAt)}`;
    const detail = `Nothing here has been updated${since}, and new alarms will not show. Trying to connect again.`;
    yield { tone: "danger", title: "No connection to the service", detail };
    return;
  }
  if (!overview.value) return;
  const { storage_fault, reload_fault, ready, shedding, taken_at } = overview.value;
  if (storage_fault) {
    const detail = `Reports and decisions are being refused: ${storage_fault}.`;
    yield { tone: "danger", title: "The service cannot store anything", detail };
  } else if (!isDown.value && performance.now() - overviewRenewedAt.value > STALL_MS) {
    const detail = "It answers, but has done no work for over a minute. New alarms may not show.";
    yield { tone: "danger", title: "The service has stalled", detail };
  } else if (!ready) {
    yield { tone: "warn", title: "The service is starting", detail: "Its agents are still reading their history." };
  }
  const faulty = faultySources.value;
  if (faulty.length > 0) {
    const more = faulty.length > NAMED_SOURCES ? `; and ${faulty.length - NAMED_SOURCES} more` : "";
    const detail = `${faulty.slice(0, NAMED_SOURCES).map(describe).join("; ")}${more}. Incidents may be missed.`;
    yield {
      tone: "warn",
      title: `${count(faulty.length, "feed is", "feeds are")} ${faulty.every(({ cause }) => cause) ? "failing" : "stale"}`,
      detail,
      href: link("sources"),
    };
  }
  if (shedding) {
    const detail =
      "The least likely tables are being shed. Strong incidents are still announced; weak ones may be missed.";
    yield { tone: "warn", title: "The service is overloaded", detail, href: link("sources") };
  }
  if (reload_fault) {
    const detail = "The settings from before are still running.";
    yield { tone: "warn", title: "The last reload was refused", detail, href: link("sources") };
  }
  // Sessions go by the machine's clock.
  const left = Date.parse(identity.value?.expires_at ?? "") - Date.parse(taken_at ?? "");
  if (left < SESSION_NOTICE_MS) {
    const detail = "Log out and in again now, so that this screen does not go dark.";
    yield { tone: "warn", title: `Your session ends within ${Math.max(1, Math.ceil(left / 60_000))} min`, detail };
  }
}

export const warnings = computed(() => [...current()]);
