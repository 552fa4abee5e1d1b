import { useEffect, useState } from "preact/hooks";
import { type Load, useLoad } from "../lib/hooks";
import { link, navigate } from "../lib/router";
import { EMPTY_PICTURE, loadPicture } from "../live/picture";
import { MapView, type Selection } from "../map";
import { Loaded } from "../ui";
import type { Changes } from "./changes";
import { Known } from "./Known";
import { PastBanner } from "./PastBanner";
import { inLink, type Period, timeInLink } from "./period";
import type { Records } from "./records";
import { Scrubber } from "./Scrubber";

/** Dragging asks the service only when it slows down. Browsers also limit how often an address may change. */
const SETTLE_MS = 120;

interface ReplayProps {
  period: Period;
  records: Records | undefined;
  changes: Load<Changes | undefined>;
}

export function Replay({ period, records, changes }: ReplayProps) {
  const clamp = (time: number) => Math.round(Math.min(period.to, Math.max(period.from, time)));
  const linked = clamp(timeInLink("at") ?? period.to);
  const [wanted, setWanted] = useState<number | null>(null);
  const [selection, setSelection] = useState<Selection | null>(null);
  useEffect(() => {
    if (wanted === null) return;
    const timer = setTimeout(() => {
      navigate(link("lookback", undefined, inLink(period, wanted)), { replace: true });
      setWanted((latest) => (latest === wanted ? null : latest));
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [wanted]);
  const known = useLoad(async (signal) => ({ at: linked, picture: await loadPicture(linked, signal) }), [linked]);

  // The banner names the moment of what is on the screen, which lags behind the one that is asked for.
  const shown = known.data?.at ?? linked;
  const shapes = records?.incidents.map(({ geometry }) => geometry) ?? [];
  return (
    <div class="replay">
      <PastBanner at={shown}>
        <a href={link("rules", undefined, inLink(period, shown))}>Rules at this moment</a>
        <a href={link("")}>Back to the present</a>
      </PastBanner>
      <div class="replay-map">
        <MapView
          label="Map of the past"
          picture={known.data?.picture ?? EMPTY_PICTURE}
          selection={selection}
          onSelect={setSelection}
          fit={shapes.length > 0 ? { key: "period", shapes } : null}
        />
      </div>
      <Scrubber
        period={period}
        at={wanted ?? linked}
        isShown={wanted === null && shown === linked}
        changes={changes}
        onChange={(time) => setWanted(clamp(time))}
      />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <section class="replay-list stack" aria-label="Known then" tabIndex={0}>
        <Loaded load={known} what="the past">
          {({ at, picture }) => <Known at={at} picture={picture} selection={selection} onSelect={setSelection} />}
        </Loaded>
      </section>
    </div>
  );
}
