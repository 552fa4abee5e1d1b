import "./escalations.css";
import { useEffect, useMemo, useState } from "preact/hooks";
import { api } from "../api/client";
import type { Escalation } from "../api/types";
import { useLoad } from "../lib/hooks";
import { useKeys } from "../lib/keys";
import { placeName } from "../lib/place";
import { link, navigate, route } from "../lib/router";
import { words } from "../lib/words";
import { escalations, picture } from "../live/store";
import { type MapHandle, MapView, selectionLink } from "../map";
import { hiddenLayers } from "../situation/Layers";
import { Callout, Empty, Loading, Refusal } from "../ui";
import { deed } from "../why/wording";
import type { Reply } from "./Answer";
import { Case, IncidentLink } from "./Case";
import { Closed, isPassed, Queue, waiting } from "./Queue";

interface Given {
  escalation: Escalation;
  reply: Reply;
}

function Receipt({ escalation, reply }: Given) {
  const { label, bounds } = escalation.incident;
  return (
    <Callout tone="ok" icon="check">
      <strong>{words(label)}</strong>, {placeName(bounds)}: you{" "}
      {reply.decision === "pass" ? "left it to others" : deed(reply)}. <IncidentLink {...{ escalation, reply }} />
    </Callout>
  );
}

export function EscalationsView({ id }: { id?: string }) {
  const [map, setMap] = useState<MapHandle | null>(null);
  const [given, setGiven] = useState<Given | null>(null);
  const queue = waiting();

  // The address always names the one on the screen, so that a newcomer to the queue cannot take an answer meant for it.
  const first = queue.find((it) => !isPassed(it))?.id;
  useEffect(() => {
    const isHere = route.peek().page === "escalations" && !route.peek().id;
    if (isHere && first) navigate(link("escalations", first), { replace: true });
  }, [id, first]);

  const live = id ? escalations.get(id) : undefined;
  const stored = useLoad(
    async (signal) => (id && !live ? api.get("escalations/{id}", { id, signal }) : null),
    [id, !live],
  );
  const shown = live ?? (stored.data?.id === id ? stored.data : undefined);

  const step = (by: number) => {
    const next = queue[queue.findIndex((it) => it.id === id) + by];
    if (next) navigate(link("escalations", next.id));
  };
  useKeys([
    { key: "j", does: "Next escalation", run: () => step(1), repeats: true },
    { key: "k", does: "Previous escalation", run: () => step(-1), repeats: true },
  ]);

  const moveOn = (escalation: Escalation, reply: Reply) => {
    setGiven({ escalation, reply });
    const next = waiting().find((it) => it.id !== escalation.id && !isPassed(it));
    if (route.peek().id === escalation.id) navigate(link("escalations", next?.id));
  };

  const draft = shown?.incident;
  const highlights = useMemo(() => (draft?.footprint ?? []).map((shape) => ({ shape, colour: "violet" })), [draft]);
  return (
    <div class="escalations">
      <div class="escalations-side">
        <div class="escalations-queue stack">
          <h1>Escalations</h1>
          <p class="muted small">
            {queue.length > 0 ? `${queue.length} waiting, the most pressing first` : "None is waiting"}
          </p>
          <Queue current={id} />
        </div>
        <Closed current={id} />
      </div>
      <div class="escalations-map">
        <MapView
          picture={picture.value}
          selection={id ? { kind: "escalation", id } : null}
          highlights={highlights}
          hidden={hiddenLayers.value}
          fit={shown && { key: shown.id, shapes: [shown.incident.bounds] }}
          onReady={setMap}
          onSelect={(it) => it && it.kind !== "zone" && it.kind !== "table" && navigate(selectionLink(it))}
        />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <section class="escalations-case stack" aria-label="Escalation" tabIndex={0}>
        <div role="status" class="receipt">
          {given && <Receipt {...given} />}
        </div>
        {shown && <Case key={shown.id} escalation={shown} map={map} takesFocus={given !== null} onAnswered={moveOn} />}
        {id && !shown && (stored.error ? <Refusal error={stored.error} retry={stored.reload} /> : <Loading />)}
        {!id && !first && (
          <Empty icon="check" title="Nothing is waiting for you">
            When a table cannot decide, its question appears here.
          </Empty>
        )}
      </section>
    </div>
  );
}
