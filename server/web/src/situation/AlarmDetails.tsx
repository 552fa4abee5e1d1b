import { apiUrl } from "../api/client";
import type { AlarmFeature } from "../api/types";
import { placeName } from "../lib/place";
import { link } from "../lib/router";
import { percent, words } from "../lib/words";
import { alarms, notices, situations } from "../live/store";
import { may } from "../shell/session";
import { Badge, Callout, Duration, Facts, SeverityBadge, StatusBadge, Time } from "../ui";
import { AlarmActions } from "./AlarmActions";
import { AlarmHistory } from "./AlarmHistory";
import { Heading, Incidents } from "./DetailParts";
import { SituationEntry } from "./OtherLists";
import { Group, IdLink } from "./Rows";
import { QUIET } from "./ranking";

function signed(by: string | null, at: string | null) {
  return (
    by &&
    at && (
      <>
        {by}, <Time at={at} />
      </>
    )
  );
}

export function AlarmDetails({ alarm }: { alarm: AlarmFeature }) {
  const it = alarm.properties;
  const isOpen = alarms.goesOn(alarm);
  const notice = it.notice && (
    <a href={link("notices", it.notice)}>{notices.get(it.notice)?.title ?? "See the notice"}</a>
  );
  return (
    <>
      <Heading title={it.headline} place={placeName(alarm.geometry)}>
        <SeverityBadge severity={it.severity} />
        <StatusBadge status={it.status} />
        {it.approved_by && (
          <Badge tone="accent" icon="megaphone">
            Public
          </Badge>
        )}
        {it.exercise && <Badge tone="warn">Exercise</Badge>}
      </Heading>
      {it.merged_into && (
        <Callout tone="accent" icon="link">
          It goes on as <IdLink page="alarms" id={it.merged_into} />.
        </Callout>
      )}
      {it.status === "subsided" && (
        <Callout tone={it.published ? "warn" : "neutral"}>
          The sources see it no more.
          {it.published && " The public was told of it, and gets no all-clear until a person gives one."}
        </Callout>
      )}
      {it.status === "active" && it.published && !it.approved_by && (
        <Callout tone="warn" icon="megaphone">
          It has changed since it was approved. The public keeps the older message until you approve it again.
        </Callout>
      )}
      {isOpen && may("expert") && <AlarmActions alarm={alarm} />}
      {it.instruction && (
        <Callout icon="megaphone">
          <strong>What people are to do:</strong> {it.instruction}
        </Callout>
      )}
      <Facts
        facts={[
          ["Source", it.faulty_source && <a href={link("sources", it.faulty_source)}>{it.faulty_source}</a>],
          [
            "Began",
            <>
              <Time at={it.start} />, {it.end ? "lasted" : "going on for"} <Duration from={it.start} to={it.end} />
            </>,
          ],
          ["Raised", <Time key="raised" at={it.raised_at} />],
          [
            "Certainty",
            it.certainty === "observed" ? "Observed" : `${words(it.certainty)}, ${percent(it.confidence)} sure`,
          ],
          ["Urgency", words(it.urgency)],
          ["Critical sites", it.sites.join(", ")],
          [
            "Pages nobody",
            it.quiet && (
              <>
                {QUIET[it.quiet]}
                {notice && ": "}
                {notice}
              </>
            ),
          ],
          ["Acknowledged", signed(it.acknowledged_by, it.acknowledged_at) ?? (isOpen && it.pages && "Not yet")],
          ["Assigned to", it.assigned_to],
          ["Approved", signed(it.approved_by, it.approved_at)],
          ["Ended by", it.ended_by],
        ]}
      />
      <Incidents title="Its incidents and their evidence" ids={it.incidents} />
      <Group title="Situations" items={it.situations.flatMap((id) => situations.get(id) ?? [])}>
        {(situation) => <SituationEntry key={situation.id} situation={situation} />}
      </Group>
      <AlarmHistory alarm={alarm} />
      <p class="muted small">
        {alarm.id} ·{" "}
        <a href={apiUrl("alarms/{id}.xml", alarm.id)} download={`${alarm.id}.xml`}>
          CAP message
        </a>
      </p>
    </>
  );
}
