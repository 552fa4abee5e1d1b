import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, expectAccessible, screenshots, test } from "./harness";
import { report } from "./harness/scene";

const CUT_OFF = /ERR_CONNECTION|ERR_INCOMPLETE|ERR_EMPTY/;

test("a lost connection is said loudly, and nothing is missed over a restart", async ({
  page,
  service,
  scene,
  open,
  allowErrors,
}) => {
  allowErrors(CUT_OFF);
  await scene.alarm("fire", 8, 10);
  await open();
  await expect(page.locator("[data-drawn]")).toBeVisible();
  await service.kill();
  const banner = page.getByRole("alert").filter({ hasText: "No connection to the service" });
  await expect(banner).toBeVisible();
  await expect(page).toHaveTitle(/^NO CONNECTION/);
  await expectAccessible(page);
  await screenshots(page, "cut-off");

  // The flood is announced while the page cannot be listening.
  await page.route("**/api/v1/stream?*", (route) => route.abort("connectionrefused"));
  await service.start();
  await scene.alarm("flood", 8.1, 20);
  await expect(banner).toBeVisible();
  await page.unrouteAll();
  await expect(page.getByRole("region", { name: "Needs attention" })).toContainText("Flood");
  await expect(banner).toBeHidden();
  await expect(page).toHaveTitle(/^\(2\)/);
});

test("after a restore, what the service no longer knows leaves the screen", async ({
  page,
  service,
  scene,
  open,
  allowErrors,
}) => {
  allowErrors(CUT_OFF);
  await open();
  await scene.alarm("fire", 8, 10);
  service.run(["backup", "--out", "backup"]);
  await scene.alarm("flood", 8.1, 20);
  const waiting = page.getByRole("region", { name: "Needs attention" }).getByRole("link");
  await expect(waiting).toHaveCount(2);
  await expect(page.locator("[data-drawn]")).toBeVisible();

  await service.kill();
  rmSync(join(service.folder, "data"), { recursive: true });
  renameSync(join(service.folder, "backup"), join(service.folder, "data"));
  await service.start();
  await expect(waiting).toHaveText(["Fire"]);
});

test.describe(() => {
  test.use({ deployment: `simulated = true\n[service]\nexpect = ["buses"]\nabsence = "1s"\n` });

  test("a feed that is missing is named, and so is a simulation", async ({ page, open }) => {
    await open();
    await expect(page.getByRole("alert")).toHaveText("1 feed is stale.");
    await expect(page.getByText("buses is disconnected. Incidents may be missed.")).toBeVisible();
    await expect(page.getByText("SIMULATED")).toBeVisible();
    await screenshots(page, "stale-feed");
  });
});

test.describe(() => {
  test.use({ deployment: `[service]\nclock = "data"\n[tables]\nmax_tables = 1\n` });

  test("shedding is said, and leads to what was shed", async ({ page, scene, open }) => {
    await open();
    await scene.post("north", [report("fire", 8, 10), report("fire", 9, 10), report("fire", 10, 10)]);
    await expect(page.getByRole("alert")).toHaveText("The service is overloaded.");
    await screenshots(page, "overloaded");
    await page.getByRole("link", { name: "See the sources" }).click();
    await expect(page.getByText("Some work was shed")).toBeVisible();
  });
});
