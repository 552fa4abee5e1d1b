import { useEffect, useRef } from "preact/hooks";
import { link, navigate } from "../lib/router";
import type { MapHandle, Selection } from "../map";
import { Button, Empty, Loading, Refusal, toast } from "../ui";
import { AlarmDetails } from "./AlarmDetails";
import { IncidentDetails, NoticeDetails, SituationDetails, TableDetails, ZoneDetails } from "./OtherDetails";
import type { Search, Subject } from "./subject";

interface DetailsProps extends Search {
  selection: Selection;
  map: MapHandle | null;
}

async function copyLink(): Promise<void> {
  try {
    await navigator.clipboard.writeText(location.href);
    toast("The link is copied");
  } catch {
    // A page that came without TLS has no clipboard.
    prompt("The link:", location.href);
  }
}

/** The panel about the selected thing. It takes the focus, and gives it back when it closes. */
export function Details({ selection, subject, error, retry, map }: DetailsProps) {
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    panel.current?.focus();
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus({ preventScroll: true }));
  }, []);
  return (
    <section ref={panel} class="details" aria-label="Details" tabIndex={-1}>
      <div class="details-bar">
        <span class="eyebrow">{subject?.kind ?? selection.kind}</span>
        {map && subject?.shapes[0] && (
          <Button kind="quiet" icon="pin" label="Show on the map" onClick={() => map.fit(subject.shapes)} />
        )}
        <Button kind="quiet" icon="link" label="Copy the link" onClick={copyLink} />
        <Button kind="quiet" icon="close" label="Back to the list" onClick={() => navigate(link(""))} />
      </div>
      <div class="details-body">
        <Refusal error={error} retry={retry} />
        {subject && <Body subject={subject} map={map} />}
        {subject === undefined && !error && <Loading />}
        {subject === null && (
          <Empty
            icon="search"
            title={selection.kind === "table" ? "This table is not open" : `There is no such ${selection.kind}`}
          >
            {selection.kind === "table" ? (
              <>
                One that was just asked for appears with the next round. One that has closed leaves a record only if it
                became <a href={link("incidents", selection.id)}>an incident</a>.
              </>
            ) : (
              "The link may be cut short, or what it named has been deleted with age."
            )}
          </Empty>
        )}
      </div>
    </section>
  );
}

function Body({ subject: { kind, it }, map }: { subject: Subject; map: MapHandle | null }) {
  switch (kind) {
    case "alarm":
      return <AlarmDetails alarm={it} />;
    case "incident":
      return <IncidentDetails incident={it} map={map} />;
    case "situation":
      return <SituationDetails situation={it} />;
    case "table":
      return <TableDetails table={it} />;
    case "notice":
      return <NoticeDetails notice={it} />;
    case "zone":
      return <ZoneDetails name={it} />;
  }
}
