// A plain textarea, whose own letters are invisible, over the same text in colour. Undo, selection, input methods
// and screen readers therefore work as they do everywhere.

import { useLayoutEffect, useRef } from "preact/hooks";
import type { Fault } from "./types";

const KEYWORDS =
  "rule|context|state|event|test|match|where|emit|start|end|switch|raise|lower|per|within|select|in|initially|" +
  "confidence|key|expect|at|and|or|not|is|seq|longest|consume|reuse";
const TOKEN = new RegExp(`((?:#|//).*|"(?:[^"\\\\]|\\\\.)*"|(?<![\\w.])(?:${KEYWORDS})(?![\\w:]))`);

function coloured(line: string) {
  return line.split(TOKEN).map((part, index) => {
    if (index % 2 === 0) return part;
    const kind = part.startsWith('"') ? "code-text" : /^\w/.test(part) ? "code-keyword" : "code-comment";
    return (
      <span key={index} class={kind}>
        {part}
      </span>
    );
  });
}

function underlined(line: string, { column }: Fault) {
  const letters = [...line];
  const [, word = "", rest] = /^(\w+|.?)(.*)$/u.exec(letters.slice(column - 1).join("")) ?? [];
  return [letters.slice(0, column - 1).join(""), <u key="fault">{word || " "}</u>, rest];
}

/** Where to scroll to. Each new object does so again. */
export interface Spot {
  line: number;
  column?: number;
  focus?: boolean;
}

interface CodeProps {
  label: string;
  text: string;
  /** Without it, the text can only be read. */
  onInput?: (text: string) => void;
  faults?: readonly Fault[];
  failedTests?: readonly Fault[];
  spot?: Spot;
  markedLine?: number;
}

export function Code({ label, text, onInput, faults = [], failedTests = [], spot, markedLine }: CodeProps) {
  const [frame, input] = [useRef<HTMLDivElement>(null), useRef<HTMLTextAreaElement>(null)];
  const lines = text.split(/\r?\n/);
  useLayoutEffect(() => {
    const row = spot && frame.current?.querySelectorAll<HTMLElement>(".code-line")[spot.line - 1];
    if (!spot || !row) return;
    const offset = lines.slice(0, spot.line - 1).reduce((sum, line) => sum + line.length + 1, (spot.column ?? 1) - 1);
    input.current?.setSelectionRange(offset, offset);
    if (spot.focus) input.current?.focus({ preventScroll: true });
    frame.current?.scrollTo({ top: row.offsetTop - 4 * row.offsetHeight, left: 0 });
    frame.current?.scrollIntoView({ block: "nearest" });
  }, [spot]);
  return (
    <div class="code" ref={frame}>
      <div class="code-sheet">
        <div aria-hidden="true">
          {lines.map((line, index) => {
            const isHere = (it: Fault) => it.line === index + 1;
            const [fault, failure] = [faults.find(isHere), failedTests.find(isHere)];
            const tone = fault ? "danger" : failure ? "warn" : markedLine === index + 1 ? "accent" : null;
            return (
              <div key={index} class={`code-line ${tone ? `flagged tone-${tone}` : ""}`}>
                <span class="code-number">{index + 1}</span>
                {fault ? underlined(line, fault) : coloured(line)}
                {(fault ?? failure) && <span class="code-message">◀ {(fault ?? failure)?.message.split("\n")[0]}</span>}
              </div>
            );
          })}
        </div>
        <textarea
          ref={input}
          aria-label={label}
          aria-invalid={faults.length > 0}
          value={text}
          readOnly={!onInput}
          onInput={(event) => onInput?.(event.currentTarget.value)}
          wrap="off"
          spellcheck={false}
          autocapitalize="off"
          autocomplete="off"
        />
      </div>
    </div>
  );
}
