// Who is logged in. The service is followed for exactly as long as somebody is.

import { batch, effect, signal, untracked } from "@preact/signals";
import { ApiError, api, unauthenticated } from "../api/client";
import type { Identity, Role } from "../api/types";
import { follow, forget } from "../live/follow";

const RETRY_MS = 2000;

export const identity = signal<Identity | null>(null);
/** Why nobody is logged in. */
export const absence = signal<"checking" | "unreachable" | "anonymous" | "expired">("checking");

/** While a logout is under way. A request sent then would be refused, and taken for an expired session. */
const leaving = signal(false);

const RANKS: Record<Role, number> = { agent: 0, viewer: 1, expert: 2, admin: 3 };

/** Whether the person has this role or a higher one. */
export function may(role: Role): boolean {
  return identity.value !== null && RANKS[identity.value.role] >= RANKS[role];
}

function begin(who: Identity): void {
  batch(() => {
    unauthenticated.value = false;
    identity.value = who;
  });
}

function end(why: "anonymous" | "expired"): void {
  batch(() => {
    identity.value = null;
    absence.value = why;
  });
  forget();
}

/** Takes up the session of a cookie, as a login link leaves one. */
export async function resumeSession(): Promise<void> {
  try {
    begin(await api.get("session"));
  } catch (error) {
    const isRefused = error instanceof ApiError && error.status === 401;
    absence.value = isRefused ? "anonymous" : "unreachable";
    if (!isRefused) setTimeout(resumeSession, RETRY_MS);
  }
}

export async function logIn(name: string, password: string): Promise<void> {
  begin(await api.post("login", { body: { name, password } }));
}

export async function logOut(): Promise<void> {
  leaving.value = true;
  try {
    await api.post("logout");
    end("anonymous");
  } finally {
    leaving.value = false;
  }
}

effect(() => (identity.value && !leaving.value ? untracked(follow) : undefined));
effect(() => {
  if (unauthenticated.value && identity.peek()) untracked(() => end("expired"));
});
