import type { ButtonHTMLAttributes } from "preact";
import { Icon, type IconName } from "./Icon";

export interface ButtonProps extends Omit<ButtonHTMLAttributes<HTMLButtonElement>, "class" | "icon"> {
  kind?: "primary" | "plain" | "quiet" | "danger";
  small?: boolean;
  icon?: IconName;
  /** The name of a button that shows only its icon. */
  label?: string;
  /** The key to show on it. `useKeys` makes it work. */
  shortcut?: string;
  class?: string;
}

export function Button({ kind = "plain", small, icon, label, shortcut, children, ...rest }: ButtonProps) {
  const classes = ["button", kind, small && "small", !children && "icon-only", rest.class].filter(Boolean).join(" ");
  return (
    <button type="button" aria-label={label} title={label} aria-keyshortcuts={shortcut} {...rest} class={classes}>
      {icon && <Icon name={icon} />}
      {children}
      {shortcut && children && (
        <span class="shortcut" aria-hidden="true">
          <kbd>{shortcut.toUpperCase()}</kbd>
        </span>
      )}
    </button>
  );
}

interface SegmentedProps<T> {
  label: string;
  value: T;
  options: readonly (readonly [value: T, text: string])[];
  onChange: (value: T) => void;
}

/** One of a few. */
export function Segmented<T extends string | number>({ label, value, options, onChange }: SegmentedProps<T>) {
  return (
    <fieldset class="segmented" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}
