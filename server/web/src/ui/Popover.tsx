import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, type ButtonProps } from "./Button";

interface PopoverProps {
  button: ButtonProps;
  /** The edge of the button with which the panel lines up. */
  align?: "left" | "right";
  children: ComponentChildren;
}

/** A button that opens a small panel. Escape, or going elsewhere, closes it. */
export function Popover({ button, align = "right", children }: PopoverProps) {
  const [open, setOpen] = useState(false);
  const root = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!open) return;
    const control = new AbortController();
    const leave = ({ target }: Event) => target instanceof Node && !root.current?.contains(target) && setOpen(false);
    const dismiss = (event: KeyboardEvent) => {
      if (event.key !== "Escape" || document.querySelector("dialog[open]")) return;
      event.preventDefault();
      setOpen(false);
      root.current?.querySelector("button")?.focus();
    };
    document.addEventListener("pointerdown", leave, { signal: control.signal });
    document.addEventListener("focusin", leave, { signal: control.signal });
    document.addEventListener("keydown", dismiss, { signal: control.signal });
    return () => control.abort();
  }, [open]);
  return (
    <div class="popover" ref={root}>
      <Button {...button} aria-expanded={open} onClick={() => setOpen(!open)} />
      {open && <div class={`popover-panel stack ${align}`}>{children}</div>}
    </div>
  );
}
