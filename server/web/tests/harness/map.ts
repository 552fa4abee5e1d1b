import { expect, type Page } from "@playwright/test";

/** Clicks or taps on the map, at so many pixels from its middle. */
export async function pointAt(page: Page, points: readonly (readonly [x: number, y: number])[], by = "mouse") {
  const map = page.locator(".map");
  await expect(map).toHaveAttribute("data-state", "ready");
  const box = await map.boundingBox();
  if (!box) throw new Error("the map is not on the screen");
  for (const [right, down] of points) {
    const [x, y] = [box.x + box.width / 2 + right, box.y + box.height / 2 + down];
    await (by === "finger" ? page.touchscreen.tap(x, y) : page.mouse.click(x, y));
  }
}
