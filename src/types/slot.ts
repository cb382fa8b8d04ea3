/**
 * A key's record in the directory:
 *
 *   | flags | expiry time u64, if any | collection prefix, if any | deadline u48, if any | payload |
 *   flags = type (low 4 bits) | 0x10 expires | 0x20 has a collection | 0x40 has a deadline
 *
 * The payload is the type's own: a short string itself, or the header of a collection.
 *
 * A deadline belongs to the value, and no command shows it: a hash has one when all of its fields expire. The
 * key ends at the earlier of its two times, and the expiry index lists it under that one.
 */
import { allocate, copyInto, copyOf, EMPTY, equal, readUint, writeUint } from "../bytes/bytes.ts";
import { type Integer, readUint64, writeUint64 } from "../numbers/integer.ts";
import { wrongType } from "../protocol/errors.ts";
import { entryBytes, SMALL_VALUE_BYTES_MAX, Value } from "../storage/cells.ts";
import type { Store } from "../storage/store.ts";
import { Collection } from "./collection.ts";
import { EXPIRY_PREFIX_BYTES, expiryKey } from "./layout.ts";

/** As TYPE names them. A record stores a type by its place in this list. */
const VALUE_TYPES = [
  "none",
  "string",
  "zset",
  "stream",
  "hash",
  "set",
  "list",
  "MBbloom--",
  "idmap",
] as const;
export type ValueType = (typeof VALUE_TYPES)[number];

const TYPE_MASK = 0x0f;
const EXPIRES = 0x10;
const HAS_COLLECTION = 0x20;
const HAS_DEADLINE = 0x40;
const EXPIRY_BYTES = 8;
const DEADLINE_BYTES = 6;

function earlier(expiresAt: Integer | undefined, deadline: number | undefined): Integer | undefined {
  return deadline === undefined || (expiresAt !== undefined && expiresAt < deadline) ? expiresAt : deadline;
}

/** What a slot needs of its keyspace. */
export interface SlotOwner {
  readonly store: Store;
  readonly now: number;
  expiriesAdded: number;
  readonly onAdopt?: (collection: Collection) => void;
}

/**
 * One key, present or not, for the length of a command. An expired key reads as absent, and what it left
 * behind is cleared when the slot is next written.
 *
 * A slot does not see writes made through another slot for the same key. Where a destination may also be a
 * source, finish reading first, and open the destination last.
 */
export class Slot {
  readonly treeKey: Uint8Array;
  /** "none" when the key is absent or has expired. */
  type: ValueType = "none";
  /** Where the payload begins in the record. */
  payloadOffset = 0;
  private readonly owner: SlotOwner;
  /** Undefined when there is none, or when it must be read again. */
  private cachedRecord: Value | undefined;
  private stored = false;
  private storedExpiry: Integer | undefined = undefined;
  private storedDeadline: number | undefined = undefined;
  private storedCollection: Collection | undefined = undefined;

  constructor(owner: SlotOwner, treeKey: Uint8Array, record: Value | undefined) {
    this.owner = owner;
    this.treeKey = treeKey;
    this.cachedRecord = record;
    if (!record) return;
    const { head } = record;
    let offset = 1;
    if (head[0] & EXPIRES) {
      this.storedExpiry = readUint64(head, offset);
      offset += EXPIRY_BYTES;
    }
    if (head[0] & HAS_COLLECTION) {
      const start = offset;
      offset += Collection.prefixLength(head[start]);
      this.storedCollection = new Collection(copyOf(head, start, offset));
    }
    if (head[0] & HAS_DEADLINE) {
      // It may lie past the head of a large record.
      this.storedDeadline = readUint(record.read(offset, offset + DEADLINE_BYTES), 0, DEADLINE_BYTES);
      offset += DEADLINE_BYTES;
    }
    this.payloadOffset = offset;
    this.stored = true;
    const { endsAt } = this;
    if (endsAt === undefined || endsAt >= owner.now) this.type = VALUE_TYPES[head[0] & TYPE_MASK];
  }

  get exists(): boolean {
    return this.type !== "none";
  }

  /** In Unix milliseconds: the last one in which the key exists. */
  get expiresAt(): Integer | undefined {
    return this.exists ? this.storedExpiry : undefined;
  }

  /** In Unix milliseconds: the last one in which the value has anything in it. */
  get deadline(): number | undefined {
    return this.exists ? this.storedDeadline : undefined;
  }

  /** The time under which the expiry index lists the record, even one that has expired. */
  get endsAt(): Integer | undefined {
    return earlier(this.storedExpiry, this.storedDeadline);
  }

  get collection(): Collection | undefined {
    return this.exists ? this.storedCollection : undefined;
  }

  /** The whole record of a key that exists. */
  get record(): Value {
    this.cachedRecord ??= this.owner.store.find(this.treeKey) as Value;
    return this.cachedRecord;
  }

  get payloadLength(): number {
    return this.exists ? this.record.length - this.payloadOffset : 0;
  }

