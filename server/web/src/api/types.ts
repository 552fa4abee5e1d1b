// The API's types, under the names that docs/ uses. `npm run check` generates them from docs/openapi.json.

import type { components } from "../../generated/api";

export type Schemas = components["schemas"];

export type AlarmFeature = Schemas["AlarmFeature"];
export type IncidentFeature = Schemas["IncidentFeature"];
export type SituationFeature = Schemas["SituationFeature"];
/** With each source's series, as a revision or an escalation holds it. */
export type Incident = Schemas["Incident"];
export type Escalation = Schemas["Escalation"];
export type Notice = Schemas["Notice"];
export type ContextState = Schemas["ContextState"];
export type OpenTable = Schemas["OpenTable"];
export type Overview = Schemas["Overview"];
export type SourceHealth = Schemas["SourceHealth"];
export type Deployment = Schemas["Deployment"];
export type Places = Schemas["Places"];
export type Identity = Schemas["Identity"];
export type Role = Schemas["Role"];
export type Severity = Schemas["Severity"];
/** A polygon, or a point with `radius_m`. */
export type Area = Schemas["Area"];
export type Bounds = Schemas["Bounds"];
export type Geometry = Schemas["Geometry"];
