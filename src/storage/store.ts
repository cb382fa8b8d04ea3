/**
 * A shard's durable sorted map, as the layers above see it.
 *
 *   store.open();
 *   store.atomically(() => store.put(key, value));
 *   store.commit();
 *
 * Keys passed in must never be changed afterwards. Bytes that come back are copies, except from `peek`.
 * Ranges include `from` and exclude `to`.
 */
import { EMPTY, prefixEnd } from "../bytes/bytes.ts";
import { EFFORT, effort, spend } from "../effort.ts";
import { countGrid } from "./bit-grid.ts";
import type { BitSource } from "./bit-source.ts";
import type { Decoder, Value } from "./cells.ts";
import { computeCombination, countCombination, replaceCombination, storeCombination } from "./combine.ts";
import type { Combination } from "./combiner.ts";
import { Cursor } from "./cursor.ts";
import { replay } from "./effects.ts";
import { Ledger } from "./ledger.ts";
import type { Pin } from "./pins.ts";
import { PAGE_BYTES } from "./pool.ts";
import { putRegisters, type RegisterPlace, touchRegisters } from "./registers.ts";
import { END_OF_KEYS, seedOf } from "./seed.ts";
import type { Entries, Tree } from "./tree.ts";
import { weighRange } from "./weighing.ts";
import type { Witness } from "./witness.ts";

/** Entries of one `putAll` that the undo log can take back. */
const LOGGED_ENTRIES_MAX = 512;

export class Store extends Ledger {
  /** Told the key of each change before it is made, or the start of its range. */
  observer: ((key: Uint8Array) => void) | undefined = undefined;

  /** The snapshots that are kept (pins.ts). */
  get pins(): readonly Pin[] {
    return this.durable.pins;
  }

  /** The pages of the last checkpoint and of the snapshots, together. */
  get reservedBytes(): number {
    return this.tree.pager.numbers.reserved.size * PAGE_BYTES;
  }

  /** Keeps the present contents for `readPinned`. There must be no uncommitted changes. */
  pin(pin: Pin): void {
    this.loaded = false;
    this.durable.pin(pin);
    this.loaded = true;
  }

  renewPin(pin: Pin): void {
    this.rows.renewPin(pin);
    this.durable.loadPins();
  }

  unpin(name: string): void {
    this.rows.deletePin(name);
    this.durable.loadPins();
  }

  /** Lets `read` see a pin's contents. Like another shard's work, that may take this store's cache. */
  readPinned<Result>(name: string, read: (store: Store) => Result): Result {
    const snapshot = new Store(this.pool, this.rows.asOf(name), `${this.tenant.name} pinned`);
    try {
      snapshot.open();
      return read(snapshot);
    } finally {
      this.pool.evict(snapshot.tenant);
    }
  }

  /** For checking the tree's pages. It is good until the next change. */
  get shape(): Tree {
    return this.tree;
  }

  get(key: Uint8Array): Uint8Array | undefined {
    return this.tree.find(key)?.read();
  }

  /** As `get`, leaving a large value's pages unread. */
  find(key: Uint8Array): Value | undefined {
    return this.tree.find(key);
  }

  /** As `find`, without copying a small value. It is good only until the store is next used. */
  peek(key: Uint8Array): Value | undefined {
    return this.tree.peek(key);
  }

  has(key: Uint8Array): boolean {
    return this.tree.reach(key).found;
  }

  /** What a decoder makes of a value, which spares copying it. */
  decode<Result>(key: Uint8Array, decoder: Decoder<Result>): Result | undefined {
    return this.tree.decode(key, decoder);
  }

  /** The number of keys below `key` in the whole store. */
  rank(key: Uint8Array): number {
    return this.tree.rank(key);
  }

  keyAt(rank: number): Uint8Array {
    return this.tree.keyAt(rank);
  }

  count(from: Uint8Array, to: Uint8Array): number {
    return this.tree.count(from, to);
  }

  /** The bytes that a range's entries take, judged from about so many leaves. */
  weigh(from: Uint8Array, to: Uint8Array, samples: number): number {
    return weighRange(this.tree, from, to, samples);
  }

  scan(from: Uint8Array, to: Uint8Array, reverse = false): Cursor {
    return new Cursor(this.tree, from, to, reverse);
  }

  /** Adds the pages of an entry that `find` has just returned: its leaf, and any others of `value`. */
  addToWitness(witness: Witness, key: Uint8Array, value?: Value): void {
    const overflow = value?.overflow;
    witness.add(this.tree.pager.read(this.tree.reach(key).leaf));
    for (let index = 0; overflow && index * PAGE_BYTES < overflow.length; index++)
      witness.add(overflow.frame(index));
  }

  isUnchanged(witness: Witness): boolean {
    return witness.holdsFor(this.tenant);
  }

  /** A bitwise combination of up to 8 KiB, which is not stored. */
  computeCombination(combination: Combination): Uint8Array {
    return computeCombination(this.tree, combination).slice();
  }

