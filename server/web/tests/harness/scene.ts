// Things to look at. They use the data clock, so that nothing depends on the real time.

import { expect } from "@playwright/test";
import type { AlarmFeature, Escalation, IncidentFeature } from "../../src/api/types";
import type { Service } from "./service";

/** A deployment. Keys go before it, and sections after it. */
export const TOWN = `name = "Testing Town"\ntimezone = "Europe/Berlin"\n[service]\nclock = "data"\n`;

/** So many minutes after 13:00 CET on 1 March 2025. */
export function at(minute: number): string {
  return new Date(Date.parse("2025-03-01T12:00:00Z") + minute * 60_000).toISOString();
}

export function circle(lon: number, lat = 50, radius_m = 400) {
  return { type: "Point", coordinates: [lon, lat], radius_m };
}

/** A strong report on the five minutes before `minute`. */
export function report(label: string, lon: number, minute: number, lat = 50) {
  return {
    id: `${lon}/${lat}/${minute}`,
    generated_at: at(minute),
    interval: { start: at(minute - 5), end: at(minute) },
    area: circle(lon, lat),
    log_likelihoods: { [label]: 12, not_incident: 0 },
    observed: 90,
    expected: 10,
  };
}

/** Polls until there is something. */
export async function waitFor<T>(what: string, look: () => Promise<T | undefined>): Promise<T> {
  let found: T | undefined;
  await expect.poll(async () => (found = await look()), { message: what, intervals: [100] }).toBeDefined();
  return found as T;
}

export class Scene {
  constructor(private readonly service: Service) {}

  async post(agent: string, reports: unknown): Promise<void> {
    await this.service.call("POST", "reports", reports, this.service.token("agent", agent));
  }

  /** Moves the data clock on, with a report of calm far away. */
  tick(minute: number): Promise<void> {
    return this.post("north", {
      ...report("incident", -120, minute),
      log_likelihoods: { incident: -3, not_incident: 0 },
    });
  }

  /** Has two agents see something, each twice. The clock is then at `minute + 6`. */
  async incident(label: string, lon: number, minute: number): Promise<IncidentFeature> {
    for (const time of [minute, minute + 5]) {
      for (const agent of ["north", "south"]) await this.post(agent, report(label, lon, time));
    }
    await this.tick(minute + 6);
    return this.first(`incidents?label=${label}&bbox=${lon},50,${lon},50`);
  }

  /** The same, and returns its alarm. */
  async alarm(label: string, lon: number, minute: number): Promise<AlarmFeature> {
    await this.incident(label, lon, minute);
    return this.first(`alarms?bbox=${lon},50,${lon},50`);
  }

  /** Has one agent see something once, which is too little to announce. The clock is then at `minute + 7`. */
  async escalation(label: string, lon: number, minute: number): Promise<Escalation> {
    await this.post("north", report(label, lon, minute));
    await this.tick(minute + 7);
    return this.first(`escalations?status=open&bbox=${lon},50,${lon},50`);
  }

  private first<T>(list: string): Promise<T> {
    return waitFor(list, async () => (await this.service.list<T>(list))[0]);
  }
}
