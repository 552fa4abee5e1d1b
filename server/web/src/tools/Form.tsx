import "./tools.css";
import type { ComponentChildren } from "preact";
import { useEffect, useId, useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../lib/hooks";
import { useKeys } from "../lib/keys";
import { Button, Field, Refusal } from "../ui";

interface SheetProps {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

/** Like a dialog, but not modal: the map beside it must stay in reach. */
export function Sheet({ title, onClose, children }: SheetProps) {
  const heading = useRef<HTMLHeadingElement>(null);
  const id = useId();
  useKeys([{ key: "Escape", does: "Close the form", run: onClose }]);
  useLayoutEffect(() => {
    // Where one sheet leads to another, the button in the first is gone, so the focus goes back to the toolbar.
    const toolbar = heading.current?.closest(".map-tools")?.querySelector("button");
    const opener = document.activeElement === document.body ? toolbar : document.activeElement;
    heading.current?.focus();
    return () =>
      queueMicrotask(() => {
        const target = opener?.isConnected ? opener : toolbar;
        if (document.activeElement === document.body && target instanceof HTMLElement) target.focus();
      });
  }, []);
  return (
    <section class="tool-sheet stack" aria-labelledby={id}>
      <div class="row spread">
        <h3 id={id} ref={heading} tabIndex={-1}>
          {title}
        </h3>
        <Button small kind="quiet" icon="close" label="Cancel" onClick={onClose} />
      </div>
      {children}
    </section>
  );
}

interface FormProps extends SheetProps {
  /** What will follow from it. */
  effect: string;
  submit: string;
  /** The form closes when this succeeds, and shows what it throws. */
  onSubmit: (form: FormData) => Promise<unknown>;
  note?: string;
  /** What has been drawn. A change to it, as to a field, takes away a refusal that may no longer hold. */
  areas: unknown;
}

export function Form({ effect, submit, onSubmit, note, areas, children, ...sheet }: FormProps) {
  const action = useAction();
  useEffect(action.clear, [areas]);
  return (
    <Sheet {...sheet}>
      <form
        class="stack"
        onInput={() => action.error && action.clear()}
        onSubmit={async (event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          if (await action.run(() => onSubmit(form))) sheet.onClose();
        }}
      >
        <p class="small muted">{effect}</p>
        {children}
        <NoteField initial={note} />
        <Refusal error={action.error} />
        <Button type="submit" kind="primary" aria-busy={action.busy}>
          {submit}
        </Button>
      </form>
    </Sheet>
  );
}

export function NoteField({ initial }: { initial?: string }) {
  return (
    <Field label="Note (optional)">
      <input name="note" autoComplete="off" defaultValue={initial} />
    </Field>
  );
}

/** Undefined for a field that was left empty. */
export function textOf(form: FormData, name: string): string | undefined {
  return String(form.get(name) ?? "").trim() || undefined;
}

/** Stops a form that lacks something, and tells the person what. */
export function needed<T>(value: T | null | undefined, lack: string): T {
  if (value == null) throw new Error(lack);
  return value;
}
