/** A list with a tree entry for each element. list.ts gives the stored form. */
import { allocate, readUint, successor, writeUint } from "../../bytes/bytes.ts";
import type { Store } from "../../storage/store.ts";
import type { Collection } from "../collection.ts";
import type { Elements, Walk } from "./elements.ts";
import { POSITION_BYTES, placeBetween, placeKey } from "./places.ts";

const BOUNDS_BYTES = 2 * POSITION_BYTES;
const LENGTH_BYTES = 4;

/** Leaves 2^47 pushes at either end: over four years of a million a second, in a list that is never empty. */
const FIRST_POSITION = 256 ** POSITION_BYTES / 2;

export class TreeElements implements Elements {
  length = 0;
  readonly collection: Collection;
  private readonly store: Store;
  private startPosition = FIRST_POSITION;
  private endPosition = FIRST_POSITION;
  /** Whether each position has just one element, with no fraction, so that an index gives its key by addition. */
  private isRegular = true;

  constructor(store: Store, collection: Collection) {
    this.store = store;
    this.collection = collection;
  }

  /** Takes the payload that fills a record from `offset` on. */
  load(record: Uint8Array, offset: number): this {
    this.startPosition = readUint(record, offset, POSITION_BYTES);
    this.endPosition = readUint(record, offset + POSITION_BYTES, POSITION_BYTES);
    this.isRegular = record.length === offset + BOUNDS_BYTES;
    this.length = this.isRegular
      ? this.endPosition - this.startPosition
      : readUint(record, offset + BOUNDS_BYTES, LENGTH_BYTES);
    return this;
  }

  get payload(): Uint8Array {
    const payload = allocate(this.isRegular ? BOUNDS_BYTES : BOUNDS_BYTES + LENGTH_BYTES);
    writeUint(payload, 0, POSITION_BYTES, this.startPosition);
    writeUint(payload, POSITION_BYTES, POSITION_BYTES, this.endPosition);
    if (!this.isRegular) writeUint(payload, BOUNDS_BYTES, LENGTH_BYTES, this.length);
    return payload;
  }

  at(index: number): Uint8Array {
    return this.store.get(this.keyAt(index)) as Uint8Array;
  }

  walk(index: number, reverse: boolean): Walk {
    const key = this.keyAt(index);
    return reverse ? this.store.scan(this.startKey, successor(key), true) : this.store.scan(key, this.endKey);
  }

  set(index: number, element: Uint8Array): void {
    this.store.put(this.keyAt(index), element);
  }

  insert(index: number, element: Uint8Array): void {
    this.store.add(this.makePlace(index), element);
    this.length++;
  }

  remove(start: number, end: number): void {
    const count = end - start;
    if (count === 1) this.store.delete(this.keyAt(start));
    else this.store.deleteRange(this.keyAt(start), end < this.length ? this.keyAt(end) : this.endKey);
    if (this.isRegular && start === 0) this.startPosition += count;
    else if (this.isRegular && end === this.length) this.endPosition -= count;
    else this.isRegular = false;
    this.length -= count;
  }

  private get startKey(): Uint8Array {
    return placeKey(this.collection, this.startPosition);
  }

  private get endKey(): Uint8Array {
    return placeKey(this.collection, this.endPosition);
  }

  private keyAt(index: number): Uint8Array {
    if (this.isRegular) return placeKey(this.collection, this.startPosition + index);
    return this.store.keyAt(this.store.rank(this.startKey) + index);
  }

  private makePlace(index: number): Uint8Array {
    const { store, collection } = this;
    if (index === this.length) return placeKey(collection, this.endPosition++);
    if (index === 0) return placeKey(collection, --this.startPosition);
    const key = placeBetween(store, collection, this.keyAt(index - 1), this.keyAt(index));
    this.isRegular = false;
    return key;
  }
}
