/** A hash in its collection (fields.ts). */
import { concat, copyInto, EMPTY, equal, readUint, uintBytes, writeUint } from "../../bytes/bytes.ts";
import { ByteReader } from "../../bytes/reader.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import type { Value } from "../../storage/cells.ts";
import type { Cursor } from "../../storage/cursor.ts";
import type { Store } from "../../storage/store.ts";
import type { Collection } from "../collection.ts";
import type { Keyspace } from "../keyspace.ts";
import type { Slot } from "../slot.ts";
import {
  BY_TIME,
  type Columns,
  EXPIRING,
  type Fields,
  NO_EXPIRY,
  NO_FIELD,
  PERMANENT,
  SAME_EXPIRY,
  type ScanRequest,
  TIME_BYTES,
} from "./fields.ts";
import { scanTree } from "./tree-scan.ts";

/** Expired fields that a write reclaims, besides two for each expiry that it adds. */
const RECLAIMED_FIELDS_BASE = 16;

const writer = new ByteWriter();

/** A field's entry in the tree, which may have expired. */
interface Entry {
  readonly key: Uint8Array;
  readonly stored: Value;
  readonly expiry: number;
}

function valueOffset({ expiry }: Entry): number {
  return expiry === NO_EXPIRY ? 0 : TIME_BYTES;
}

function readValue(entry: Entry): Uint8Array {
  return entry.stored.read(valueOffset(entry));
}

function hasValue(entry: Entry, value: Uint8Array): boolean {
  return entry.stored.length - valueOffset(entry) === value.length && equal(readValue(entry), value);
}

export class TreeFields implements Fields {
  private readonly db: Keyspace;
  private readonly store: Store;
  private readonly slot: Slot;
  private readonly collection: Collection;
  /** Undefined for a collection that the record does not have yet. */
  private readonly savedExpiringCount: number | undefined;
  /** Expired fields included. */
  private expiringCount: number;
  private changed = false;
  private shrank = false;
  private knownPermanentCount: number | undefined = undefined;
  /** The key in `PERMANENT` of the field last looked up. The tree finds the same array again at no cost. */
  private lastField: Uint8Array | undefined = undefined;
  private lastKey = EMPTY;

  /** `collection` is the slot's, or an empty one. */
  constructor(db: Keyspace, slot: Slot, collection: Collection) {
    this.db = db;
    this.store = db.store;
    this.slot = slot;
    this.collection = collection;
    this.savedExpiringCount =
      slot.collection && new ByteReader(slot.record.head, slot.payloadOffset).varint();
    this.expiringCount = this.savedExpiringCount ?? 0;
  }

  get size(): number {
    if (this.expiringCount === 0) return this.permanentCount;
    return this.permanentCount + this.store.count(this.firstLiveTime, this.timesEnd);
  }

  get(field: Uint8Array): Uint8Array | undefined {
    const entry = this.findLive(field);
    return entry && readValue(entry);
  }

  valueLength(field: Uint8Array): number | undefined {
    const entry = this.findLive(field);
    return entry && entry.stored.length - valueOffset(entry);
  }

  expiryOf(field: Uint8Array): number {
    return this.findLive(field)?.expiry ?? NO_FIELD;
  }

  *list(columns: Columns): Iterable<Uint8Array> {
    const { store, collection } = this;
    for (const cursor = this.scanPermanent(); cursor.next(); ) {
      if (columns !== "values") yield cursor.suffix(collection.suffixOffset);
      if (columns !== "fields") yield cursor.value();
    }
    if (this.expiringCount === 0) return;
    for (const cursor = store.scan(this.firstLiveTime, this.timesEnd); cursor.next(); ) {
      yield* this.columnsAt(cursor.key, columns);
    }
  }

  *pick(ranks: Iterable<number>, columns: Columns): Iterable<Uint8Array> {
    const { store, permanentCount } = this;
    const firstPermanent = store.rank(this.collection.key(PERMANENT));
    const firstExpiring = this.expiringCount > 0 ? store.rank(this.firstLiveTime) : 0;
    for (const rank of ranks) {
      const treeRank = rank < permanentCount ? firstPermanent + rank : firstExpiring + rank - permanentCount;
      yield* this.columnsAt(store.keyAt(treeRank), columns);
    }
  }

  scan(request: ScanRequest, found: Uint8Array[]): number {
    return scanTree(this.db, this.collection, this.expiringCount > 0, request, found);
  }

  set(field: Uint8Array, value: Uint8Array, expiry: number): boolean {
    const entry = this.find(field);
    const isLive = entry !== undefined && this.isLive(entry);
    const time = expiry !== SAME_EXPIRY ? expiry : isLive ? entry.expiry : NO_EXPIRY;
    if (entry?.expiry !== time) {
      if (entry) this.remove(field, entry);
      if (time !== NO_EXPIRY) this.index(field, time);
    } else if (hasValue(entry, value)) {
      return false;
    }
    if (time === NO_EXPIRY) this.store.put(this.permanentKey(field), value);
    else this.store.put(this.collection.key(EXPIRING, field), concat(uintBytes(time, TIME_BYTES), value));
    this.changed = true;
    return !isLive;
  }

