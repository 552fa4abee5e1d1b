// What bundle.mjs makes of imports that are not TypeScript.

declare module "*.css";

declare module "maplibre-gl/dist/maplibre-gl-csp-worker.js" {
  const url: string;
  export default url;
}

declare module "maplibre-gl/dist/maplibre-gl-csp.js" {
  import * as maplibre from "maplibre-gl";
  export default maplibre;
}
