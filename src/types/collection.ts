import { allocate, copyInto, EMPTY, prefixEnd, writeUint } from "../bytes/bytes.ts";
import type { Store } from "../storage/store.ts";
import { COLLECTIONS_BASE } from "./layout.ts";

/**
 * The tree entries that belong to one key, under a prefix made from a number that is never used again. A type
 * divides them into numbered parts, such as a sorted set's two indexes. Entries never mention the prefix or
 * the key, so renaming moves nothing, and copying and deleting need not know the type.
 */
export class Collection {
  readonly prefix: Uint8Array;

  constructor(prefix: Uint8Array) {
    this.prefix = prefix;
  }

  static withId(id: number): Collection {
    let width = 1;
    while (id >= 256 ** width) width++;
    const prefix = allocate(1 + width);
    prefix[0] = COLLECTIONS_BASE + width;
    writeUint(prefix, 1, width, id);
    return new Collection(prefix);
  }

  /** The length of the prefix that begins with `firstByte`. */
  static prefixLength(firstByte: number): number {
    return 1 + firstByte - COLLECTIONS_BASE;
  }

  /** Where a type's own bytes begin in each of its tree keys. */
  get suffixOffset(): number {
    return this.prefix.length + 1;
  }

  /** A tree key in `part`. With no suffix it is the part's start, and `key(part + 1)` is its end. */
  key(part: number, suffix: Uint8Array = EMPTY): Uint8Array {
    const key = this.blankKey(part, suffix.length);
    copyInto(suffix, key, this.suffixOffset);
    return key;
  }

  /** A tree key in `part`, with room from `suffixOffset` on for the caller to fill. */
  blankKey(part: number, suffixLength: number): Uint8Array {
    const key = allocate(this.suffixOffset + suffixLength);
    copyInto(this.prefix, key, 0);
    key[this.prefix.length] = part;
    return key;
  }

  /** `target` must be the newest collection, and empty. */
  copyTo(store: Store, target: Collection): void {
    store.copy(this.prefix, target.prefix);
  }

  delete(store: Store): void {
    store.deleteRange(this.prefix, prefixEnd(this.prefix));
  }

  /** The bytes that the entries take in the tree: exact for a small collection, else from so many leaves. */
  storedBytes(store: Store, samples: number): number {
    return store.weigh(this.prefix, prefixEnd(this.prefix), samples);
  }
}
