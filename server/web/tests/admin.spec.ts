import { readFileSync } from "node:fs";
import { expect, expectAccessible, PASSWORD, screenshots, TOWN, test } from "./harness";

test("an admin manages tokens, users and the panel, and the trail shows it", async ({ page, open, service }) => {
  await open("#/access", { role: "admin" });
  const press = (name: string | RegExp) => page.getByRole("button", { name, exact: true }).click();

  await press("Create a token");
  await page.getByLabel("Name", { exact: true }).fill("gis");
  await page.getByLabel("Role").selectOption("viewer");
  await press("Create");
  const token = await page.getByLabel("New token").inputValue();
  expect(await service.call("GET", "session", undefined, token)).toMatchObject({ name: "gis", role: "viewer" });
  await expectAccessible(page);
  await screenshots(page, "access");
  await press("I have stored it");
  await expect(page.getByLabel("New token")).toHaveCount(0);
  await press(/^Revoke token \d+ of gis/);
  await press("Revoke");
  await expect(page.getByRole("row", { name: /gis.*Revoked/ })).toBeVisible();
  await expect(service.call("GET", "session", undefined, token)).rejects.toThrow(/401/);

  await press("Add a user");
  await page.getByLabel("Name", { exact: true }).fill("night");
  await page.getByLabel("Role").selectOption("expert");
  await page.getByLabel("Password", { exact: true }).fill(PASSWORD);
  await press("Add");
  await expect(page.getByRole("row", { name: /night Expert/ })).toBeVisible();
  await press("Set password of night");
  await page.getByLabel("Password", { exact: true }).fill(`${PASSWORD} staple`);
  await press("Set password");
  await expect(page.getByText("night has a new password")).toBeVisible();
  const login = { name: "night", password: `${PASSWORD} staple` };
  expect(await service.call("POST", "login", login)).toMatchObject({ role: "expert" });
  await press("Remove night");
  await press("Remove");
  await expect(page.getByRole("row", { name: /night/ })).toHaveCount(0);

  await press("Citizens");
  await press("Enrol a citizen");
  await page.getByLabel("Pseudonym").fill("heron");
  await page.getByLabel("Latitude").fill("50");
  await page.getByLabel("Longitude").fill("8");
  await press("Enrol");
  await expect(page.getByRole("row", { name: /heron 50.000° N, 8.000° E/ })).toBeVisible();
  await press("Dismiss heron");
  await press("Dismiss from the panel");
  await expect(page.getByText("Nobody is on the panel")).toBeVisible();

  await press("Audit trail");
  await screenshots(page, "audit");
  await page.getByLabel("Subject").fill("gis");
  await press("Find");
  await expect(page.locator("tbody tr")).toHaveText([/adminRevoke tokengis/, /adminCreate tokengis/]);
});

test.describe("sources", () => {
  test.use({
    deployment: `sensors = ["sensors.csv"]\n${TOWN}[[source]]\nname = "towers"\nkind = "cellular"\n`,
    files: { "sensors.csv": readFileSync(new URL("../../../config/examples/town/sensors.csv", import.meta.url)) },
  });

  test("agents are listed, retired and erased, and a refused reload says why", async ({
    page,
    open,
    scene,
    service,
    allowErrors,
  }) => {
    allowErrors(/422/);
    await scene.tick(5);
    await open("#/sources", { role: "admin" });
    await expect(page.getByRole("row", { name: /north.*Healthy/ })).toBeVisible();

    service.write("deployment.toml", `nmae = "x"\n${TOWN}`);
    await page.getByRole("button", { name: "Reload" }).click();
    await expect(page.getByRole("main").locator("pre")).toContainText("nmae");
    await screenshots(page, "sources");

    await page.getByRole("button", { name: "Retire north" }).click();
    await page.getByRole("button", { name: "Retire", exact: true }).click();
    await expect(page.getByRole("row", { name: /north/ })).toHaveCount(0);

    await page.getByRole("button", { name: "Erase towers" }).click();
    await page.getByLabel("Type its name").fill("tower");
    await page.keyboard.press("Enter");
    await expect(page.getByRole("dialog")).toContainText("Nothing was erased");
    await page.getByLabel("Type its name").fill("towers");
    await page.keyboard.press("Enter");
    await expect(page.getByText("The data of towers is erased")).toBeVisible();
  });
});
