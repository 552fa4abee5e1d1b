import type { Schemas } from "../api/types";

export type Rules = Schemas["Rules"];
export type RuleFile = Schemas["RuleFile"];
export type Outline = Schemas["Outline"];
export type Context = Schemas["ContextOutline"];
export type Rule = Schemas["RuleOutline"];
export type Fault = Schemas["RuleFault"];
export type RuleCheck = Schemas["RuleCheck"];
export type RuleTrial = Schemas["RuleTrial"];

/** What a rule can do to a context, by the outline's names. */
export const EFFECTS = ["starts", "raises", "ends", "lowers"] as const;
export type Effect = (typeof EFFECTS)[number];
