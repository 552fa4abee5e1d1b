import { useState } from "preact/hooks";
import { api } from "../api/client";
import type { IncidentFeature, Notice, OpenTable, SituationFeature } from "../api/types";
import { isInZone, placeName } from "../lib/place";
import { link } from "../lib/router";
import { number, percent, words } from "../lib/words";
import { alarms, contexts, escalations, notices, now, situations } from "../live/store";
import { contextsOf, type MapHandle } from "../map";
import { may } from "../shell/session";
import { IncidentActions } from "../tools";
import { Badge, Button, Callout, Duration, Facts, FormDialog, StatusBadge, Time, toast } from "../ui";
import { Why } from "../why";
import { AlarmEntry } from "./AlarmList";
import { Heading, Incidents } from "./DetailParts";
import { ContextTags } from "./OtherLists";
import { Group, IdLink } from "./Rows";
import { ranked } from "./ranking";

function Period({ start, end }: { start: string; end: string | null }) {
  return (
    <>
      <Time at={start} />, {end ? "lasted" : "going on for"} <Duration from={start} to={end} />
    </>
  );
}

export function IncidentDetails({ incident, map }: { incident: IncidentFeature; map: MapHandle | null }) {
  const { id, label, status, confidence, start, end, detected_at, merged_into } = incident.properties;
  const alarm = alarms.all.value.find(({ properties }) => properties.incidents.includes(id) && !properties.merged_into);
  const within = situations.current.value.filter(({ properties }) => properties.incidents.includes(id));
  const links = within.map((it) => (
    <p key={it.id}>
      <a href={link("situations", it.id)}>{it.properties.title}</a>
    </p>
  ));
  return (
    <>
      <Heading title={words(label)} place={placeName(incident.geometry)}>
        <StatusBadge status={status} />
        <Badge>{percent(confidence)} sure</Badge>
      </Heading>
      <Facts
        facts={[
          ["Began", <Period key="period" start={start} end={end} />],
          ["Announced", <Time key="announced" at={detected_at} />],
          ["Goes on as", merged_into && <IdLink page="incidents" id={merged_into} />],
          ["Alarm", alarm && <a href={link("alarms", alarm.id)}>{alarm.properties.headline}</a>],
          ["Part of", links.length > 0 && links],
        ]}
      />
      <IncidentActions incident={incident} map={map} />
      <Why id={id} map={map} />
    </>
  );
}

/** A rule's own attribute, unless it is an area or the like. */
function detail(value: unknown) {
  if (typeof value === "number") return number(value);
  if (typeof value === "boolean") return value ? "Yes" : "No";
  return (
    typeof value === "string" &&
    (/^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(value) && Date.parse(value) ? <Time at={value} /> : value)
  );
}

export function SituationDetails({ situation: { id, geometry, properties: it } }: { situation: SituationFeature }) {
  return (
    <>
      <Heading title={it.title} place={placeName(geometry)}>
        <StatusBadge status={it.status} />
        <Badge>{percent(it.confidence)} sure</Badge>
      </Heading>
      {it.projected && it.status === "active" && (
        <Callout>
          The dashed outline on the map is its projected extent: how far it would reach if it went on as so far.
        </Callout>
      )}
      <Facts
        facts={[
          [
            "Began",
            <Period key="period" start={it.start} end={it.status === "active" ? null : (it.end ?? it.updated_at)} />,
          ],
          ["Recognised", <Time key="opened" at={it.opened_at} />],
          [
            "By the rule",
            <a key="rule" href={link("rules", it.rule)}>
              {it.rule}
            </a>,
          ],
          ["Expected nearby", it.expects && words(it.expects)],
          ...Object.entries(it.details).map(([name, value]) => [words(name), detail(value)] as const),
        ]}
      />
      <Group title="Alarms" items={alarms.current.value.filter(({ properties }) => properties.situations.includes(id))}>
        {(alarm) => <AlarmEntry key={alarm.id} alarm={alarm} plain />}
      </Group>
      <Incidents title="Its incidents and their evidence" ids={it.incidents} />
    </>
  );
}

export function TableDetails({ table }: { table: OpenTable }) {
  const escalation = escalations.current.value.find(({ incident }) => incident.id === table.id);
  return (
    <>
      <Heading title={`${words(table.label)}?`} place={placeName(table.bounds)}>
        <Badge>{percent(table.confidence)} sure</Badge>
      </Heading>
      <Callout>
        The agents are weighing what they see here. Nothing has been announced: it becomes an incident if the evidence
        grows, and otherwise closes or is put to a person.
      </Callout>
      <Facts
        facts={[
          ["Opened", <Time key="opened" at={table.opened_at} />],
          ["Because of", table.requested ? "A person's request" : "An anomaly"],
          ["Reports so far", table.reports],
          ["Escalation", escalation && <a href={link("escalations", escalation.id)}>It waits for an expert</a>],
        ]}
      />
    </>
  );
}

const NOTICE_EFFECTS = {
  planned: "Alarms of this kind here are shown, but page nobody.",
  road_works: "Alarms of this kind here are shown, but page nobody.",
  hazard: "This kind of incident is expected here, so less evidence announces it. Its alarms page as usual.",
  mute: "The alarms that it covers are shown, but page nobody.",
};

export function NoticeDetails({ notice }: { notice: Notice }) {
  const [isAsking, setIsAsking] = useState(false);
  const { id, title, kind, label, area, start, end, posted, lifted } = notice;
  const stands = notices.goesOn(notice);
  const state = lifted ? "Lifted" : !stands ? "Over" : Date.parse(start) > (now.value ?? 0) ? "To come" : "In force";
  const lift = async () => {
    await api.delete("notices/{id}", { id });
    toast(`Lifted: ${title}`);
  };
  return (
    <>
      <Heading title={title} place={area ? placeName(area) : "Everywhere"}>
        <Badge icon={kind === "mute" ? "bellOff" : "calendar"}>{words(kind)}</Badge>
        <Badge tone={state === "In force" ? "ok" : "neutral"}>{state}</Badge>
      </Heading>
      {stands && <Callout>{NOTICE_EFFECTS[kind]}</Callout>}
      <Facts
        facts={[
          ["About", label ? words(label) : "Every kind of alarm"],
          ["From", <Time key="start" at={start} format="dayTime" />],
          ["Until", <Time key="end" at={end} format="dayTime" />],
          ["Posted by", posted.by],
          ["Lifted by", lifted?.by],
        ]}
      />
      {stands && may("expert") && (
        <div class="row">
          <Button onClick={() => setIsAsking(true)}>Lift…</Button>
        </div>
      )}
      {isAsking && (
        <FormDialog
          title="Lift this notice?"
          submit="Lift the notice"
          onSubmit={lift}
          onClose={() => setIsAsking(false)}
        >
          <p>“{title}” stops holding now. Alarms that it has kept quiet may page.</p>
        </FormDialog>
      )}
    </>
  );
}

export function ZoneDetails({ name }: { name: string }) {
  const holding = contextsOf(name, contexts.current.value);
  const here = ranked(alarms.current.value.filter(({ geometry }) => isInZone(geometry, name)));
  return (
    <>
      <Heading title={name} />
      {holding.length > 0 ? (
        <ContextTags contexts={holding} />
      ) : (
        <p class="muted">No rule has put it in a special context.</p>
      )}
      {here.length === 0 && <p class="muted">No open alarm has its middle here.</p>}
      <Group title="Alarms" items={here}>
        {(alarm) => <AlarmEntry key={alarm.id} alarm={alarm} plain />}
      </Group>
    </>
  );
}
