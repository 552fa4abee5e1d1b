import { existsSync } from "node:fs";

const USUAL_PLACES = ["/usr/bin/chromium", "/usr/bin/chromium-browser", "/usr/bin/google-chrome"];

/** The system's Chromium, or the one that CHROMIUM names. WebGL is drawn in software, so no GPU is needed. */
export function launchOptions({ webGl }: { webGl: boolean }) {
  return {
    executablePath: process.env.CHROMIUM ?? USUAL_PLACES.find((path) => existsSync(path)),
    args: webGl ? ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"] : ["--disable-3d-apis"],
  };
}
