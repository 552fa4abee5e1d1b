import { listAll } from "../api/client";
import type { AlarmFeature, Schemas } from "../api/types";
import { useLoad } from "../lib/hooks";
import { Loaded, Time } from "../ui";

/** A flood is revised every few minutes for days, so this is a few hours of one. */
const MOST_REVISIONS = 200;

type Alarm = Schemas["Alarm"];

/** What a person would say has changed. Small moves of its area or confidence are nothing. */
function news({ change, alarm }: Schemas["AlarmEvent"], before: Alarm | undefined): string {
  if (change === "raised") return `Raised as “${alarm.headline}”, ${alarm.severity}`;
  if (change === "repeated") return "Paged again";
  if (!before) return "";
  const differs = (part: (it: Alarm) => unknown) => part(alarm) !== part(before);
  const sites = alarm.sites.filter((site) => !before.sites.includes(site));
  const parts = [
    change === "worsened" && "worsened",
    differs((it) => it.status) &&
      `${alarm.status === "active" ? "active again" : alarm.status}${alarm.ended ? ` by ${alarm.ended.by}` : ""}`,
    differs((it) => it.headline) && `now “${alarm.headline}”`,
    differs((it) => it.severity) && `now ${alarm.severity}`,
    differs((it) => it.certainty) && alarm.certainty === "observed" && "confirmed by an expert",
    alarm.incidents.length > before.incidents.length && `now of ${alarm.incidents.length} incidents`,
    sites.length > 0 && `reached ${sites.join(", ")}`,
    differs((it) => it.acknowledged?.by) && alarm.acknowledged && `acknowledged by ${alarm.acknowledged.by}`,
    differs((it) => it.approved?.by) && (alarm.approved ? `approved by ${alarm.approved.by}` : "lost its approval"),
    differs((it) => it.assigned_to) && `assigned to ${alarm.assigned_to ?? "nobody"}`,
  ];
  const text = parts.filter(Boolean).join("; ");
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function AlarmHistory({ alarm: { id, properties } }: { alarm: AlarmFeature }) {
  const load = useLoad(
    (signal) => listAll("alarms/{id}/revisions", { id, most: MOST_REVISIONS, signal }),
    [id, properties.revision],
  );
  return (
    <section class="stack">
      <h3>What has happened</h3>
      <Loaded load={load} what="its history">
        {({ items, truncated }) => (
          <ol class="bare-list alarm-history small">
            {items.map(({ number, record }, index) => {
              const text = news(record, items[index + 1]?.record.alarm);
              return text ? (
                <li key={number}>
                  <Time at={record.alarm.updated_at} />
                  <span>{text}</span>
                </li>
              ) : null;
            })}
            {truncated && <li class="muted">Earlier revisions are left out.</li>}
          </ol>
        )}
      </Loaded>
    </section>
  );
}
