// node bundle.mjs FOLDER [--watch]: writes index.html, and beside it the files that are served as /assets/NAME.

import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "node:zlib";
import * as esbuild from "esbuild";

const [folder = "dist", flag] = process.argv.slice(2);
const watching = flag === "--watch";

/** The licence of each package that has a part in the bundle. */
function licences(inputs) {
  const packages = new Set(inputs.flatMap((input) => input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  const notice = (path) => {
    const { name, version, license } = JSON.parse(readFileSync(join(path, "package.json"), "utf8"));
    const file = readdirSync(path).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(path, file), "utf8") : ""}`;
  };
  return [...packages]
    .sort()
    .map(notice)
    .join(`\n${"-".repeat(80)}\n`);
}

function write({ errors, outputFiles, metafile }) {
  if (errors.length > 0) return;
  mkdirSync(folder, { recursive: true });
  for (const old of readdirSync(folder)) {
    if (/-[A-Z0-9]{8}\./.test(old)) rmSync(join(folder, old));
  }
  for (const { path, contents } of outputFiles) {
    writeFileSync(path, contents);
    if (!watching && /\.(js|css)$/.test(path)) writeFileSync(`${path}.gz`, gzipSync(contents));
  }
  const names = outputFiles.map(({ path }) => basename(path));
  const hashed = (_, stem, type) => `/assets/${names.find((it) => it.startsWith(`${stem}-`) && it.endsWith(type))}`;
  const page = readFileSync("src/index.html", "utf8").replace(/\/assets\/(\w+)(\.\w+)/g, hashed);
  writeFileSync(join(folder, "index.html"), page);
  const text = licences(Object.keys(metafile.inputs));
  writeFileSync(join(folder, "licences.txt"), text);
}

const context = await esbuild.context({
  entryPoints: ["src/main.tsx", "src/icon.svg"],
  outdir: folder,
  publicPath: "/assets",
  entryNames: "[name]-[hash]",
  chunkNames: "[name]-[hash]",
  assetNames: "[name]-[hash]",
  loader: { ".woff2": "file", ".svg": "copy" },
  bundle: true,
  splitting: true,
  format: "esm",
  target: ["chrome111", "firefox121", "safari16.4"],
  minify: !watching,
  sourcemap: watching,
  metafile: true,
  write: false,
  logLevel: "warning",
  plugins: [
    {
      name: "roundtable",
      setup(build) {
        // MapLibre's worker is a file of its own, so that the content security policy need not allow `blob:` scripts.
        build.onLoad({ filter: /maplibre-gl-csp-worker\.js$/ }, ({ path }) => ({
          contents: readFileSync(path),
          loader: "file",
        }));
        build.onEnd(write);
      },
    },
  ],
});

if (watching) {
  await context.watch();
} else {
  // esbuild has printed the errors.
  await context.rebuild().catch(() => {
    process.exitCode = 1;
  });
  await context.dispose();
}
