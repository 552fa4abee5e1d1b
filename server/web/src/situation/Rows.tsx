// The pieces from which the lists are made.

import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { IncidentFeature } from "../api/types";
import { placeName } from "../lib/place";
import { link, route } from "../lib/router";
import { count, number, percent, words } from "../lib/words";
import { type Selection, selectionLink } from "../map";
import { Ago, Button } from "../ui";

/** Several screens full. Drawing thousands would make every update slow, and nobody reads that far: they search. */
const PAGE = 30;

interface GroupProps<T> {
  title: string;
  items: readonly T[];
  children: (item: T) => ComponentChildren;
}

/** A heading with a count, and the first of the items. With none it is nothing. */
export function Group<T>({ title, items, children }: GroupProps<T>) {
  const [most, setMost] = useState(PAGE);
  return items.length === 0 ? null : (
    <section class="entries" aria-label={title}>
      <p class="eyebrow">
        {title} · {number(items.length)}
      </p>
      <ul class="bare-list">{items.slice(0, most).map(children)}</ul>
      {items.length > most && (
        <Button small onClick={() => setMost(most + 2 * PAGE)}>
          Show more of the other {number(items.length - most)}
        </Button>
      )}
    </section>
  );
}

interface EntryProps {
  to: Selection;
  title: string;
  mark?: ComponentChildren;
  aside?: ComponentChildren;
  class?: string;
  children?: ComponentChildren;
}

/** One thing in a list. All of it is its link, but for the buttons in it. */
export function Entry({ to, title, mark, aside, class: look = "", children }: EntryProps) {
  const href = selectionLink(to);
  const isSelected = route.value.id === to.id && route.value.page === `${to.kind}s`;
  const entry = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (isSelected) entry.current?.scrollIntoView({ block: "nearest" });
  }, [isSelected]);
  return (
    <li ref={entry} class={`entry ${look}`}>
      {mark}
      <div class="entry-body">
        <div class="entry-head">
          <a href={href} aria-current={isSelected || undefined}>
            {title}
          </a>
          {aside && <span class="muted small">{aside}</span>}
        </div>
        {children}
      </div>
    </li>
  );
}

export function IncidentEntry({ incident: { id, geometry, properties } }: { incident: IncidentFeature }) {
  const { label, status, start, confidence, sources } = properties;
  const aside = status === "active" ? <Ago at={start} /> : words(status);
  return (
    <Entry to={{ kind: "incident", id }} title={words(label)} aside={aside}>
      <p class="muted small">{placeName(geometry)}</p>
      <p class="muted small">
        {percent(confidence)} sure · seen by {sources.length > 0 ? sources.join(", ") : count(0, "source")}
      </p>
    </Entry>
  );
}

/** For a thing of which only the id is at hand. */
export function IdLink({ page, id }: { page: "incidents" | "alarms" | "situations" | "notices"; id: string }) {
  return <a href={link(page, id)}>{id}</a>;
}
