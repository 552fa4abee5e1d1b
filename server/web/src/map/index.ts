export { contextColour, sourceColour } from "./colours";
export { MapView } from "./MapView";
export type { Fit, Highlight, MapHandle, Selection } from "./types";
export { selectionLink } from "./types";
