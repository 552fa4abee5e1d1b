import type { Notice } from "../src/api/types";
import { expect, launchOptions, TOWN, test } from "./harness";

const corners = [
  [8, 50],
  [8.01, 50],
  [8.01, 50.01],
  [8, 50],
];
const zone = {
  type: "Feature",
  properties: { name: "Harbour" },
  geometry: { type: "Polygon", coordinates: [corners] },
};

test.use({
  launchOptions: launchOptions({ webGl: false }),
  deployment: `zones = ["zones.geojson"]\n${TOWN}`,
  files: { "zones.geojson": JSON.stringify({ type: "FeatureCollection", features: [zone] }) },
});

test("without WebGL or a pointer, a zone gives the area", async ({ page, service, scene, open }) => {
  await scene.tick(0);
  const press = (name: string) => page.getByRole("button", { name, exact: true }).press("Enter");
  await open();
  await press("Draw an area");
  await press("Note a hazard");
  await press("Use this zone");
  await page.getByLabel("Title").fill("High tide");
  await page.getByLabel("Kind of incident").selectOption("flood");
  await press("Post the notice");
  await expect(page.getByRole("heading", { name: "High tide" })).toBeVisible();
  expect(await service.list<Notice>("notices")).toMatchObject([
    { kind: "hazard", label: "flood", area: zone.geometry },
  ]);
});
