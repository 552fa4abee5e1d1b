import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { circle, expect, report, TOWN, test, waitFor } from "./harness";

const PHONE = { width: 390, height: 844 };

test("a citizen answers on a phone without JavaScript", async ({ page, browser, service, scene }) => {
  // In place of the gateway that would send the link by text message.
  const links: string[] = [];
  const gateway = createServer(async (request, response) => {
    const { link } = (await json(request)) as { link?: string };
    if (link) links.push(link);
    response.end();
  });
  await once(gateway.listen(0, "127.0.0.1"), "listening");
  const phone = await browser.newContext({ javaScriptEnabled: false, viewport: PHONE });
  try {
    const url = `http://127.0.0.1:${(gateway.address() as AddressInfo).port}/`;
    const webhook = `[[webhook]]\nname = "sms"\nurl = "${url}"\nsecret = { file = "secret" }\nkinds = ["question"]\n`;
    service.write("secret", `whsec_${btoa("a key that only tests use")}`);
    service.write("deployment.toml", TOWN + webhook);
    await service.stop();
    await service.start();
    for (const pseudonym of ["heron", "otter"]) await service.call("POST", "citizens", { pseudonym, home: circle(7) });
    await scene.post("north", report("congestion", 7, 5));
    await scene.tick(12);
    const other = await waitFor("two questions", async () => links[1]);

    const plain = await phone.newPage();
    await plain.goto(links[0] ?? "");
    await expect(plain.locator("body")).toContainText("congestion");
    const yes = plain.getByRole("button", { name: "Yes, I see it" });
    await expect(yes).toBeInViewport({ ratio: 1 });
    await yes.click();
    await expect(plain.locator("body")).toContainText("Thank you");
    const answers = (await service.list<{ answers: number }>("citizens")).map((it) => it.answers);
    expect(answers.sort()).toEqual([0, 1]);

    // Axe is a script, so the harness looks at the other citizen's question in a browser that runs them.
    await page.setViewportSize(PHONE);
    await page.goto(other);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(PHONE.width);
  } finally {
    await phone.close();
    gateway.close();
  }
});
