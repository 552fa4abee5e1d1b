import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../lib/hooks";
import { Button } from "./Button";
import { Refusal } from "./States";

interface DialogProps {
  title: string;
  onClose: () => void;
  wide?: boolean;
  children: ComponentChildren;
}

/** Modal for as long as it is rendered. Escape closes it, and the focus goes back to where it was. */
export function Dialog({ title, onClose, wide, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }, []);
  return (
    <dialog ref={dialog} class={`dialog ${wide ? "wide" : ""}`} aria-labelledby={heading} onClose={onClose}>
      <h2 id={heading}>{title}</h2>
      {children}
      <Button class="dialog-close" kind="quiet" icon="close" label="Dismiss" onClick={onClose} />
    </dialog>
  );
}

interface FormDialogProps extends DialogProps {
  /** The words on the button that does it. */
  submit: string;
  danger?: boolean;
  /** The dialog closes when this succeeds, and shows the refusal when it does not. */
  onSubmit: (form: FormData) => Promise<unknown>;
}

export function FormDialog({ submit, danger, onSubmit, children, ...dialog }: FormDialogProps) {
  const action = useAction();
  return (
    <Dialog {...dialog}>
      <form
        class="stack"
        onSubmit={async (event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          if (await action.run(() => onSubmit(form))) dialog.onClose();
        }}
      >
        {children}
        <Refusal error={action.error} />
        <div class="row dialog-buttons">
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Button type="submit" kind={danger ? "danger" : "primary"} aria-busy={action.busy}>
            {submit}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
