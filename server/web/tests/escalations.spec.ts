import type { Escalation, IncidentFeature } from "../src/api/types";
import { expect, expectAccessible, screenshots, test } from "./harness";

test("a click confirms, keys pass and reject, and each moves on", async ({ page, service, scene, open }) => {
  const flood = await scene.escalation("flood", 8, 5);
  const fire = await scene.escalation("fire", 8.2, 12);
  const other = await scene.escalation("flood", 8.4, 19);
  const stored = (it: Escalation) => service.call<Escalation>("GET", `escalations/${it.id}`);
  await open("#/escalations");
  const panel = page.getByRole("region", { name: "Escalation", exact: true });
  await expect(page.getByRole("list", { name: "Waiting" }).getByRole("link")).toHaveCount(3);
  await expect(panel).toContainText(/If nobody answers by 13:\d\d CET, it is dropped with no alarm/);
  await screenshots(page, "escalations");

  // Each of the three keys is in the note.
  await panel.getByLabel("Note").pressSequentially("crew on the spot");
  await panel.getByRole("button", { name: "Confirm" }).dblclick();
  await expect(page).toHaveURL(new RegExp(fire.id));
  await expect(panel.getByRole("status")).toContainText("you confirmed it");
  await expect(panel.getByRole("link", { name: "Open the incident" })).toHaveAttribute(
    "href",
    `#/incidents/${flood.incident.id}`,
  );

  await expect(panel.getByRole("button", { name: "Pass" })).toBeEnabled();
  await page.keyboard.press("p");
  await expect(page).toHaveURL(new RegExp(other.id));
  expect(await stored(fire)).toMatchObject({ status: "open", passed_by: ["officer"] });

  await expect(panel.getByRole("button", { name: "Reject" })).toBeEnabled();
  await page.keyboard.press("r");
  await expect(page.getByRole("dialog", { name: "Reject this flood?" })).toBeVisible();
  expect((await stored(other)).status).toBe("open");
  await page.keyboard.press("Enter");
  await expect(panel).toContainText("Nothing is waiting for you");
  expect((await stored(other)).decision).toEqual({ decision: "reject" });
  await expectAccessible(page);

  await page.getByRole("link", { name: /You confirmed it/ }).click();
  await panel.getByRole("link", { name: "Open the incident" }).click();
  await expect(page.locator(".why-summary")).toContainText("Flood, confirmed by officer");
  await expect(page.getByRole("region", { name: "Who did what" })).toContainText("crew on the spot");
});

test("another's answer and an expiry are explained", async ({ page, service, scene, open }) => {
  const taken = await scene.escalation("flood", 8, 5);
  const late = await scene.escalation("fire", 8.2, 12);
  await open(`#/escalations/${taken.id}`);
  const panel = page.getByRole("region", { name: "Escalation", exact: true });
  await panel.getByRole("button", { name: "Reject" }).click();
  await service.call("POST", `escalations/${taken.id}/answer`, { decision: "confirm" }, service.token("expert", "day"));
  await expect(panel.getByRole("alert")).toContainText("Another expert answered first. day confirmed it at 13:19 CET.");
  await expect(page.getByRole("dialog")).toHaveCount(0);

  await page.keyboard.press("j");
  await expect(panel.getByRole("heading", { name: "Fire?" })).toBeVisible();
  await scene.tick(60);
  await expect(panel.getByRole("alert")).toContainText(/Nobody answered by 13:\d\d CET, so it was dropped/);
  await panel.getByRole("button", { name: "Relabel" }).click();
  await panel.getByLabel("New label").selectOption("flood");
  await panel.getByRole("button", { name: "Relabel it" }).click();
  await expect(panel.getByRole("status")).toContainText("you relabelled it as flood");
  expect((await service.call<IncidentFeature>("GET", `incidents/${late.incident.id}`)).properties.label).toBe("flood");
});
