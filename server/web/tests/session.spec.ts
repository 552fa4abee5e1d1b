import { expect, expectAccessible, PASSWORD, screenshots, test } from "./harness";

test("a password logs in, and the address that was asked for is kept", async ({
  page,
  service,
  scene,
  allowErrors,
}) => {
  allowErrors(/401.*\/login$/);
  service.addUser("officer", "expert");
  const incident = await scene.incident("fire", 8, 10);
  await page.goto(`${service.url}/#/incidents/${incident.id}`);

  await page.getByLabel("Name").fill("officer");
  await page.getByLabel("Password").fill("not the password");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("The name or the password is wrong.");
  await expectAccessible(page);
  await screenshots(page, "login");

  await page.getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "Fire", level: 2 })).toBeVisible();
  await expect(page.getByRole("banner")).toContainText("13:16 CET");
  await expect(page.locator(".map")).toHaveAttribute("data-state", "ready");
  await screenshots(page, "incident");

  await page.getByRole("button", { name: "officer: settings" }).click();
  await page.getByRole("button", { name: "Log out" }).click();
  await expect(page.getByRole("button", { name: "Log in" })).toBeVisible();
});

test("a session that ends says so, and leaves nothing on the screen", async ({ page, service, open, allowErrors }) => {
  allowErrors(/401/);
  await open();
  await service.call("DELETE", "users/officer");
  await expect(page.getByRole("alert")).toContainText("Your session has ended");
  await expect(page).toHaveTitle("LOGGED OUT · Roundtable");
});
