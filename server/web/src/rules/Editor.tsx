import { useEffect, useState } from "preact/hooks";
import { ApiError, api } from "../api/client";
import { type Load, useLoad } from "../lib/hooks";
import { useKeys } from "../lib/keys";
import { link } from "../lib/router";
import { count } from "../lib/words";
import { may } from "../shell/session";
import { Badge, Button, Callout, Dialog, FormDialog, Refusal, Time, toast } from "../ui";
import { Code, type Spot } from "./Code";
import { draftOf, setDraft } from "./drafts";
import { Trial } from "./Trial";
import type { RuleCheck, RuleFile } from "./types";

/** A pause in typing. */
const PAUSE_MS = 400;

/** A failing test spells out every corner, which buries what went wrong. */
const POLYGON = /\{"type":"(?:Multi)?Polygon"[^}]*\}/g;

type Checked = RuleCheck & { text: string };

function useCheck(file: RuleFile, text: string): Load<Checked | null> {
  return useLoad(
    async (signal) => {
      if (!may("expert")) return null;
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      return { text, ...(await api.post("rules/{file}/check", { id: file.name, body: text, signal })) };
    },
    [file.name, text],
  );
}

/** A draft moves lines about, so this goes by the text, and not by the outline. */
function lineOf(name: string | undefined, text: string): number | undefined {
  const declared = (line: string) => /^\s*(?:rule|context|state)\s+([\p{L}\p{N}_]+)/u.exec(line)?.[1];
  return name ? text.split("\n").findIndex((line) => declared(line) === name) + 1 || undefined : undefined;
}

interface EditorProps {
  file: RuleFile;
  /** The rule or context to show. */
  selected: string | undefined;
  /** Reads the rules again. */
  onChanged: () => void;
}

export function Editor({ file, selected, onChanged }: EditorProps) {
  const draft = draftOf(file);
  const [text, version] = [draft?.text ?? file.text, draft?.version ?? file.version];
  const check = useCheck(file, text);
  const [spot, setSpot] = useState<Spot>();
  const [dialog, setDialog] = useState<"trial" | "apply" | "discard" | "revert" | "running" | null>(null);
  const markedLine = lineOf(selected, text);
  useEffect(() => setSpot(markedLine ? { line: markedLine } : undefined), [selected]);
  useKeys([{ key: "e", does: "Go to the editor", run: () => setSpot({ line: markedLine ?? 1, focus: true }) }]);

  const here = (all: RuleCheck["faults"] = []) => all.filter((fault) => fault.file === file.name);
  const isSound = check.data?.text === text && check.data.faults.length === 0;
  const failing = check.data?.failed_tests.length ?? 0;
  const isOvertaken = version !== file.version;
  const close = () => setDialog(null);
  const apply = async () => {
    try {
      await api.put("rules/{file}", { id: file.name, query: { version }, body: text });
      toast(`The new ${file.name} is running`);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409)) throw error;
      throw new ApiError(409, `${error.message} Your draft is kept. Cancel, and compare it with what runs now`);
    } finally {
      onChanged();
    }
  };
  // The draft goes only once the running text is the same, so that the old text never flashes up.
  useEffect(() => void (draft || setDraft(file, undefined)), [file.version]);

  return (
    <section class="card stack editor" aria-label="Editor">
      <div class="row spread">
        <div class="row">
          <h2>{file.name}</h2>
          {draft && (
            <Badge tone="warn" icon="edit">
              Draft, not running
            </Badge>
          )}
          {!may("expert") && <span class="muted small">Your role can only read it.</span>}
        </div>
        {may("expert") && (
          <div class="row">
            {draft && (
              <Button kind="quiet" onClick={() => setDialog("discard")}>
                Discard draft
              </Button>
            )}
            <Button icon="history" disabled={!isSound} onClick={() => setDialog("trial")}>
              Try on past data
            </Button>
            {may("admin") ? (
              <Button kind="primary" disabled={!draft || !isSound || isOvertaken} onClick={() => setDialog("apply")}>
                Apply
              </Button>
            ) : (
              <span class="muted small">Only an admin can apply a draft.</span>
            )}
          </div>
        )}
      </div>
      {file.edited && (
        <Callout tone={file.file_has_changed ? "warn" : "neutral"} icon={file.file_has_changed ? "alert" : "edit"}>
          Edited here by {file.edited.by}, <Time at={file.edited.at} format="full" />. This text runs in place of the
          file. {file.file_has_changed && <strong>The file has changed since, to no effect. </strong>}
          {may("admin") && (
            <Button small onClick={() => setDialog("revert")}>
              Revert to the file
            </Button>
          )}
        </Callout>
      )}
      {isOvertaken && (
        <Callout tone="warn" icon="alert" role="alert">
          <strong>The running rules have changed since you began this draft.</strong> Applying it would undo that
          change.{" "}
          <Button small onClick={() => setDialog("running")}>
            Compare
          </Button>
        </Callout>
      )}
      <Code
        label={`Text of ${file.name}`}
        text={text}
        onInput={
          may("expert") ? (next) => setDraft(file, next === file.text ? undefined : { text: next, version }) : undefined
        }
        faults={here(check.data?.faults)}
        failedTests={here(check.data?.failed_tests)}
        spot={spot}
        markedLine={markedLine}
      />
      <Refusal error={check.error} retry={check.reload} />
      {may("expert") && <Verdict file={file} check={check} onGo={setSpot} />}

      {dialog === "trial" && <Trial file={file.name} text={text} onClose={close} />}
      {dialog === "apply" && (
        <FormDialog title={`Apply ${file.name}?`} submit="Apply now" onSubmit={apply} onClose={close}>
          <p>
            The draft runs at once, also on the incidents that are going on. It may open situations and raise alarms,
            and situations that it no longer finds are ended or retracted.
          </p>
          {failing > 0 && (
            <Callout tone="warn" icon="alert">
              {count(failing, "test fails", "tests fail")}.
            </Callout>
          )}
        </FormDialog>
      )}
      {dialog === "discard" && (
        <FormDialog
          title="Discard the draft?"
          submit="Discard"
          danger
          onSubmit={async () => setDraft(file, undefined)}
          onClose={close}
        >
          <p>What you have typed is lost. The running rules stay as they are.</p>
        </FormDialog>
      )}
      {dialog === "revert" && (
        <FormDialog
          title={`Revert ${file.name}?`}
          submit="Revert"
          danger
          onSubmit={() =>
            api.delete("rules/{file}", { id: file.name, query: { version: file.version } }).finally(onChanged)
          }
          onClose={close}
        >
          <p>The deployment's own file runs again at once. The edited text stays in the audit trail.</p>
        </FormDialog>
      )}
      {dialog === "running" && (
        <Comparison
          running={file.text}
          draft={text}
          onKeep={() => setDraft(file, { text, version: file.version })}
          onClose={close}
        />
      )}
    </section>
  );
}

