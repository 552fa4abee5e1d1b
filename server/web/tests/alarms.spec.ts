import type { AlarmFeature } from "../src/api/types";
import { at, circle, expect, expectAccessible, report, screenshots, test } from "./harness";

test("an alarm arrives, sounds, and is dealt with to its end", async ({ page, service, scene, open }) => {
  await page.addInitScript(() => {
    const { start } = OscillatorNode.prototype;
    OscillatorNode.prototype.start = function (when) {
      document.body.dataset.notes = String(Number(document.body.dataset.notes ?? 0) + 1);
      start.call(this, when);
    };
  });
  const notes = async () => Number(await page.locator("body").getAttribute("data-notes"));
  await open();
  await expect(page.getByText("No open alarms")).toBeVisible();
  await screenshots(page, "empty");
  await page.getByRole("button", { name: "Sound off" }).click();
  const before = await notes();

  await scene.alarm("gathering", 8.1, 10);
  await expect(page.getByRole("region", { name: "For information" })).toContainText("gathering");
  expect(await notes()).toBe(before);

  const { id } = await scene.alarm("fire", 8, 20);
  const waiting = page.getByRole("region", { name: "Needs attention" });
  await expect(waiting).toContainText("Fire");
  await expect(page).toHaveTitle("(1) Testing Town · Roundtable");
  expect(await notes()).toBeGreaterThan(before);
  await expectAccessible(page);

  await waiting.getByRole("button", { name: "Acknowledge" }).click();
  await expect(page.getByRole("region", { name: "In hand" })).toContainText("officer");
  await expect(page).toHaveTitle("Testing Town · Roundtable");

  await page.keyboard.press("n");
  const [details, dialog] = [page.getByRole("region", { name: "Details" }), page.getByRole("dialog")];
  await expect(details).toBeFocused();
  await page.keyboard.press("t");
  await dialog.getByLabel("Name").fill("crew 4");
  await page.keyboard.press("Enter");
  await expect(details).toContainText("Assigned to crew 4");
  await details.getByRole("button", { name: "Approve…" }).click();
  await dialog.getByRole("button", { name: "Approve" }).click();
  await expect(details).toContainText("Approved by officer");
  await details.getByRole("button", { name: "All-clear…" }).click();
  await expect(dialog).toContainText("It is still going on");
  await screenshots(page, "all-clear");
  await dialog.getByRole("button", { name: "Give the all-clear" }).click();
  await expect(details).toContainText("Cleared by officer");
  const { properties } = await service.call<AlarmFeature>("GET", `alarms/${id}`);
  expect(properties).toMatchObject({ status: "cleared", assigned_to: "crew 4", published: true });
});

test("an alarm that worsens while a person decides is not closed", async ({ page, scene, open, allowErrors }) => {
  allowErrors(/409/);
  const { id } = await scene.alarm("fire", 8, 10);
  await open(`#/alarms/${id}`);
  const details = page.getByRole("region", { name: "Details" });
  await expect(details).toBeFocused();
  await page.keyboard.press("a");
  await expect(details).toContainText("Acknowledged by officer");
  await details.getByRole("button", { name: "Close…" }).click();

  for (const minute of [20, 25]) {
    const spread = [7.99, 8, 8.01].flatMap((lon) =>
      [49.994, 50, 50.006].map((lat) => report("fire", lon, minute, lat)),
    );
    for (const agent of ["north", "south"]) await scene.post(agent, spread);
  }
  await scene.tick(26);
  await expect(details).toContainText("Worsened");
  await page.getByRole("button", { name: "Close the alarm" }).click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("has worsened since");
});

test("hostile text stays text", async ({ page, service, scene, open }) => {
  const hostile = `<img src="http://127.0.0.1:1/x" onerror="document.title='owned'"><b>bold</b>`;
  const { id } = await scene.alarm("fire", 8, 10);
  await service.call("POST", `alarms/${id}/assign`, { to: "<b>crew</b>" });
  await service.call("POST", "notices", {
    kind: "planned",
    title: hostile,
    area: circle(8.02),
    start: at(0),
    end: at(90),
  });
  await open();
  await expect(page.getByText("For <b>crew</b>")).toBeVisible();
  await page.getByRole("button", { name: "Notices and zones" }).click();
  await page.getByRole("region", { name: "Notices" }).getByRole("link", { name: hostile }).click();
  await expect(page.getByRole("heading", { name: hostile })).toBeVisible();
  await expect(page.locator(".map")).toHaveAttribute("data-state", "ready");
  await expect(page.locator("img, b")).toHaveCount(0);

  await page.getByRole("button", { name: "Lift…" }).click();
  await page.getByRole("button", { name: "Lift the notice" }).click();
  await expect(page.getByRole("region", { name: "Details" })).toContainText("Lifted byofficer");
});
