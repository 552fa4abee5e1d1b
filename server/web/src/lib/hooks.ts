import { useEffect, useRef, useState } from "preact/hooks";

function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

export interface Load<T> {
  /** It stays while a newer one loads. Give the component a `key` where that would mislead. */
  data: T | undefined;
  error: Error | undefined;
  loading: boolean;
  reload: () => void;
}

/** Loads something, and again when `inputs` change. An answer that has been overtaken is dropped. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>, inputs: readonly unknown[]): Load<T> {
  const [state, setState] = useState<{ data?: T; error?: Error; loading: boolean }>({ loading: true });
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    const control = new AbortController();
    setState(({ data }) => ({ data, loading: true }));
    load(control.signal).then(
      (data) => control.signal.aborted || setState({ data, loading: false }),
      (error) => control.signal.aborted || setState(({ data }) => ({ data, error: asError(error), loading: false })),
    );
    return () => control.abort();
  }, [...inputs, attempt]);
  return { data: state.data, error: state.error, loading: state.loading, reload: () => setAttempt((it) => it + 1) };
}

export interface Action {
  /** Returns whether it was done. While one is under way, another is ignored. */
  run: (work: () => Promise<unknown>) => Promise<boolean>;
  busy: boolean;
  /** For a `<Refusal>` beside the button. */
  error: Error | undefined;
  clear: () => void;
}

export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  const running = useRef(false);
  const run = async (work: () => Promise<unknown>) => {
    if (running.current) return false;
    running.current = true;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
      return true;
    } catch (error) {
      setState({ busy: false, error: asError(error) });
      return false;
    } finally {
      running.current = false;
    }
  };
  return { run, busy: state.busy, error: state.error, clear: () => setState({ busy: running.current }) };
}
