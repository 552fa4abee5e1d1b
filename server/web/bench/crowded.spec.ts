// How the map and the list do with very many incidents. It prints figures and asserts none: `npm run bench`.

import { cpus, loadavg } from "node:os";
import type { Locator, Page } from "@playwright/test";
import type { AlarmFeature } from "../src/api/types";
import { expect, report, screenshots, TOWN, test } from "../tests/harness";

const INCIDENTS = Number(process.env.INCIDENTS ?? 2000);
const COLUMNS = 50;
const LABELS = ["fire", "flood", "accident", "gathering", "congestion"];
const REPEATS = 5;

test.use({
  deployment: `default_rules = false\n${TOWN}[tables]\nmax_tables = ${2 * INCIDENTS}\n`,
  viewport: { width: 1920, height: 1080 },
});

function summary(times: readonly number[]) {
  const sorted = [...times].sort((a, b) => a - b).map(Math.round);
  return { "median ms": sorted[sorted.length >> 1], "worst ms": sorted.at(-1), of: sorted.length };
}

/** From a click, or from typing `text`, to the end of the next frame. It is timed in the page. */
function respond(target: Locator, text?: string): Promise<number> {
  return target.evaluate(async (element: HTMLInputElement, typed) => {
    const start = performance.now();
    if (typed === undefined) element.click();
    else Object.assign(element, { value: typed }).dispatchEvent(new Event("input", { bubbles: true }));
    // A link takes effect in a task of its own.
    if (element.matches("a")) await new Promise((done) => addEventListener("hashchange", done, { once: true }));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
  }, text);
}

/** The times between frames while `work` goes on. */
async function frames(page: Page, work: () => Promise<unknown>): Promise<number[]> {
  const recording = await page.evaluateHandle(() => {
    const state = { stamps: [] as number[], isOn: true };
    const note = () => state.isOn && state.stamps.push(performance.now()) && requestAnimationFrame(note);
    requestAnimationFrame(note);
    return state;
  });
  await work();
  const { stamps } = await recording.evaluate((state) => Object.assign(state, { isOn: false }));
  return stamps.slice(1).map((stamp, index) => stamp - (stamps[index] ?? stamp));
}

test(`${INCIDENTS} active incidents`, async ({ page, service, scene, open }) => {
  for (const minute of [10, 15]) {
    // About 5 km apart, so that each gets a table of its own.
    const reports = Array.from({ length: INCIDENTS }, (_, index) => {
      const [lon, lat] = [6 + 0.07 * (index % COLUMNS), 49 + 0.045 * Math.floor(index / COLUMNS)];
      return report(LABELS[(index * index + (index >> 3)) % LABELS.length] ?? "fire", lon, minute, lat);
    });
    for (const agent of ["north", "south"]) await scene.post(agent, reports);
  }
  await scene.tick(16);
  const active = async () => (await service.list("incidents?status=active&limit=5000")).length;
  await expect.poll(active, { timeout: 600_000, intervals: [3000] }).toBe(INCIDENTS);

  // The processor time of the page's own thread does not depend on other programs, nor on how pixels are drawn.
  const tools = await page.context().newCDPSession(page);
  await tools.send("Performance.enable", { timeDomain: "threadTicks" });
  const busyMs = async () => {
    const { metrics } = await tools.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? Number.NaN);
  };
  const figures: Record<string, object> = {};
  const measure = async (what: string, once: (turn: number) => Promise<number | number[]>, turns = REPEATS) => {
    const times: number[] = [];
    let busy = 0;
    for (let turn = 0; turn < turns; turn += 1) {
      await page.waitForTimeout(1500);
      const before = await busyMs();
      times.push(...[await once(turn)].flat());
      busy += (await busyMs()) - before;
    }
    figures[what] = { ...summary(times), "page's thread ms": Math.round(busy / times.length) };
  };
  const sinceLoad = async (selector: string) => {
    const isThere = (it: string) => document.querySelector(it) && performance.now();
    return Number(await (await page.waitForFunction(isThere, selector)).jsonValue());
  };

  await open();
  const [listed, drawn]: [number[], number[]] = [[], []];
  for (let turn = 0; turn < REPEATS; turn += 1) {
    await page.reload({ waitUntil: "commit" });
    listed.push(await sinceLoad(".alarm-entry"));
    drawn.push(await sinceLoad("[data-drawn]"));
  }
  figures["Load, until the list shows"] = summary(listed);
  figures["Load, until the map is drawn"] = summary(drawn);
  await screenshots(page, "crowded");

  const map = await page.locator(".map").boundingBox();
  const drag = async () => {
    await page.mouse.move((map?.x ?? 0) + 500, 500);
    await page.mouse.down();
    await page.mouse.move((map?.x ?? 0) + 700, 400, { steps: 20 });
    await page.mouse.up();
  };
  await measure("A frame while dragging the map, with all in view", () => frames(page, drag), 1);

  await measure("Search", (turn) => respond(page.locator("input[type=search]"), turn % 2 ? "" : "flood"));
  await page.locator("input[type=search]").fill("");
  await measure("Change the list", (turn) => respond(page.locator(".board .segmented button").nth(turn % 2)));
  await measure("Acknowledge, until the count changes", () =>
    page
      .locator(".alarm-entry button")
      .first()
      .evaluate(async (button: HTMLElement) => {
        const [start, title] = [performance.now(), document.title];
        button.click();
        while (document.title === title) await new Promise(requestAnimationFrame);
        return performance.now() - start;
      }),
  );
  await measure("Open an alarm", (turn) => respond(page.locator(".alarm-entry a").nth(turn)));

  const others = (await service.list<AlarmFeature>("alarms?limit=200")).filter((it) => !it.properties.assigned_to);
  const burst = async () => {
    for (const { id } of others) await service.call("POST", `alarms/${id}/assign`, { to: "crew" });
    await page.waitForTimeout(500);
  };
  await measure(`A frame while ${others.length} alarms change`, () => frames(page, burst), 1);

  await tools.send("HeapProfiler.collectGarbage");
  const { usedSize } = await tools.send("Runtime.getHeapUsage");
  console.table(figures);
  console.log(`Heap ${Math.round(usedSize / 1e6)} MB; ${cpus().length} × ${cpus()[0]?.model}; load ${loadavg()[0]}`);
});
