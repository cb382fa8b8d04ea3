import { allocate, copyInto, prefixEnd } from "../../bytes/bytes.ts";
import { readUint64, writeUint64 } from "../../numbers/integer.ts";
import type { Cursor } from "../../storage/cursor.ts";
import type { Store } from "../../storage/store.ts";
import { MAX_ID, StreamId, ZERO_ID } from "./id.ts";

const HALF_BYTES = 8;
const ID_BYTES = 2 * HALF_BYTES;

/** The tree entries whose keys are one prefix and an ID. Ranges of IDs include both ends. */
export class IdIndex {
  readonly prefix: Uint8Array;
  private readonly store: Store;
  private lastId: StreamId | undefined = undefined;
  private lastKey: Uint8Array;

  constructor(store: Store, prefix: Uint8Array) {
    this.store = store;
    this.prefix = prefix;
    this.lastKey = prefix;
  }

  get size(): number {
    return this.store.count(this.prefix, prefixEnd(this.prefix));
  }

  /** The same array for the same object twice running, so that a write after a read descends the tree once. */
  key(id: StreamId): Uint8Array {
    if (id !== this.lastId) this.lastKey = this.paddedKey(id, 0);
    this.lastId = id;
    return this.lastKey;
  }

  /** The least tree key above that of `id`. */
  keyAfter(id: StreamId): Uint8Array {
    return this.paddedKey(id, 1);
  }

  /** The ID on which a cursor of `scan` stands. */
  idAt({ keyBytes, keyStart }: Cursor): StreamId {
    return this.idOf(keyBytes, keyStart);
  }

  idOf(key: Uint8Array, start = 0): StreamId {
    const offset = start + this.prefix.length;
    return new StreamId(readUint64(key, offset), readUint64(key, offset + HALF_BYTES));
  }

  get(id: StreamId): Uint8Array | undefined {
    return this.store.get(this.key(id));
  }

  has(id: StreamId): boolean {
    return this.store.has(this.key(id));
  }

  scan(from: StreamId = ZERO_ID, to: StreamId = MAX_ID, reverse = false): Cursor {
    const start = from === ZERO_ID ? this.prefix : this.key(from);
    return this.store.scan(start, to === MAX_ID ? prefixEnd(this.prefix) : this.keyAfter(to), reverse);
  }

  /** The first `count` IDs from one on. */
  *take(from: StreamId, count: number): Generator<StreamId> {
    const cursor = this.scan(from);
    for (let left = count; left > 0 && cursor.next(); left--) yield this.idAt(cursor);
  }

  first(from: StreamId = ZERO_ID, to: StreamId = MAX_ID): StreamId | undefined {
    const cursor = this.scan(from, to);
    return cursor.next() ? this.idAt(cursor) : undefined;
  }

  last(): StreamId | undefined {
    const cursor = this.scan(ZERO_ID, MAX_ID, true);
    return cursor.next() ? this.idAt(cursor) : undefined;
  }

  private paddedKey(id: StreamId, zeros: number): Uint8Array {
    const offset = this.prefix.length;
    const key = allocate(offset + ID_BYTES + zeros);
    copyInto(this.prefix, key, 0);
    writeUint64(key, offset, id.time);
    writeUint64(key, offset + HALF_BYTES, id.sequence);
    return key;
  }
}
