import { readFileSync } from "node:fs";
import { expect, expectAccessible, screenshots, TOWN, test } from "./harness";

const BEFORE = `context Alert

rule Alerts {
  match Incident f
  where f.label is storm
  start Alert
}
`;
const AFTER = `${BEFORE.replace("storm", "fire")}
rule Blaze {
  match Incident f
  where f.label is fire
  emit Situation(title: "A blaze", area: f.area) key f.id
}
`;

test.describe("editing", () => {
  test.use({ deployment: `rules = ["town.rules"]\n${TOWN}`, files: { "town.rules": BEFORE } });

  test("a rule is mended, tried, applied and reverted", async ({ page, open, scene, service }) => {
    await scene.incident("fire", 8, 10);
    await open("#/rules", { role: "admin" });
    await expect(page.getByRole("button", { name: "Alert: Does not hold" })).toBeVisible();
    await page.getByRole("link", { name: /^Alerts: starts Alert/ }).click();
    const editor = page.getByLabel("Text of town.rules");
    const button = (name: string) => page.getByRole("button", { name, exact: true });

    await editor.fill(BEFORE.replace("storm", "fier"));
    await expect(page.locator(".code-line.tone-danger")).toContainText(/^5.*fier.*fire/);
    await expect(button("Apply")).toBeDisabled();
    await expectAccessible(page);
    await screenshots(page, "rules-error");

    await editor.fill(`${AFTER}test "wrong" { at 1s\n expect started Alert }`);
    await expect(page.getByRole("region", { name: "Editor" }).getByRole("status")).toContainText(
      'the test "wrong" fails',
    );
    await editor.fill(AFTER);
    await page.reload();
    await expect(editor).toHaveValue(AFTER);

    await button("Try on past data").click();
    await expect(page.getByRole("row", { name: /Only the draft.*A blaze/ })).toBeVisible();
    await screenshots(page, "rules-trial");
    await page.keyboard.press("Escape");
    expect(await service.list("situations")).toEqual([]);

    await button("Apply").click();
    await button("Apply now").click();
    await expect(page.getByText("Edited here by admin")).toBeVisible();
    await expect(page.getByRole("button", { name: "Alert: Holds" })).toBeVisible();
    await expect(page.getByRole("link", { name: /^Blaze.*1 active/ })).toBeVisible();
    expect(await service.list("situations")).toMatchObject([{ properties: { title: "A blaze" } }]);

    await button("Revert to the file").click();
    await button("Revert").click();
    await expect(editor).toHaveValue(BEFORE);
  });

  test("a draft survives another's change", async ({ page, open, service, allowErrors }) => {
    allowErrors(/409/);
    await open("#/rules/Alerts", { role: "admin" });
    const editor = page.getByLabel("Text of town.rules");
    await editor.fill(AFTER);
    await page.getByRole("button", { name: "Apply" }).click();
    service.write("town.rules", `${BEFORE}# Theirs\n`);
    await service.call("POST", "reload");

    await page.getByRole("button", { name: "Apply now" }).click();
    await expect(page.getByRole("dialog")).toContainText("Your draft is kept");
    await page.getByRole("button", { name: "Cancel" }).click();
    await page.getByRole("button", { name: "Compare" }).click();
    await expect(page.getByRole("dialog")).toContainText("# Theirs");
    await page.getByRole("button", { name: "My draft may replace it" }).click();
    await page.getByRole("button", { name: "Apply" }).click();
    await page.getByRole("button", { name: "Apply now" }).click();
    await expect(page.getByText("Edited here by admin")).toBeVisible();
    await expect(editor).toHaveValue(AFTER);
  });
});

test.describe("nested contexts", () => {
  const example = readFileSync(new URL("../../../config/examples/ride-hailing.rules", import.meta.url));
  test.use({
    deployment: `default_rules = false\nrules = ["rides.rules"]\n${TOWN}`,
    files: { "rides.rules": example },
  });

  test("the graph folds by keyboard, and a viewer only reads", async ({ page, open }) => {
    await open("#/rules/RaiseFee", { role: "viewer" });
    await expect(page.getByRole("button", { name: "Normal: Holds everywhere" })).toBeVisible();
    await expect(page.locator(".code-line.flagged")).toContainText("rule RaiseFee");
    await expect(page.locator(".code-line.flagged")).toBeInViewport();
    await expect(page.getByLabel("Text of rides.rules")).not.toBeEditable();
    await screenshots(page, "rules");

    const transition = (name: string) => page.getByRole("link", { name: `Transition: ${name}` });
    await expect(transition("RaiseFee starts Operation")).toHaveCount(1);
    await page.getByRole("button", { name: /^HighDemand/ }).press("Enter");
    await expect(transition("RaiseFee starts Operation")).toHaveCount(0);
    await expect(transition("CompletesToNormal starts Normal")).toHaveCount(1);
    await page.getByRole("button", { name: "List" }).click();
    await expect(page.getByRole("region", { name: "Contexts" })).toContainText(
      "RaiseFee starts Operation, ends Preparation",
    );
  });
});
