// The API, typed by its OpenAPI document:
//
//   await api.get("incidents", { query: { status: "active" } });
//   await api.post("alarms/{id}/acknowledge", { id, body: { seen } });
//
// The browser adds the cookie, and the `Sec-Fetch-Site` header that guards against forged requests.

import { signal } from "@preact/signals";
import type { paths } from "../../generated/api";

type Method = "get" | "post" | "put" | "delete";
type Full = keyof paths & `/api/v1/${string}`;
type Short<P> = P extends `/api/v1/${infer Rest}` ? Rest : never;
export type Path<M extends Method> = Short<
  { [P in Full]: paths[P][M] extends { responses: unknown } ? P : never }[Full]
>;
type Operation<M extends Method, P extends string> = paths[`/api/v1/${P}` & Full][M];
type Content<T> = T extends { content: infer C } ? C[keyof C] : undefined;

export type Result<M extends Method, P extends string> =
  Operation<M, P> extends { responses: infer R } ? Content<R[keyof R & (200 | 201 | 202 | 204)]> : never;
export type Body<M extends Method, P extends string> =
  Operation<M, P> extends { requestBody?: infer B } ? Content<NonNullable<B>> : never;
export type Query<M extends Method, P extends string> =
  Operation<M, P> extends { parameters: { query?: infer Q } } ? Q : never;

export interface Options<M extends Method, P extends string> {
  /** The one variable part of the path, whatever its name. */
  id?: string | number;
  query?: Query<M, P>;
  /** A string goes as plain text, and all else as JSON. */
  body?: Body<M, P>;
  /** Without one, the request gives up after half a minute. */
  signal?: AbortSignal;
}

const PATIENCE_MS = 30_000;

/** A refusal, or with status 0 a service that cannot be reached. `message` is a sentence for people. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    detail: string,
    /** The whole problem document. */
    readonly problem: Record<string, unknown> = {},
  ) {
    super(detail.replace(/^\p{Ll}/u, (first) => first.toUpperCase()).replace(/[^.?!]$/, "$&."));
  }
}

/** Set when the service no longer accepts the cookie. */
export const unauthenticated = signal(false);

function encode(body: unknown): RequestInit {
  if (typeof body === "string") return { body, headers: { "content-type": "text/plain" } };
  return { body: JSON.stringify(body), headers: { "content-type": "application/json" } };
}

async function send<T>(method: string, url: string, body: unknown, abort?: AbortSignal): Promise<T> {
  let response: Response;
  let text: string;
  try {
    response = await fetch(url, {
      method,
      signal: abort ?? AbortSignal.timeout(PATIENCE_MS),
      ...(body !== undefined && encode(body)),
    });
    text = await response.text();
  } catch {
    const doubt = method === "GET" ? "" : ", so this may or may not have been done";
    throw new ApiError(0, `the service does not answer${doubt}`);
  }
  const isJson = text !== "" && response.headers.get("content-type")?.includes("json");
  const content = isJson ? JSON.parse(text) : text || undefined;
  if (response.ok) return content;
  if (response.status === 401 && url !== "/api/v1/login") unauthenticated.value = true;
  // A proxy's refusal is no problem document.
  const problem = isJson ? content : {};
  throw new ApiError(response.status, problem.detail ?? `the service has answered with ${response.status}`, problem);
}

/** The address of a route, as for a link. */
export function apiUrl(path: string, id?: string | number, query?: unknown): string {
  const given = Object.entries(query ?? {}).filter(([, value]) => value != null && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `/api/v1/${path.replace(/\{\w+\}/, () => encodeURIComponent(id ?? ""))}${search && `?${search}`}`;
}

function method<M extends Method>(name: M) {
  return <P extends Path<M>>(path: P, { id, query, body, signal }: Options<M, P> = {}) =>
    send<Result<M, P>>(name.toUpperCase(), apiUrl(path, id, query), body, signal);
}

export const api = { get: method("get"), post: method("post"), put: method("put"), delete: method("delete") };

type Item<R> = R extends { features: (infer T)[] } ? T : R extends { items: (infer T)[] } ? T : never;

interface Page<T> {
  stream?: number;
  links?: { rel: string; href: string }[];
  features?: T[];
  items?: T[];
}

export interface Listing<T> {
  items: T[];
  /** The number after which the event stream goes on from this list. */
  stream: number;
  /** Whether there were more than `most`. */
  truncated: boolean;
}

/** Follows a list's pages, newest first, up to `most` items. */
export async function listAll<P extends Path<"get">>(
  path: P,
  { id, query, signal, most = 20_000 }: Options<"get", P> & { most?: number } = {},
): Promise<Listing<Item<Result<"get", P>>>> {
  type T = Item<Result<"get", P>>;
  const items: T[] = [];
  let stream: number | undefined;
  let after: string | null = null;
  do {
    const paging = { limit: Math.min(1000, most - items.length), after };
    const page: Page<T> = await send("GET", apiUrl(path, id, Object.assign({}, query, paging)), undefined, signal);
    stream ??= page.stream;
    items.push(...(page.features ?? page.items ?? []));
    // The link bears the service's public address, which need not be the one that this page came from.
    const next = page.links?.find((link) => link.rel === "next");
    after = next ? new URL(next.href, location.href).searchParams.get("after") : null;
  } while (after !== null && items.length < most);
  return { items, stream: stream ?? 0, truncated: after !== null };
}
