import type { Notice, Overview } from "../src/api/types";
import { at, expect, expectAccessible, screenshots, test } from "./harness";
import { pointAt } from "./harness/map";

test("a box opens an investigation, and a circle plans an event", async ({ page, service, scene, open }) => {
  await scene.incident("fire", 8, 10);
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  await open();

  await press("Draw an area");
  await press("Plan an event");
  await press("Circle");
  await pointAt(page, [
    [150, 0],
    [210, 0],
  ]);
  await page.getByLabel("Title").fill("Cup final");
  await expect(page.getByLabel("From (Europe/Berlin)")).toHaveValue("2025-03-01T13:16");
  await page.getByLabel("Until (Europe/Berlin)").fill("2025-03-01T18:00");
  await expectAccessible(page);
  await screenshots(page, "plan");
  await press("Post the notice");
  await expect(page.getByRole("heading", { name: "Cup final" })).toBeVisible();
  const [notice] = await service.list<Notice>("notices");
  expect(notice).toMatchObject({ kind: "planned", title: "Cup final", area: { type: "Point" } });
  expect(Date.parse(notice?.end ?? "")).toBe(Date.parse(at(300)));
  await press("Lift…");
  await press("Lift the notice");
  await expect.poll(() => service.list("notices?status=posted")).toEqual([]);

  await press("Draw an area");
  await press("Open an investigation");
  await pointAt(page, [
    [100, 120],
    [170, 200],
  ]);
  await press("Open the investigation");
  await expect(page).toHaveURL(/#\/tables\//);
  const tables = async () => (await service.call<Overview>("GET", "overview")).tables;
  await expect.poll(tables).toContainEqual(expect.objectContaining({ requested: true }));
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 844 }, hasTouch: true });

  test("an area is tapped, or typed", async ({ page, service, scene, open }) => {
    await scene.incident("fire", 8, 10);
    const press = (name: string) => page.getByRole("button", { name, exact: true }).tap();
    await open();
    await press("Draw an area");
    await press("Mute for a time");
    await page.getByLabel("Title").fill("Drill");
    await press("Post the notice");
    await expect(page.getByText("Give the area first.")).toBeVisible();
    await pointAt(
      page,
      [
        [-60, -30],
        [60, 40],
      ],
      "finger",
    );
    await expect(page.locator(".area-chosen")).toContainText("×");

    await press("Coordinates");
    await page.getByLabel("Latitude, longitude").fill("120, 50");
    await press("Use these coordinates");
    await expect(page.getByText("The latitude comes first.")).toBeVisible();
    await page.getByLabel("Latitude, longitude").fill("50.01, 8.02");
    await press("Use these coordinates");
    await press("Post the notice");
    await expect(page.getByRole("heading", { name: "Drill" })).toBeVisible();
    const [notice] = await service.list<Notice>("notices");
    expect(notice?.area).toMatchObject({ coordinates: [8.02, 50.01], radius_m: 500 });
  });
});
