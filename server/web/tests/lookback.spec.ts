import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { toCsv } from "../src/lookback/csv";
import { at, expect, expectAccessible, screenshots, TOWN, test } from "./harness";

const HOSTILE = '=HYPERLINK("x","<b>y</b>")';
const RULES = `
context Burning per zone
rule Ignites { match Incident f per zone where f.label is fire start Burning }
rule Blaze {
  match Incident f
  where f.label is fire
  emit Situation(title: ${JSON.stringify(HOSTILE)}, area: f.area) key f.id
}`;

function zone(name: string, west: number) {
  const ring = [0, 0.1, 0.1, 0, 0].map((east, index) => [west + east, index === 2 || index === 3 ? 50.03 : 49.98]);
  return { type: "Feature", properties: { name }, geometry: { type: "Polygon", coordinates: [ring] } };
}

test.use({
  deployment: `simulated = true\nrules = ["town.rules"]\nzones = ["zones.geojson"]\n${TOWN}`,
  files: {
    "town.rules": RULES,
    "zones.geojson": JSON.stringify({
      type: "FeatureCollection",
      features: [zone("Docks", -8.04), zone("Hill", -7.94)],
    }),
  },
});

// A fire in the Docks is announced by 13:16 and acknowledged at 13:20. A flood on the Hill follows by 13:31.
test.beforeEach(async ({ scene, service }) => {
  const fire = await scene.alarm("fire", -8, 10);
  await scene.tick(20);
  await expect
    .poll(async () => Date.parse((await service.call<{ time: string }>("GET", "overview")).time))
    .toBe(Date.parse(at(20)));
  await service.call("POST", `alarms/${fire.id}/acknowledge`, {}, service.token("expert", "night"));
  await scene.alarm("flood", -7.9, 25);
});

const PERIOD = `from=${at(0)}&to=${at(31)}`;

test("an earlier moment shows what was known then, and keys step from change to change", async ({ page, open }) => {
  await open(`#/lookback?${PERIOD}&at=${at(18)}`, { role: "viewer" });
  const [known, banner] = [
    page.getByRole("region", { name: "Known then" }),
    page.getByRole("region", { name: "The past", exact: true }),
  ];
  await expect(banner).toContainText("13:18 CET");
  await expect(known).toContainText("Not acknowledged");
  await expect(known).toContainText("Burning (Docks)");
  await expect(known).not.toContainText("Flood");

  await expect(page.getByRole("button", { name: "Next change" })).toBeEnabled();
  await page.keyboard.press("j");
  await expect(known).toContainText("Acknowledged by night");
  await expect(page).toHaveURL(new RegExp(`at=${encodeURIComponent(at(20))}`));
  await page.keyboard.press("p");
  await expect(banner).toContainText("13:31 CET");
  await expect(known).toContainText("Flood");
  await expectAccessible(page);
  await screenshots(page, "lookback");

  await page.getByRole("slider").press("Home");
  await expect(known).toContainText("Nothing was known");
  await page.getByRole("link", { name: "Rules at this moment" }).click();
  await expect(page.getByRole("button", { name: "Burning: Does not hold" })).toBeVisible();
  await page.getByRole("link", { name: "Back to the present" }).click();
  await expect(page.getByRole("button", { name: "Burning: Holds for Docks" })).toBeVisible();
});

test("a period is counted, exported and reported", async ({ page, open, service }) => {
  await service.call("POST", "notices", {
    kind: "mute",
    title: "Siren test",
    label: "gathering",
    start: at(0),
    end: at(90),
  });
  await open("#/lookback/figures");
  await page.getByRole("button", { name: /^Period/ }).click();
  await page.getByLabel("From").fill("2025-03-01T14:00");
  await page.getByRole("button", { name: "Show", exact: true }).click();
  await expect(page.getByRole("alert")).toContainText("must end after it starts");
  await page.getByRole("button", { name: "This shift" }).click();
  await expect(page.getByRole("button", { name: /^Period/ })).toContainText("1 Mar, 06:00 to 13:31 CET");

  const rows = (name: string) => page.getByRole("region", { name }).locator("tbody tr");
  await expect(rows("By label")).toHaveText([/^Fire1.*\d min.*\d min\s*$/, /^Flood1.*None acknowledged/]);
  await expect(rows("By area")).toHaveText([/^Docks1/, /^Hill1/]);
  await expect(rows("By context")).toHaveText([/^Burning1/, /^High water1/]);
  await screenshots(page, "figures");

  await page.getByRole("button", { name: "Export" }).click();
  const download = async (name: string) => {
    const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name }).click()]);
    return readFile(await file.path(), "utf8");
  };
  const csv = await download("situations as CSV");
  expect(csv).toContain(`,"'=HYPERLINK(""x"",""<b>y</b>"")",Blaze,`);
  expect(csv).toMatch(/,Docks,-8,50,true\r\n/);
  const { exercise, features } = JSON.parse(await download("incidents as GeoJSON"));
  expect([exercise, features.length, features[0].properties.label]).toEqual([true, 2, "flood"]);
  await expectAccessible(page);

  await page.getByRole("button", { name: "Report", exact: true }).click();
  const report = page.getByRole("article", { name: "Situation report" });
  await expect(rows("Open alarms").filter({ hasText: "Acknowledged by night" })).toHaveCount(1);
  await expect(rows("Notices and mutes")).toHaveText([/MuteSiren test.*In force until 1 Mar, 14:30 CET/]);
  await expect(rows("Changes in the period").filter({ hasText: "13:20 CET" }).first()).toContainText("night");
  await expect(report).toContainText(HOSTILE);
  await screenshots(page, "report");
  if (process.env.SCREENSHOTS) {
    await page.emulateMedia({ colorScheme: "dark" });
    await page.pdf({ path: join(process.env.SCREENSHOTS, "report.pdf"), format: "A4" });
  }
  await page.emulateMedia({ media: "print", colorScheme: "dark" });
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
  await expect(report).toHaveCSS("color-scheme", "light");
  await expect(page.getByRole("button")).toHaveCount(0);
  await expect(report.getByText("SIMULATED")).toBeVisible();
  await page.emulateMedia({ media: "screen" });

  const cells = ["+1", "-1", "@a", "\tb", "\rc", " =d", "a;=b", -1.5, null];
  const lines = toCsv(cells, { cell: (it) => it }).split("\r\n");
  expect(lines).toEqual(["cell", "'+1", "'-1", "'@a", `"'\tb"`, `"'\rc"`, "' =d", `"a;'=b"`, "-1.5", "", ""]);
});
