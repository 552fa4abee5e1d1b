import { computed, signal } from "@preact/signals";

/** How many of a kind are remembered once they are over, for the timeline and for panels that still show them. */
export const KEEP_OVER = 500;

/** The latest revision of each thing of one kind. Changes gather until `flush`, so that a burst draws once. */
export class Collection<T extends { id: string }> {
  private readonly state = signal<ReadonlyMap<string, T>>(new Map());
  private readonly pending = new Map<string, T>();

  /** With some that are over. */
  readonly all = computed(() => [...this.state.value.values()]);
  /** Those that go on. */
  readonly current = computed(() => this.all.value.filter(this.goesOn));

  constructor(
    readonly goesOn: (item: T) => boolean,
    private readonly isOlder: (item: T, known: T) => boolean = () => false,
  ) {}

  /** A component that calls this is drawn again when the collection changes. */
  get(id: string): T | undefined {
    return this.state.value.get(id);
  }

  replace(items: readonly T[]): void {
    this.pending.clear();
    this.state.value = new Map(items.map((item) => [item.id, item]));
  }

  stage(item: T): void {
    const known = this.pending.get(item.id) ?? this.state.peek().get(item.id);
    if (!known || !this.isOlder(item, known)) this.pending.set(item.id, item);
  }

  /** Shows an action's result without waiting for the stream. */
  put(item: T): void {
    this.stage(item);
    this.flush();
  }

  flush(): void {
    if (this.pending.size === 0) return;
    const next = new Map(this.state.peek());
    for (const [id, item] of this.pending) {
      // What is over moves to the end, so the first of them is the one that has been over longest.
      if (!this.goesOn(item)) next.delete(id);
      next.set(id, item);
    }
    this.pending.clear();
    const over = [...next.values()].filter((item) => !this.goesOn(item));
    for (const { id } of over.slice(0, -KEEP_OVER)) next.delete(id);
    this.state.value = next;
  }
}
