// `#/lookback?from=TIME&to=TIME&at=TIME` shows a moment; `#/lookback/figures` and `#/lookback/report` the period.

import "./lookback.css";
import { useLayoutEffect } from "preact/hooks";
import { useLoad } from "../lib/hooks";
import { link, navigate, route } from "../lib/router";
import { now } from "../live/store";
import { Callout, Empty, Loaded, Refusal, Segmented } from "../ui";
import { loadChanges } from "./changes";
import { Export } from "./Export";
import { Figures } from "./Figures";
import { PeriodPicker } from "./PeriodPicker";
import { inLink, type Period, periodInLink, timeInLink } from "./period";
import { Replay } from "./Replay";
import { Report } from "./Report";
import { loadRecords } from "./records";

const TABS = [
  ["", "Replay"],
  ["figures", "Figures"],
  ["report", "Report"],
] as const;

type Tab = (typeof TABS)[number][0];

export function LookbackView({ id }: { id?: string }) {
  const tab = TABS.find(([name]) => name === id)?.[0] ?? "";
  // Once there is a time, its passing must not draw this view again.
  const present = now.peek() ?? now.value;
  const period = present === null ? null : periodInLink(present);
  const isPinned = period?.from === timeInLink("from") && period?.to === timeInLink("to");
  // The address always names the period, so that it shows the same to whoever opens it later.
  useLayoutEffect(() => {
    if (!period || isPinned) return;
    navigate(link("lookback", tab, inLink(period, timeInLink("at") ?? undefined)), { replace: true });
  });
  if (period) return isPinned ? <Lookback key={`${period.from} ${period.to}`} period={period} tab={tab} /> : null;
  return (
    <>
      <h1 class="visually-hidden">Look back</h1>
      <Empty icon="history" title="There is no past yet">
        The service's time starts with its first record.
      </Empty>
    </>
  );
}

function Lookback({ period, tab }: { period: Period; tab: Tab }) {
  const records = useLoad((signal) => loadRecords(period, signal), []);
  const changes = useLoad(async (signal) => records.data && loadChanges(records.data, signal), [records.data]);
  const choose = (chosen: Period) => navigate(link("lookback", tab, inLink(chosen)));
  const open = (chosen: Tab) => navigate(link("lookback", chosen, Object.fromEntries(route.value.query)));
  return (
    <>
      <div class="lookback-bar row screen-only">
        <h1>Look back</h1>
        <Segmented label="Part" value={tab} options={TABS} onChange={open} />
        <PeriodPicker period={period} onChange={choose} />
        <Export records={records.data} />
      </div>
      {records.data?.truncated && (
        <Callout tone="warn" icon="alert">
          This period holds too much to read at once, so figures and exports lack its oldest part. Choose a shorter one.
        </Callout>
      )}
      {tab === "" ? (
        <>
          <Refusal error={records.error} retry={records.reload} />
          <Replay period={period} records={records.data} changes={changes} />
        </>
      ) : (
        <Loaded load={records} what="the period">
          {(data) =>
            tab === "figures" ? (
              <Figures records={data} />
            ) : (
              <Report records={data} changes={changes} onPeriod={choose} />
            )
          }
        </Loaded>
      )}
    </>
  );
}