function Verdict({ file, check, onGo }: { file: RuleFile; check: Load<Checked | null>; onGo: (spot: Spot) => void }) {
  const { faults = [], failed_tests: failed = [], tests = 0 } = check.data ?? {};
  const tone = faults.length > 0 ? "danger" : failed.length > 0 ? "warn" : "ok";
  const summary = {
    danger: `${count(faults.length, "error")}: this cannot run`,
    warn: `No errors, but ${failed.length} of ${count(tests, "test")} failed`,
    ok: tests > 0 ? `No errors, and ${count(tests, "test")} passed` : "No errors, and no tests",
  }[tone];
  return (
    <div class="verdict" role="status" aria-busy={check.loading}>
      {check.data && !check.error && (
        <Badge tone={tone} icon={tone === "ok" ? "check" : "alert"}>
          {summary}
        </Badge>
      )}
      {check.loading && <span class="muted small"> Checking…</span>}
      <ul class="bare-list">
        {[...faults, ...failed].map(({ file: name, line, column, message }) => (
          <li key={`${name} ${line} ${column} ${message}`}>
            {name === file.name ? (
              <Button small onClick={() => onGo({ line, column, focus: true })}>
                Line {line}
              </Button>
            ) : (
              <a class="button small" href={link("rules", name)}>
                {name}, line {line}
              </a>
            )}{" "}
            {message.replace(POLYGON, "a polygon")}
          </li>
        ))}
      </ul>
    </div>
  );
}

interface ComparisonProps {
  running: string;
  draft: string;
  onKeep: () => void;
  onClose: () => void;
}

function Comparison({ running, draft, onKeep, onClose }: ComparisonProps) {
  const only = (text: string, other: string) => {
    const known = new Set(other.split("\n"));
    const lines = text.split("\n").flatMap((line, index) => (known.has(line) ? [] : [`${index + 1}\t${line}`]));
    return <pre class="excerpt">{lines.join("\n") || "None"}</pre>;
  };
  return (
    <Dialog title="Your draft, and what runs now" wide onClose={onClose}>
      <div class="stack">
        <h3>Lines that run now, and are not in your draft</h3>
        {only(running, draft)}
        <h3>Lines that are only in your draft</h3>
        {only(draft, running)}
        <p>Copy what you want to keep into your draft. Then say that it may replace what runs now.</p>
        <div class="row dialog-buttons">
          <Button onClick={onClose}>Back to the draft</Button>
          <Button
            kind="primary"
            onClick={() => {
              onKeep();
              onClose();
            }}
          >
            My draft may replace it
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
