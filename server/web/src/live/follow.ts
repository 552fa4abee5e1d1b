// Keeps the store up to date: reads the lists, follows the event stream from where they end, and polls the overview.

import { batch, signal } from "@preact/signals";
import { api, apiUrl, listAll } from "../api/client";
import type { AlarmFeature } from "../api/types";
import { KEEP_OVER } from "./collection";
import { EMPTY_PICTURE, loadPicture, type Picture } from "./picture";
import * as store from "./store";

/** Three of the stream's heartbeats. */
const SILENCE_MS = 15_000;
const RETRY_MS = 2000;
/** Events are drawn together after this long: too short to notice, and long enough to gather a round's burst. */
const BATCH_MS = 200;
const OVERVIEW_MS = 1000;
/** A reload may change the deployment, and sources find new places, but no event says so. */
const SURROUNDINGS_MS = 60_000;

export const streamIsDown = signal(false);
export const overviewIsDown = signal(false);
/** When, by `performance.now()`, the overview was last a new one. */
export const overviewRenewedAt = signal(0);
/** The latest revision of an alarm that is to wake somebody. */
export const lastPage = signal<AlarmFeature | null>(null);

/** Follows the service until the returned function is called. */
export function follow(): () => void {
  const control = new AbortController();
  const stop = control.signal;
  let position: number | null = null;

  void repeat(stop, async () => {
    try {
      position ??= await readLists(stop);
      position = await readStream(position, stop);
      if (position === null) return 0;
    } catch {
      // The banner says it, and the next turn tries again.
    }
    if (!stop.aborted) streamIsDown.value = true;
    return RETRY_MS;
  });
  void repeat(stop, () => readOverview(stop));
  void repeat(stop, () => readSurroundings(stop));
  return () => control.abort();
}

/** Drops all that was read, as after a logout. */
export function forget(): void {
  batch(() => {
    show(EMPTY_PICTURE);
    store.loaded.value = streamIsDown.value = overviewIsDown.value = false;
    store.overview.value = store.coverage.value = store.outline.value = store.deployment.value = null;
  });
}

/** `turn` returns how long to wait before the next. */
async function repeat(stop: AbortSignal, turn: () => Promise<number>): Promise<void> {
  while (!stop.aborted) {
    const pause = await turn().catch(() => RETRY_MS);
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

function show(picture: Picture): void {
  store.alarms.replace(picture.alarms);
  store.incidents.replace(picture.incidents);
  store.situations.replace(picture.situations);
  store.escalations.replace(picture.escalations);
  store.contexts.replace(picture.contexts);
  store.notices.replace(picture.notices);
}

async function readLists(stop: AbortSignal): Promise<number> {
  const [picture, over] = await Promise.all([
    loadPicture(),
    listAll("alarms", { query: { status: "cleared,closed,withdrawn" }, most: KEEP_OVER }),
  ]);
  stop.throwIfAborted();
  batch(() => {
    show({ ...picture, alarms: [...over.items.reverse(), ...picture.alarms] });
    store.loaded.value = true;
  });
  return Math.min(picture.stream, over.stream);
}

/** Returns when the stream ends: with the number to go on from, or with null if the lists must be read again. */
function readStream(after: number, stop: AbortSignal): Promise<number | null> {
  const kinds = Object.entries(store.collections);
  const query = { after, heartbeat: true, kind: kinds.map(([kind]) => kind).join() };
  const source = new EventSource(apiUrl("stream", undefined, query));
  let position = after;
  let watchdog: number | undefined;
  let drawing: number | undefined;

  const draw = () => {
    clearTimeout(drawing);
    drawing = undefined;
    batch(() => {
      for (const [, collection] of kinds) collection.flush();
    });
  };

  return new Promise((resolve) => {
    const end = (next: number | null) => {
      source.close();
      clearTimeout(watchdog);
      stop.removeEventListener("abort", broken);
      draw();
      resolve(next);
    };
    const broken = () => end(position);
    // A cable that is pulled ends no connection, so silence must.
    const expectMore = () => {
      clearTimeout(watchdog);
      watchdog = window.setTimeout(broken, SILENCE_MS);
    };
    const heard = (event: MessageEvent<string>) => {
      position = Number(event.lastEventId);
      expectMore();
    };

    expectMore();
    stop.addEventListener("abort", broken);
    source.addEventListener("error", broken);
    source.addEventListener("open", () => {
      streamIsDown.value = false;
    });
    source.addEventListener("gap", () => end(null));
    source.addEventListener("heartbeat", heard);
    for (const [kind, collection] of kinds) {
      source.addEventListener(kind, (event) => {
        heard(event);
        const item = JSON.parse(event.data);
        collection.stage(item);
        if (kind === "alarm" && item.page) lastPage.value = item;
        drawing ??= window.setTimeout(draw, BATCH_MS);
      });
    }
  });
}

async function readOverview(stop: AbortSignal): Promise<number> {
  try {
    const overview = await api.get("overview", { signal: AbortSignal.any([stop, AbortSignal.timeout(SILENCE_MS)]) });
    batch(() => {
      if (overview.taken_at !== store.overview.peek()?.taken_at) overviewRenewedAt.value = performance.now();
      store.overview.value = overview;
      overviewIsDown.value = false;
    });
    // It lists every open table, so a large one is asked for less often.
    return OVERVIEW_MS + 2 * overview.tables.length;
  } catch {
    if (!stop.aborted) overviewIsDown.value = true;
    return RETRY_MS;
  }
}

/** Reads the deployment, the sources' coverage and the rules' outline, as is needed after a reload. */
export async function readSurroundings(signal?: AbortSignal): Promise<number> {
  const renew = <T>(known: { value: T | null }, read: T) => {
    if (JSON.stringify(known.value) !== JSON.stringify(read)) known.value = read;
  };
  renew(store.deployment, await api.get("deployment", { signal }));
  renew(store.coverage, await api.get("coverage", { signal }));
  renew(store.outline, (await api.get("rules", { signal })).outline);
  const isComplete = store.overview.peek()?.ready && store.coverage.peek()?.features.length;
  return isComplete ? SURROUNDINGS_MS : SURROUNDINGS_MS / 10;
}