  countCombination(combination: Combination): number {
    return countCombination(this.tree, combination);
  }

  /** For each row, the number of ones that it shares with each column. */
  countGrid(rows: readonly BitSource[], columns: readonly BitSource[]): Float64Array[] {
    return countGrid(this.tree, rows, columns);
  }

  put(key: Uint8Array, value: Uint8Array): void {
    effort.steps += EFFORT.write + ((key.length + value.length) >> 1);
    this.observer?.(key);
    this.undoLog?.beforeWrite(this.tree, key);
    this.effects.put(key, value);
    this.tree.put(key, value);
  }

  /** As `put`, unless the key is there, and quicker than that for one that is not. Returns whether it was new. */
  add(key: Uint8Array, value: Uint8Array): boolean {
    if (this.tree.locate(key).found) return false;
    this.put(key, value);
    return true;
  }

  /** As `put` for each, and several times quicker where keys come in order with no stored key between them. */
  putAll(entries: Entries): void {
    for (let count = 0; this.undoLog && count < LOGGED_ENTRIES_MAX; count++) {
      if (!entries.next()) return;
      this.put(entries.key, entries.value);
    }
    this.undoLog?.breakOff();
    this.tree.putAll(entries, () => {
      const { key, value } = entries;
      spend(EFFORT.append + ((key.length + value.length) >> 3));
      this.observer?.(key);
      this.effects.put(key, value);
    });
  }

  /** Replaces `removed` bytes at `offset` in an existing value, and journals only that. */
  splice(key: Uint8Array, offset: number, removed: number, inserted: Uint8Array): void {
    effort.steps += EFFORT.write;
    this.observer?.(key);
    this.undoLog?.beforeSplice(this.tree, key, offset, removed, inserted.length);
    this.effects.splice(key, offset, removed, inserted);
    this.tree.splice(key, offset, removed, inserted);
  }

  /** Returns whether the key was there. */
  delete(key: Uint8Array): boolean {
    if (!this.tree.locate(key).found) return false;
    effort.steps += EFFORT.write;
    this.observer?.(key);
    this.undoLog?.beforeWrite(this.tree, key);
    this.effects.delete(key);
    this.tree.delete(key);
    return true;
  }

  deleteRange(from: Uint8Array, to: Uint8Array): void {
    this.observer?.(from);
    this.undoLog?.beforeDeleteRange(this.tree, from, to);
    this.effects.deleteRange(from, to);
    this.durable.applyBulk(() => this.tree.deleteRange(from, to));
  }

  /** Copies the entries under one prefix to another that is above every key, and journals only the two prefixes. */
  copy(from: Uint8Array, to: Uint8Array): void {
    this.undoLog?.beforeFilling(to);
    this.effects.copy(from, to);
    this.durable.applyBulk(() => this.tree.copy(from, to));
  }

  /** Stores a combination as chunks under an unused prefix, journaling the recipe. Returns its ones. */
  storeCombination(prefix: Uint8Array, combination: Combination): number {
    this.undoLog?.beforeFilling(prefix);
    this.effects.combine(prefix, combination);
    return this.durable.applyBulk(() => storeCombination(this.tree, prefix, combination));
  }

  /** As deleting the chunks under a prefix, which no source has, and storing a combination there. */
  replaceCombination(prefix: Uint8Array, combination: Combination): number {
    const end = prefixEnd(prefix);
    this.observer?.(prefix);
    this.undoLog?.beforeDeleteRange(this.tree, prefix, end);
    this.undoLog?.beforeFilling(prefix);
    this.effects.deleteRange(prefix, end);
    this.effects.combine(prefix, combination);
    return this.durable.applyBulk(() => replaceCombination(this.tree, prefix, combination));
  }

  /** Stores `packed`, which must be the highest registers of the sources, and journals only where those are. */
  putMergedRegisters(target: RegisterPlace, sources: readonly RegisterPlace[], packed: Uint8Array): void {
    const { tree } = this;
    effort.steps += EFFORT.write + (packed.length >> 1);
    this.observer?.(target.key);
    this.undoLog?.beforeWrite(tree, target.key);
    this.effects.mergeRegisters(target, sources);
    this.durable.applyBulk(() => {
      for (const source of sources) touchRegisters(tree, source);
      putRegisters(tree, target, packed);
    });
  }

  /** Deletes everything outside a range. If little is left, the checkpoint that this forces gives the space back. */
  clearAllBut(from: Uint8Array, to: Uint8Array): void {
    if (this.tree.size === this.count(from, to)) return;
    const kept = seedOf(this.tree, from, to);
    if (!kept) {
      this.deleteRange(EMPTY, from);
      this.deleteRange(to, END_OF_KEYS);
      return;
    }
    this.undoLog?.breakOff();
    this.effects.skip();
    this.tree.clear();
    replay(this.tree, kept);
    this.durable.wasCleared = true;
  }
}
