import { at, circle, expect, report, screenshots, test } from "./harness";

test("an alarm leads to its evidence, its growth and who did what", async ({ page, service, scene, open }) => {
  for (const [step, observed] of [40, 70, 120, 90].entries()) {
    const minute = 10 + 5 * step;
    const seen = { ...report("flood", 8, minute), area: circle(8, 50, 400 + 200 * step) };
    await scene.post("gauges", { ...seen, observed, unit: "cm" });
    await scene.post("north", seen);
    await scene.post("buses", { ...seen, observed: 11, log_likelihoods: { flood: -2, not_incident: 0 } });
  }
  await scene.tick(26);
  const [alarm] = await service.list<{ id: string; properties: { incidents: string[] } }>("alarms?label=flood");
  await service.call("POST", `alarms/${alarm?.id}/acknowledge`, { note: "<img src=x> Crew sent" });
  await open(`#/alarms/${alarm?.id}`);
  await page.locator(`a[href="#/incidents/${alarm?.properties.incidents[0]}"]`).last().click();

  await expect(page.locator(".why-summary")).toHaveText(
    "Flood, almost certain: gauges and north saw signs of it, but buses speaks against it.",
  );
  const sources = page.getByRole("region", { name: "What each source saw" }).getByRole("listitem");
  await expect(sources).toContainText(["Agrees", "Agrees", "Disagrees"]);
  await expect(sources.first().getByRole("img")).toHaveAccessibleName(
    /Saw 120 where it expected 10 \(cm\), at 13:15 CET/,
  );
  await screenshots(page, "why");
  await sources.first().getByText("The numbers").click();
  await expect(sources.first().getByRole("row", { name: "13:15 CET 120 10" })).toBeVisible();
  await expect(page.getByRole("region", { name: "What kind it is" })).toContainText("Flood Its label");

  const growth = page.getByRole("region", { name: "How the box grew" });
  await growth.getByRole("slider").press("Home");
  await expect(growth).toContainText("Step 1 of");
  await growth.getByRole("button", { name: "Later box" }).click();
  await expect(growth).toContainText("Step 2 of");

  const people = page.getByRole("region", { name: "Who did what" });
  await expect(people).toContainText("admin acknowledged the alarm");
  await expect(people.locator("blockquote")).toHaveText("<img src=x> Crew sent");
  await expect(people.locator("time").last()).toHaveAttribute("datetime", at(26));
  await people.scrollIntoViewIfNeeded();
  await screenshots(page, "why-below");
});

test("a viewer reads the rule that fired, but neither notes nor buttons", async ({ page, service, scene, open }) => {
  const { id } = await scene.incident("flood", 8, 10);
  await scene.incident("congestion", 8.025, 16);
  await service.call("POST", `incidents/${id}/decisions`, { decision: "confirm", note: "By phone" });
  await open(`#/incidents/${id}`, { role: "viewer" });
  await expect(page.getByRole("region", { name: "Who did what" })).toContainText("admin confirmed it");
  const rules = page.getByRole("region", { name: "Rules that fired" });
  await expect(rules).toContainText("Flood is cutting roads");
  await expect(rules.getByRole("link", { name: "FloodCutsRoads" })).toHaveAttribute("href", "#/rules/FloodCutsRoads");
  await expect(page.getByText("By phone")).toHaveCount(0);
  await expect(page.getByRole("button", { name: /^(Reject|Draw an area)$/ })).toHaveCount(0);
});
