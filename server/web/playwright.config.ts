import { defineConfig } from "@playwright/test";
import { launchOptions } from "./tests/harness/browser";

export default defineConfig({
  projects: [
    { name: "tests", testDir: "tests" },
    { name: "bench", testDir: "bench", timeout: 900_000 },
  ],
  workers: 1,
  // Only a failing test waits this long, so it can be generous to a loaded machine.
  timeout: 180_000,
  expect: { timeout: 45_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  use: {
    launchOptions: launchOptions({ webGl: true }),
    actionTimeout: 45_000,
    viewport: { width: 1440, height: 900 },
    // Not the deployment's, so that a time in the browser's zone shows up as wrong.
    timezoneId: "Pacific/Auckland",
    contextOptions: { reducedMotion: "reduce" },
    screenshot: "only-on-failure",
  },
});
