// `#/rules/NAME` shows a rule, a context or a file. With `?at=TIME` the graph is lit as it was then.

import "./rules.css";
import { useEffect, useRef, useState } from "preact/hooks";
import { api, listAll } from "../api/client";
import { useLoad } from "../lib/hooks";
import { useKeys } from "../lib/keys";
import { link, navigate, route } from "../lib/router";
import { iso } from "../lib/time";
import { contexts, situations } from "../live/store";
import { PastBanner } from "../lookback/PastBanner";
import { timeInLink } from "../lookback/period";
import { Badge, Button, Callout, Empty, Loaded, Refusal, Segmented } from "../ui";
import { draftOf } from "./drafts";
import { Editor } from "./Editor";
import { Graph } from "./Graph";
import { ALWAYS } from "./layout";
import { OutlineList } from "./OutlineList";
import { standingOf } from "./standing";
import type { Outline, Rules } from "./types";

/** No event says that somebody has changed the rules. */
const REREAD_MS = 20_000;

/** An address in this view that keeps the moment. */
const href = (name?: string) => link("rules", name, Object.fromEntries(route.value.query));

export function RulesView({ id }: { id?: string }) {
  const rules = useLoad((signal) => api.get("rules", { signal }), []);
  useEffect(() => {
    const timer = setInterval(rules.reload, REREAD_MS);
    return () => clearInterval(timer);
  }, []);
  const at = timeInLink("at");
  return (
    <>
      {at !== null && (
        <PastBanner at={at}>
          <span>The rules are today's, lit as their contexts stood then.</span>
          <a href={link("lookback", undefined, Object.fromEntries(route.value.query))}>Look back</a>
          <a href={link("rules", id)}>Back to the present</a>
        </PastBanner>
      )}
      <div class="rules">
        <h1 class="visually-hidden">Rules</h1>
        <Loaded load={rules} what="the rules">
          {(data) => <Workbench rules={data} id={id} at={at} onChanged={rules.reload} />}
        </Loaded>
      </div>
    </>
  );
}

interface WorkbenchProps {
  rules: Rules;
  id: string | undefined;
  at: number | null;
  onChanged: () => void;
}

function Workbench({ rules: { files, outline }, id, at, onChanged }: WorkbenchProps) {
  const named = [...outline.rules, ...outline.contexts].find(({ name }) => name === id);
  const asked = files.find(({ name }) => name === (named?.file ?? id));
  const file = asked ?? files[0];
  if (!file) {
    return (
      <Empty icon="rules" title="No rules are running">
        Name a file of rules in the deployment, and reload it.
      </Empty>
    );
  }
  return (
    <div class="workbench">
      <Contexts key={at} outline={outline} selected={named?.name} at={at} />
      <div class="stack">
        {id && !asked && (
          <Callout tone="warn" icon="search">
            No rule named “{id}” is running. It may have been renamed or taken out.
          </Callout>
        )}
        {files.length > 1 && (
          <div class="row">
            <Segmented
              label="File"
              value={file.name}
              options={files.map((it) => [
                it.name,
                it.name + (draftOf(it) ? " (draft)" : it.edited ? " (edited)" : ""),
              ])}
              onChange={(name) => navigate(href(name))}
            />
          </div>
        )}
        <Editor key={file.name} file={file} selected={named?.name} onChanged={onChanged} />
      </div>
    </div>
  );
}

const FORMS = [
  ["graph", "Graph"],
  ["list", "List"],
] as const;

function Contexts({ outline, selected, at }: { outline: Outline; selected: string | undefined; at: number | null }) {
  const [form, setForm] = useState<"graph" | "list">("graph");
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  // The store has only those that hold, and one that holds initially is known by where it has ended.
  const states = useLoad(
    async (signal) => {
      const as_of = at === null ? undefined : iso(at);
      const all = await listAll("contexts", { query: { as_of }, signal });
      const past = as_of ? await listAll("situations", { query: { as_of, status: "active" }, signal }) : null;
      return { contexts: all.items, situations: past?.items };
    },
    [at ?? contexts.current.value],
  );

  const fold = (name: string) =>
    setFolded(new Set(folded.has(name) ? [...folded].filter((other) => other !== name) : [...folded, name]));
  const foldAll = () => setFolded(new Set(folded.size > 0 ? [] : [ALWAYS, ...outline.contexts.map((it) => it.name)]));
  const step = (by: number) => {
    const next = outline.rules[outline.rules.findIndex(({ name }) => name === selected) + by];
    if (next) navigate(href(next.name), { replace: true });
  };
  useKeys([
    { key: "j", does: "Next rule", run: () => step(1), repeats: true },
    { key: "k", does: "Previous rule", run: () => step(-1), repeats: true },
    { key: "f", does: "Fold or unfold all", run: foldAll },
  ]);

  const standing =
    states.data && standingOf(outline, states.data.contexts, states.data.situations ?? situations.current.value);
  const body = useRef<HTMLDivElement>(null);
  // On a phone the whole page would scroll, away from the editor.
  useEffect(() => {
    if (!body.current || body.current.scrollHeight <= body.current.clientHeight) return;
    body.current.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }, [selected, !standing]);
  const shown = standing && { outline, standing, selected, href };
  return (
    <section class="card stack contexts" aria-label="Contexts">
      <div class="row spread">
        <div class="row">
          <h2>Contexts</h2>
          <Badge tone={at === null ? "ok" : "violet"} icon={at === null ? "pulse" : "history"}>
            {at === null ? "Now" : "Past"}
          </Badge>
        </div>
        <div class="row">
          {form === "graph" && (
            <Button small kind="quiet" shortcut="f" onClick={foldAll}>
              {folded.size > 0 ? "Unfold all" : "Fold all"}
            </Button>
          )}
          <Segmented label="Form" value={form} options={FORMS} onChange={setForm} />
        </div>
      </div>
      <Refusal error={states.error} retry={states.reload} />
      <div class="contexts-body" ref={body}>
        {shown && (form === "graph" ? <Graph {...shown} folded={folded} onFold={fold} /> : <OutlineList {...shown} />)}
      </div>
      <p class="muted small">
        A rule runs while its context holds.{" "}
        {form === "graph" && "An arrow on the right starts a context, and a dashed line on the left ends one. "}
        Choose a rule to see its text.
      </p>
    </section>
  );
}
