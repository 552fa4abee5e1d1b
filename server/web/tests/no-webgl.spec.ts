import { expect, launchOptions, screenshots, test } from "./harness";

test.use({ launchOptions: launchOptions({ webGl: false }) });

test("without WebGL, the lists do all that is needed", async ({ page, scene, open }) => {
  await scene.alarm("flood", 8, 10);
  await open();
  await expect(page.getByText("The map cannot be shown")).toBeVisible();
  await screenshots(page, "no-webgl");
  await page.getByRole("region", { name: "Needs attention" }).getByRole("link", { name: "Flood" }).click();
  const details = page.getByRole("region", { name: "Details" });
  await expect(details).toContainText("50.000° N, 8.000° E");
  await details.getByRole("button", { name: "Acknowledge" }).click();
  await expect(page.getByText("No alarm is waiting")).toBeVisible();
});
