// Addresses are `#/PAGE/ID?NAME=VALUE`. Webhooks link to them, so they must stay as they are.

import { computed, signal } from "@preact/signals";

export type Page =
  | ""
  | "alarms"
  | "incidents"
  | "situations"
  | "tables"
  | "notices"
  | "zones"
  | "escalations"
  | "lookback"
  | "rules"
  | "sources"
  | "access";

type Parameters = Record<string, string | number | null | undefined>;

export interface Route {
  page: string;
  /** All after the page. A situation's id holds a `/`, encoded or not. */
  id: string | undefined;
  query: URLSearchParams;
}

const hash = signal(location.hash);
addEventListener("hashchange", () => {
  hash.value = location.hash;
});

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export const route = computed((): Route => {
  const [, page = "", id, search] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/.exec(hash.value) ?? [];
  return { page, id: id ? decoded(id) : undefined, query: new URLSearchParams(search) };
});

/** For an `href`. */
export function link(page: Page, id?: string, parameters: Parameters = {}): string {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `#/${page}${id ? `/${encodeURIComponent(id)}` : ""}${search && `?${search}`}`;
}

/** With `replace`, the Back button skips the address that is left. */
export function navigate(to: string, { replace = false } = {}): void {
  if (replace) history.replaceState(null, "", to);
  else location.hash = to;
  hash.value = location.hash;
}
