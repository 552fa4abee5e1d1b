// `test`, with a service of its own for each test. A test fails on a console error, on a request to another host, and
// on a serious axe finding in the page as the test leaves it.

import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import type { Role } from "../../src/api/types";
import { Scene, TOWN } from "./scene";
import { Service } from "./service";

export { launchOptions } from "./browser";
export { at, circle, report, TOWN, waitFor } from "./scene";
export { PASSWORD } from "./service";
export { expect };

interface Fixtures {
  /** The deployment file's text. Set it with `test.use`. */
  deployment: string;
  /** The files that it names. */
  files: Record<string, string | Uint8Array>;
  service: Service;
  scene: Scene;
  /** Logs in by a one-time link, and opens an address such as `#/rules`. By default as the expert `officer`. */
  open: (address?: string, as?: { role?: Role; name?: string }) => Promise<void>;
  /** Expects console errors that match. Chromium logs one for every refused request, such as `/409/`. */
  allowErrors: (pattern: RegExp) => void;
}

export const test = base.extend<Fixtures>({
  deployment: [TOWN, { option: true }],
  files: [{}, { option: true }],

  service: async ({ deployment, files }, use, info) => {
    const service = new Service();
    try {
      for (const [name, content] of Object.entries({ ...files, "deployment.toml": deployment })) {
        service.write(name, content);
      }
      await service.start();
      await use(service);
      if (info.status !== info.expectedStatus) await info.attach("service.log", { body: service.log.slice(-8000) });
    } finally {
      await service.remove();
    }
  },

  scene: ({ service }, use) => use(new Scene(service)),

  open: ({ page, service }, use) =>
    use(async (address = "#/", { role = "expert", name = role === "expert" ? "officer" : role } = {}) => {
      service.addUser(name, role);
      await page.goto(`${service.url}${service.run(["user", "link", "--name", name])}${address}`);
      await expect(page.getByRole("banner").getByText("Live", { exact: true })).toBeVisible();
    }),

  allowErrors: [
    async ({ page, context, service }, use, info) => {
      // Asking is the only way to learn that nobody is logged in.
      const allowed = [/401.*\/api\/v1\/session$/];
      const errors: string[] = [];
      const outside: string[] = [];
      context.on("console", (it) => it.type() === "error" && errors.push(`${it.text()} ${it.location().url}`));
      context.on("weberror", (it) => errors.push(it.error().stack ?? String(it.error())));
      const isOutside = (url: URL) => url.protocol.startsWith("http") && url.origin !== service.url;
      await context.route(isOutside, (route) => {
        outside.push(route.request().url());
        return route.abort();
      });

      await use((pattern) => void allowed.push(pattern));

      const unexpected = errors.filter((error) => !allowed.some((pattern) => pattern.test(error)));
      expect(unexpected, "console errors").toEqual([]);
      expect(outside, "requests to other hosts").toEqual([]);
      if (info.status === "passed" && page.url().startsWith(service.url)) await expectAccessible(page);
      await page.close();
    },
    { auto: true },
  ],
});

/** For a state that the test does not end in. */
export async function expectAccessible(page: Page): Promise<void> {
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const findings = serious.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`),
  );
  expect(findings, "serious axe findings").toEqual([]);
}

const SCREENS = { wall: { width: 1920, height: 1080 }, phone: { width: 390, height: 844 } };

/** If SCREENSHOTS names a folder, saves the page there at both sizes and in both themes. */
export async function screenshots(page: Page, name: string): Promise<void> {
  const [folder, before] = [process.env.SCREENSHOTS, page.viewportSize()];
  if (!folder) return;
  for (const [screen, size] of Object.entries(SCREENS)) {
    await page.setViewportSize(size);
    for (const colorScheme of ["dark", "light"] as const) {
      await page.emulateMedia({ colorScheme });
      // The map draws in its own time.
      await page.waitForTimeout(1500);
      await page.screenshot({ path: join(folder, `${name}-${screen}-${colorScheme}.png`) });
    }
  }
  if (before) await page.setViewportSize(before);
}
