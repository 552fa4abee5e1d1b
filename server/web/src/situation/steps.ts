import { api } from "../api/client";
import type { AlarmFeature } from "../api/types";
import { alarms } from "../live/store";
import { toast } from "../ui";

const DONE = {
  acknowledge: "Acknowledged",
  assign: "Assignment changed",
  approve: "Approved for the public",
  "all-clear": "All-clear given",
  close: "Closed",
};

export type Step = keyof typeof DONE;

/** `alarm` is the revision that the person has seen. The service refuses the step if it has worsened since. */
export async function takeStep(step: Step, alarm: AlarmFeature, more: { to?: string | null; note?: string } = {}) {
  const body = { seen: alarm.properties.revision, ...more };
  alarms.put(await api.post(`alarms/{id}/${step}`, { id: alarm.id, body }));
  toast(`${DONE[step]}: ${alarm.properties.headline}`);
}
