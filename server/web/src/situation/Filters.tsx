import { useRef } from "preact/hooks";
import type { Severity } from "../api/types";
import { useKeys } from "../lib/keys";
import { count, SEVERITIES, words } from "../lib/words";
import { alarms, overview } from "../live/store";
import { Button, Callout, Check, Field, LabelOptions, Popover } from "../ui";
import { filter, hiddenCalls, NO_FILTER, narrowings, shown } from "./filter";

function set(change: Partial<typeof NO_FILTER>): void {
  filter.value = { ...filter.value, ...change };
}

export function Filters() {
  const search = useRef<HTMLInputElement>(null);
  useKeys([{ key: "/", does: "Search", run: () => search.current?.focus() }]);
  const hidden = alarms.current.value.length - shown.value.alarms.length;
  const children = narrowings.value ? `Filter (${narrowings.value})` : "Filter";
  return (
    <>
      <div class="filters">
        <input
          ref={search}
          type="search"
          aria-label="Search"
          placeholder="Search by kind, place or id"
          value={filter.value.text}
          onInput={(event) => set({ text: event.currentTarget.value })}
        />
        <Popover button={{ icon: "filter", children }}>
          <Choices />
        </Popover>
      </div>
      {narrowings.value > 0 && (
        <Callout
          tone={hiddenCalls.value ? "danger" : "accent"}
          icon={hiddenCalls.value ? "alert" : "filter"}
          role="status"
        >
          The filter hides {count(hidden, "alarm")}
          {hiddenCalls.value > 0 && <strong>, of which {count(hiddenCalls.value, "needs", "need")} attention</strong>}.{" "}
          <Button small onClick={() => set(NO_FILTER)}>
            Show all
          </Button>
        </Callout>
      )}
    </>
  );
}

function Choices() {
  const { label, severity, source, mine } = filter.value;
  return (
    <>
      <Field label="Kind">
        <select value={label} onChange={(event) => set({ label: event.currentTarget.value })}>
          <LabelOptions />
        </select>
      </Field>
      <Field label="Severity">
        <select value={severity} onChange={(event) => set({ severity: event.currentTarget.value as Severity })}>
          {SEVERITIES.map((it) => (
            <option key={it} value={it}>
              {it === NO_FILTER.severity ? "Any" : `At least ${it}`}
            </option>
          ))}
        </select>
      </Field>
      <Field label="Seen by">
        <select value={source} onChange={(event) => set({ source: event.currentTarget.value })}>
          <option value="">Any source</option>
          {overview.value?.sources.map(({ name }) => (
            <option key={name} value={name}>
              {words(name)}
            </option>
          ))}
        </select>
      </Field>
      <Check checked={mine} onChange={(checked) => set({ mine: checked })}>
        Only alarms that I deal with
      </Check>
    </>
  );
}
