import type { ComponentChildren } from "preact";
import { labelTree, words } from "../lib/words";

interface FieldProps {
  label: string;
  hint?: string;
  error?: string;
  /** One `input`, `select` or `textarea`. */
  children: ComponentChildren;
}

export function Field({ label, hint, error, children }: FieldProps) {
  return (
    <div class="field">
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the control is the child */}
      <label>
        <span class="field-label">{label}</span>
        {children}
      </label>
      {hint && <span class="muted small">{hint}</span>}
      {error && (
        <span class="field-error small" role="alert">
          {error}
        </span>
      )}
    </div>
  );
}

interface CheckProps {
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: ComponentChildren;
}

export function Check({ checked, onChange, children }: CheckProps) {
  return (
    <label class="check">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      {children}
    </label>
  );
}

/** The label tree, indented, for a `select`. */
export function LabelOptions() {
  return (
    <>
      {labelTree().map(({ name, depth }) => (
        <option key={name} value={name}>
          {"\u2003".repeat(depth) + words(name)}
        </option>
      ))}
    </>
  );
}