  /**
   * The space that a key that exists takes: its record, its place in the expiry index, and its collection, judged
   * from about so many leaves.
   */
  estimateBytes(samples: number): number {
    const keyLength = this.treeKey.length;
    const expiry = this.endsAt === undefined ? 0 : entryBytes(EXPIRY_PREFIX_BYTES + keyLength, 0);
    const collection = this.storedCollection?.storedBytes(this.owner.store, samples) ?? 0;
    return entryBytes(keyLength, this.record.length) + expiry + collection;
  }

  /** Whether the key exists. Throws WRONGTYPE if it does with another type. */
  holds(type: ValueType): boolean {
    if (this.exists && this.type !== type) throw wrongType();
    return this.exists;
  }

  payload(start = 0, end: number = this.payloadLength): Uint8Array {
    return start < end ? this.record.read(this.payloadOffset + start, this.payloadOffset + end) : EMPTY;
  }

  /** Gives the key a new value and expiry. Any other collection that it had is deleted. */
  replace(
    type: ValueType,
    payload: Uint8Array,
    collection?: Collection,
    expiresAt?: Integer,
    deadline?: number,
  ): void {
    const { store } = this.owner;
    const old = this.storedCollection;
    if (old && old !== collection && !(collection && equal(old.prefix, collection.prefix))) old.delete(store);
    if (collection && collection !== old) this.owner.onAdopt?.(collection);
    this.indexExpiry(expiresAt, deadline);

    const prefixOffset = expiresAt === undefined ? 1 : 1 + EXPIRY_BYTES;
    const deadlineOffset = prefixOffset + (collection?.prefix.length ?? 0);
    this.payloadOffset = deadline === undefined ? deadlineOffset : deadlineOffset + DEADLINE_BYTES;
    const record = allocate(this.payloadOffset + payload.length);
    record[0] =
      VALUE_TYPES.indexOf(type) | (expiresAt === undefined ? 0 : EXPIRES) | (collection ? HAS_COLLECTION : 0);
    if (expiresAt !== undefined) writeUint64(record, 1, expiresAt);
    if (collection) copyInto(collection.prefix, record, prefixOffset);
    if (deadline !== undefined) {
      record[0] |= HAS_DEADLINE;
      writeUint(record, deadlineOffset, DEADLINE_BYTES, deadline);
    }
    copyInto(payload, record, this.payloadOffset);
    store.put(this.treeKey, record);

    this.type = type;
    this.stored = true;
    this.storedCollection = collection;
    this.cachedRecord = record.length <= SMALL_VALUE_BYTES_MAX ? new Value(record, undefined) : undefined;
  }

  /** Rewrites the payload of a key that exists. */
  update(payload: Uint8Array): void {
    this.splicePayload(0, this.payloadLength, payload);
  }

  /** Replaces `removed` bytes of the payload of a key that exists, and journals only that. */
  splicePayload(offset: number, removed: number, inserted: Uint8Array): void {
    this.owner.store.splice(this.treeKey, this.payloadOffset + offset, removed, inserted);
    this.cachedRecord = undefined;
  }

  /** Sets or removes the expiry of a key that exists. The caller deletes the key for a time already past. */
  setExpiry(expiresAt: Integer | undefined): void {
    if (expiresAt === this.storedExpiry) {
      if (expiresAt !== undefined) this.touch();
      return;
    }
    const removed = this.storedExpiry === undefined ? 1 : 1 + EXPIRY_BYTES;
    const header = allocate(expiresAt === undefined ? 1 : 1 + EXPIRY_BYTES);
    header[0] = (this.record.head[0] & ~EXPIRES) | (expiresAt === undefined ? 0 : EXPIRES);
    if (expiresAt !== undefined) writeUint64(header, 1, expiresAt);
    this.owner.store.splice(this.treeKey, 0, removed, header);
    this.cachedRecord = undefined;
    this.payloadOffset += header.length - removed;
    this.indexExpiry(expiresAt, this.storedDeadline);
  }

  /** For a write that stores nothing, since it leaves the key as it was. As in Redis, it still ends a WATCH. */
  touch(): void {
    this.owner.store.observer?.(this.treeKey);
  }

  /** Returns whether the key existed. */
  delete(): boolean {
    const existed = this.exists;
    if (!this.stored) return existed;
    this.owner.store.delete(this.treeKey);
    this.storedCollection?.delete(this.owner.store);
    this.indexExpiry(undefined, undefined);
    this.type = "none";
    this.stored = false;
    this.storedCollection = undefined;
    this.cachedRecord = undefined;
    return existed;
  }

  /** Gives this key's value and expiry to another key, in a time that does not depend on its size. */
  moveTo(target: Slot): void {
    target.replace(this.type, this.payload(), this.storedCollection, this.storedExpiry, this.storedDeadline);
    this.storedCollection = undefined;
    this.delete();
  }

  private indexExpiry(expiresAt: Integer | undefined, deadline: number | undefined): void {
    const { owner, treeKey, endsAt: before } = this;
    const after = earlier(expiresAt, deadline);
    this.storedExpiry = expiresAt;
    this.storedDeadline = deadline;
    if (after === before) return;
    if (before !== undefined) owner.store.delete(expiryKey(before, treeKey));
    if (after !== undefined) {
      owner.store.put(expiryKey(after, treeKey), EMPTY);
      owner.expiriesAdded++;
    }
  }
}
