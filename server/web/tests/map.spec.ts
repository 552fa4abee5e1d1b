import { circle, expect, screenshots, TOWN, test } from "./harness";

const places = (name: string, geometry: object) =>
  JSON.stringify({ type: "FeatureCollection", features: [{ type: "Feature", properties: { name }, geometry }] });
const SQUARE = {
  type: "Polygon",
  coordinates: [
    [
      [7.95, 49.97],
      [8.05, 49.97],
      [8.05, 50.03],
      [7.95, 50.03],
      [7.95, 49.97],
    ],
  ],
};

test.use({
  deployment: `zones = ["zones.geojson"]\nrules = ["zones.rules"]\n${TOWN}[alarms]\nsites = ["sites.geojson"]\n`,
  files: {
    "zones.geojson": places("Old Town", SQUARE),
    "sites.geojson": places("City Hospital", circle(8.005, 50, 50)),
    "zones.rules":
      "context Burning per zone\nrule Burns { match Incident i per zone where i.label is fire start Burning }",
  },
});

test("a click on the map opens what is there, under a link of its own", async ({ page, scene, open }) => {
  const { id } = await scene.alarm("fire", 8, 10);
  await open();
  const details = page.getByRole("region", { name: "Details" });
  // The map starts on the zone, in whose middle the fire is. It draws in its own time.
  await expect(async () => {
    await page.locator(".map canvas").click();
    await expect(page).toHaveURL(new RegExp(`#/alarms/${id}$`), { timeout: 1000 });
  }).toPass();
  await expect(details).toContainText("Old Town, near City Hospital");

  await page.getByRole("button", { name: "Layers" }).click();
  await page.getByLabel("Zones, coloured by context").uncheck();
  await screenshots(page, "layers");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("button", { name: "Layers (1 off)" })).toBeFocused();
  await page.keyboard.press("Escape");
  await expect(details).toBeHidden();

  await page.getByRole("button", { name: "Notices and zones" }).click();
  await page.getByRole("link", { name: "Old Town" }).click();
  await expect(details).toContainText("Burning since");
  await expect(details.getByRole("link", { name: "Fire" })).toBeVisible();
});

test("a filter owns up to what it hides, and a viewer cannot act", async ({
  page,
  service,
  scene,
  open,
  allowErrors,
}) => {
  allowErrors(/404.*alarms\/gone$/);
  await scene.alarm("gathering", 8.1, 10);
  await scene.alarm("fire", 8, 20);
  await open("#/", { role: "viewer" });
  const [lists, timeline] = [
    page.getByRole("region", { name: "Lists" }),
    page.getByRole("region", { name: "Timeline" }),
  ];
  await expect(timeline.getByRole("link")).toHaveText(["Fire", "Crowd: gathering"]);
  await expect(page.getByRole("button", { name: "Acknowledge" })).toHaveCount(0);

  await page.getByRole("button", { name: "Filter" }).click();
  await page.getByLabel("Kind").selectOption("gathering");
  await expect(lists).toContainText("The filter hides 1 alarm, of which 1 needs attention");
  await expect(timeline.getByRole("link")).toHaveText(["Crowd: gathering"]);
  await page.getByLabel("Kind").selectOption("incident");
  await page.getByRole("searchbox").fill("hospital");
  await expect(lists.getByRole("link")).toHaveText(["Fire"]);

  await page.goto(`${service.url}/#/alarms/gone`);
  await expect(page.getByText("There is no such alarm")).toBeVisible();
});