  setExpiry(field: Uint8Array, expiry: number): void {
    const entry = this.find(field) as Entry;
    if (expiry !== NO_EXPIRY) this.slot.touch();
    if (entry.expiry === expiry) return;
    if (entry.expiry === NO_EXPIRY || expiry === NO_EXPIRY) {
      this.set(field, readValue(entry), expiry);
      return;
    }
    this.store.splice(entry.key, 0, TIME_BYTES, uintBytes(expiry, TIME_BYTES));
    this.unindex(field, entry.expiry);
    this.index(field, expiry);
    this.changed = true;
  }

  delete(field: Uint8Array): boolean {
    const entry = this.findLive(field);
    if (!entry) return false;
    this.remove(field, entry);
    this.changed = this.shrank = true;
    return true;
  }

  save(): void {
    if (!this.changed) return;
    const { slot } = this;
    if (this.expiringCount > 0) this.reclaim();
    const mayEnd = (this.shrank || this.expiringCount > 0) && !this.scanPermanent().next();
    const deadline = mayEnd ? this.latestLiveTime : undefined;
    if (mayEnd && deadline === undefined) {
      slot.delete();
    } else if (this.expiringCount !== this.savedExpiringCount || deadline !== slot.deadline) {
      slot.replace(
        "hash",
        writer.varint(this.expiringCount).take(),
        this.collection,
        slot.expiresAt,
        deadline,
      );
    }
  }

  private get permanentCount(): number {
    const { store, collection } = this;
    if (this.changed || this.knownPermanentCount === undefined)
      this.knownPermanentCount = store.count(collection.key(PERMANENT), collection.key(PERMANENT + 1));
    return this.knownPermanentCount;
  }

  private scanPermanent(): Cursor {
    return this.store.scan(this.collection.key(PERMANENT), this.collection.key(PERMANENT + 1));
  }

  private get firstLiveTime(): Uint8Array {
    return this.timeKey(this.db.now, EMPTY);
  }

  private get timesEnd(): Uint8Array {
    return this.collection.key(BY_TIME + 1);
  }

  private get latestLiveTime(): number | undefined {
    const cursor = this.store.scan(this.firstLiveTime, this.timesEnd, true);
    return cursor.next() ? readUint(cursor.key, this.collection.suffixOffset, TIME_BYTES) : undefined;
  }

  private permanentKey(field: Uint8Array): Uint8Array {
    if (field !== this.lastField) this.lastKey = this.collection.key(PERMANENT, field);
    this.lastField = field;
    return this.lastKey;
  }

  private timeKey(time: number, field: Uint8Array): Uint8Array {
    const { collection } = this;
    const key = collection.blankKey(BY_TIME, TIME_BYTES + field.length);
    writeUint(key, collection.suffixOffset, TIME_BYTES, time);
    copyInto(field, key, collection.suffixOffset + TIME_BYTES);
    return key;
  }

  private find(field: Uint8Array): Entry | undefined {
    let key = this.permanentKey(field);
    let stored = this.store.find(key);
    if (stored) return { key, stored, expiry: NO_EXPIRY };
    if (this.expiringCount === 0) return undefined;
    key = this.collection.key(EXPIRING, field);
    stored = this.store.find(key);
    return stored && { key, stored, expiry: readUint(stored.head, 0, TIME_BYTES) };
  }

  private isLive({ expiry }: Entry): boolean {
    return expiry === NO_EXPIRY || expiry >= this.db.now;
  }

  private findLive(field: Uint8Array): Entry | undefined {
    const entry = this.find(field);
    return entry && this.isLive(entry) ? entry : undefined;
  }

  /** `key` is in `PERMANENT` or `BY_TIME`. */
  private columnsAt(key: Uint8Array, columns: Columns): Uint8Array[] {
    const { store, collection } = this;
    const expires = key[collection.prefix.length] === BY_TIME;
    const timeBytes = expires ? TIME_BYTES : 0;
    const field = key.subarray(collection.suffixOffset + timeBytes);
    if (columns === "fields") return [field];
    const value = (store.find(expires ? collection.key(EXPIRING, field) : key) as Value).read(timeBytes);
    return columns === "values" ? [value] : [field, value];
  }

  private index(field: Uint8Array, time: number): void {
    this.store.put(this.timeKey(time, field), EMPTY);
    this.expiringCount++;
  }

  private unindex(field: Uint8Array, time: number): void {
    this.store.delete(this.timeKey(time, field));
    this.expiringCount--;
  }

  private remove(field: Uint8Array, { key, expiry }: Entry): void {
    this.store.delete(key);
    if (expiry !== NO_EXPIRY) this.unindex(field, expiry);
  }

  /** Deletes more expired fields than the command has added expiring ones, so that they cannot pile up. */
  private reclaim(): void {
    const { store, collection } = this;
    let allowance =
      RECLAIMED_FIELDS_BASE + 2 * Math.max(0, this.expiringCount - (this.savedExpiringCount ?? 0));
    for (
      const cursor = store.scan(collection.key(BY_TIME), this.firstLiveTime);
      allowance-- > 0 && cursor.next();
    ) {
      store.delete(collection.key(EXPIRING, cursor.suffix(collection.suffixOffset + TIME_BYTES)));
      store.delete(cursor.key);
      this.expiringCount--;
    }
  }
}
