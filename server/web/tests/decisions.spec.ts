import type { IncidentFeature } from "../src/api/types";
import { expect, expectAccessible, screenshots, test } from "./harness";
import { pointAt } from "./harness/map";

test("a decision behind an open form is not overwritten unseen", async ({
  page,
  service,
  scene,
  open,
  allowErrors,
}) => {
  allowErrors(/409/);
  const { id } = await scene.incident("fire", 8, 10);
  await open(`#/incidents/${id}`);
  await page.getByRole("button", { name: "Relabel" }).click();
  await page.getByLabel("New label").selectOption("flood");
  await service.call("POST", `incidents/${id}/decisions`, { decision: "confirm" }, service.token("expert", "night"));
  await expect(page.locator(".why-summary")).toContainText("confirmed by night");

  await page.getByRole("button", { name: "Relabel it" }).click();
  await expect(page.getByRole("alert").filter({ hasText: "Not done" })).toContainText(
    "night confirmed it at 13:16 CET",
  );
  await expectAccessible(page);
  await screenshots(page, "relabel");
  await page.getByRole("button", { name: "Relabel it" }).click();
  await expect(page.locator(".why-summary")).toContainText("Flood, confirmed by officer");
});

test("an expert merges, redraws, splits and ends", async ({ page, service, scene, open }) => {
  const kept = await scene.incident("flood", 8, 10);
  const { id } = await scene.incident("flood", 8.1, 16);
  const stored = async (it: string) => (await service.call<IncidentFeature>("GET", `incidents/${it}`)).properties;
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const people = page.getByRole("region", { name: "Who did what" });
  await open(`#/incidents/${id}`);

  await press("Merge");
  await page.getByRole("radio", { name: /Flood, 7.1 km away/ }).check();
  await press("Merge it");
  await expect(page).toHaveURL(new RegExp(kept.id));
  expect((await stored(id)).merged_into).toBe(kept.id);

  await press("Redraw");
  await press("Polygon");
  await pointAt(page, [
    [-80, 60],
    [80, 60],
    [0, -70],
    [-80, 60],
  ]);
  await press("Redraw it");
  await expect(people).toContainText("officer redrew its area");
  expect((await stored(kept.id)).drawn_area).toMatchObject({ type: "Polygon", coordinates: [{ length: 4 }] });

  await press("Split");
  await pointAt(page, [
    [-90, -40],
    [-20, 40],
  ]);
  await press("Split it");
  await expect(page.getByText("A split needs at least two parts.")).toBeVisible();
  await pointAt(page, [
    [20, -40],
    [90, 40],
  ]);
  await screenshots(page, "split");
  await press("Split it");
  await expect(people).toContainText("officer split it into 2 parts");
  expect(await service.list("incidents?status=active")).toHaveLength(2);

  await press("End");
  await press("End it");
  await expect(people).toContainText("officer ended it");
  expect((await stored(kept.id)).status).toBe("ended");
});
