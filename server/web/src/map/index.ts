export { contextColour, contextGravity, hiddenByDefault, sourceColour, vehicleSources } from "./colours";
export { contextsOf } from "./features";
export { MapView } from "./MapView";
export type { Fit, Highlight, MapHandle, Selection } from "./types";
export { selectionLink } from "./types";
