// Drafts are kept in the browser until they are applied or discarded, so no click, reload or logout loses one.

import { preference } from "../lib/preference";
import { identity } from "../shell/session";
import type { RuleFile } from "./types";

export interface Draft {
  text: string;
  /** That of the file from which it began. */
  version: string;
}

const drafts = preference<Record<string, Draft | undefined>>("drafts", {});
const keyOf = ({ name }: RuleFile) => `${identity.value?.name}/${name}`;

export function draftOf(file: RuleFile): Draft | undefined {
  const draft = drafts.value[keyOf(file)];
  return draft?.text === file.text ? undefined : draft;
}

export function setDraft(file: RuleFile, draft: Draft | undefined): void {
  drafts.value = { ...drafts.value, [keyOf(file)]: draft };
}
