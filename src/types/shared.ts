/** What belongs to the database rather than to a key: scripts, functions and revoked tokens. Every shard holds it all. */
import { fromText, prefixEnd, toText } from "../bytes/bytes.ts";
import type { Store } from "../storage/store.ts";
import { SHARED } from "./layout.ts";

const SECTION = toText(SHARED);

const treeKey = (name: string): Uint8Array => fromText(SECTION + name);

/** Names have one byte per character, and begin with their kind: "script:". A flush leaves these entries. */
export class Shared {
  /** Told before each `set`, so that the change can reach the other shards, or be put off until it can. */
  beforeSet: ((name: string) => void) | undefined = undefined;
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  has(name: string): boolean {
    return this.store.has(treeKey(name));
  }

  get(name: string): Uint8Array | undefined {
    return this.store.get(treeKey(name));
  }

  count(prefix: string): number {
    return this.store.count(treeKey(prefix), prefixEnd(treeKey(prefix)));
  }

  /** The names that start with `prefix`, in order. */
  *names(prefix: string): Generator<string> {
    const start = treeKey(prefix);
    for (const cursor = this.store.scan(start, prefixEnd(start)); cursor.next(); ) {
      yield toText(cursor.key.subarray(SHARED.length));
    }
  }

  /** Sets an entry, or deletes it. This takes a transaction over all shards, so it must be rare. */
  set(name: string, value: Uint8Array | undefined): void {
    this.beforeSet?.(name);
    this.setHere(name, value);
  }

  /** As `set`, for a caller that visits every shard itself. */
  setHere(name: string, value: Uint8Array | undefined): void {
    if (value) this.store.put(treeKey(name), value);
    else this.store.delete(treeKey(name));
  }
}
