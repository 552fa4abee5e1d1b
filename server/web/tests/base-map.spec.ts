import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, screenshots, TOWN, test } from "./harness";
import { WATER_TILE, waterWorld } from "./harness/tiles";

const CREDIT = '<a href="https://example.org">&copy; Tile makers</a>';

test.describe(() => {
  test.use({ deployment: `${TOWN}[map]\npmtiles = "world.pmtiles"\n`, files: { "world.pmtiles": waterWorld(CREDIT) } });

  test("a PMTiles file is drawn, and its makers are named", async ({ page, scene, open }) => {
    await scene.alarm("fire", 8, 10);
    const tile = page.waitForResponse((response) => response.headers()["content-length"] === `${WATER_TILE.length}`);
    await open();
    expect((await tile).status()).toBe(206);
    await expect(page.locator(".map-credit")).toHaveText("© Tile makers");
    await screenshots(page, "pmtiles");
  });
});

test("a style comes from its host, and the map does without when that fails", async ({
  page,
  service,
  scene,
  open,
  allowErrors,
}) => {
  const style = {
    version: 8,
    sources: { sea: { type: "vector", tiles: ["tiles/{z}/{x}/{y}"], maxzoom: 0, attribution: CREDIT } },
    layers: [{ id: "sea", type: "fill", source: "sea", "source-layer": "water", paint: { "fill-color": "#9cf" } }],
  };
  const asked: string[] = [];
  const host = createServer(({ url = "" }, response) => {
    asked.push(url);
    response.setHeader("access-control-allow-origin", "*").setHeader("cache-control", "no-store");
    response.end(url.endsWith(".json") ? JSON.stringify(style) : WATER_TILE);
  }).unref();
  await once(host.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(host.address() as AddressInfo).port}`;
  await page.route(`${origin}/**`, (route) => route.continue());
  service.write("deployment.toml", `${TOWN}[map]\nstyle = "${origin}/style.json"\n`);
  await service.call("POST", "reload");
  await scene.alarm("fire", 8, 10);

  await open();
  await expect(page.locator(".map-credit")).toHaveText("© Tile makers");
  await expect.poll(() => asked).toContain("/tiles/0/0/0");

  allowErrors(/ERR_CONNECTION_REFUSED.*style\.json/);
  host.close().closeAllConnections();
  await page.reload();
  await expect(page.getByText("The base map could not be loaded")).toBeVisible();
  await expect(page.locator(".map")).toHaveAttribute("data-state", "ready");
});
