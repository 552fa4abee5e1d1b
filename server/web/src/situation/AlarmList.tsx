import type { AlarmFeature } from "../api/types";
import { useAction } from "../lib/hooks";
import { placeName } from "../lib/place";
import { count, words } from "../lib/words";
import { callsForAttention, incidents } from "../live/store";
import { may } from "../shell/session";
import { Ago, Badge, Button, Empty, Refusal, SeverityMark } from "../ui";
import { narrowings, shown } from "./filter";
import { Entry, Group } from "./Rows";
import { QUIET, STANDINGS, standing } from "./ranking";
import { takeStep } from "./steps";

export function AlarmList() {
  const { alarms } = shown.value;
  if (alarms.length === 0) {
    return narrowings.value ? (
      <Empty icon="filter" title="No alarm matches" />
    ) : (
      <Empty icon="check" title="No open alarms">
        A new one appears here by itself.
      </Empty>
    );
  }
  return (
    <>
      {STANDINGS.map((title) => (
        <Group key={title} title={title} items={alarms.filter((alarm) => standing(alarm) === title)}>
          {(alarm) => <AlarmEntry key={alarm.id} alarm={alarm} />}
        </Group>
      ))}
    </>
  );
}

export function AlarmEntry({ alarm, plain }: { alarm: AlarmFeature; plain?: boolean }) {
  const action = useAction();
  const { headline, severity, status, raised_at, incidents: ids, faulty_source } = alarm.properties;
  const calls = callsForAttention(alarm) && !plain;
  const acknowledge = (event: MouseEvent) => {
    // The second half of a double click would land on the alarm that has moved up into this one's place.
    if (event.detail < 2) void action.run(() => takeStep("acknowledge", alarm));
  };
  return (
    <Entry
      to={{ kind: "alarm", id: alarm.id }}
      title={headline}
      class={`alarm-entry tone-${severity} ${calls ? "calls" : ""}`}
      mark={<SeverityMark severity={severity} hollow={status !== "active"} />}
      aside={<Ago at={raised_at} />}
    >
      <p class="muted">{faulty_source ? "A source at fault" : placeName(alarm.geometry)}</p>
      {ids.length > 1 && <OtherKinds alarm={alarm} />}
      <div class="entry-foot small">
        <p class="row">
          <strong class="entry-severity">{words(severity)}</strong>
          <AlarmBadges alarm={alarm} />
        </p>
        {calls && may("expert") && (
          <Button small icon="check" aria-busy={action.busy} onClick={acknowledge}>
            Acknowledge
          </Button>
        )}
      </div>
      <Refusal error={action.error} />
    </Entry>
  );
}

/** One headline can stand for several incidents, and must not hide a fire among them. */
function OtherKinds({ alarm: { properties } }: { alarm: AlarmFeature }) {
  const own = properties.incidents.flatMap((id) => incidents.get(id)?.properties ?? []);
  const kinds = [...new Set(own.filter(({ status }) => status === "active").map(({ label }) => label))];
  return (
    <p class="small">
      {[count(properties.incidents.length, "incident"), words(kinds.join(", ")).toLowerCase()]
        .filter(Boolean)
        .join(": ")}
    </p>
  );
}

function AlarmBadges({ alarm }: { alarm: AlarmFeature }) {
  const { status, quiet, repeats, acknowledged_by, assigned_to, approved_by, published, sites } = alarm.properties;
  return (
    <>
      {sites.length > 0 && <span class="muted">{count(sites.length, "critical site")}</span>}
      {status === "subsided" && (
        <Badge tone={published ? "warn" : "neutral"}>{published ? "Awaits all-clear" : "Subsided"}</Badge>
      )}
      {quiet && quiet !== "policy" && <Badge icon="bellOff">{QUIET[quiet]}</Badge>}
      {repeats > 0 && callsForAttention(alarm) && <Badge icon="bell">Paged {repeats + 1} times</Badge>}
      {acknowledged_by && <Badge icon="check">{acknowledged_by}</Badge>}
      {assigned_to && <Badge icon="user">For {assigned_to}</Badge>}
      {approved_by && (
        <Badge tone="accent" icon="megaphone">
          Public
        </Badge>
      )}
    </>
  );
}
