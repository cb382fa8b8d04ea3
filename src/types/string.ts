/**
 * Strings and bitmaps are one type, in two forms that no command can tell apart.
 *
 *   inline   the record's payload is the string
 *   chunked  the payload is | length in bytes u32 | count of ones u40 |, and the collection holds the chunks
 *
 * With chunks, a bit set at offset 4,000,000,000 costs a few bytes, and BITCOUNT is a lookup.
 */
import {
  allocate,
  copyInto,
  EMPTY,
  equal,
  prefixEnd,
  readUint,
  uintBytes,
  writeUint,
} from "../bytes/bytes.ts";
import { KIB, STRING_BYTES_MAX } from "../limits.ts";
import type { Integer } from "../numbers/integer.ts";
import { ReplyError } from "../protocol/errors.ts";
import { Extent } from "../protocol/reply.ts";
import { checkReplySize } from "../protocol/resp-writer.ts";
import type { BitSource } from "../storage/bit-source.ts";
import { CHUNK_BYTES, RESULT_ADDRESS } from "../storage/chunk.ts";
import type { BitRule, Combination } from "../storage/combiner.ts";
import { Chunks } from "./chunked-string.ts";
import type { Keyspace } from "./keyspace.ts";
import type { Slot } from "./slot.ts";

/** A string written whole stays inline up to here. With its record's header it fits two overflow pages. */
const INLINE_STRING_BYTES_MAX = 16 * KIB;

/** A string that is growing in place turns into chunks here, since each step would copy all of it. */
const GROWING_INLINE_BYTES_MAX = 512;

/** What `offsetsOf` reads from each match on, before it searches for the next. */
const LISTED_PIECE_BYTES = KIB;

/** From here a copy costs more than an `Extent`. */
const EXTENT_BYTES_MIN = 2 * KIB;

const LENGTH_BYTES = 4;
const ONES_BYTES = 5;

const payload = new Uint8Array(LENGTH_BYTES + ONES_BYTES);

/** It is good until the next call. */
function chunkedPayload(length: number, ones: number): Uint8Array {
  writeUint(payload, 0, LENGTH_BYTES, length);
  writeUint(payload, LENGTH_BYTES, ONES_BYTES, ones);
  return payload;
}

/** Gives a key of any type a new string and expiry. */
export function storeString(
  db: Keyspace,
  slot: Slot,
  bytes: Uint8Array,
  expiresAt: Integer | undefined,
): void {
  if (bytes.length <= INLINE_STRING_BYTES_MAX) {
    slot.replace("string", bytes, undefined, expiresAt);
    return;
  }
  const collection = db.newCollection();
  const ones = new Chunks(db.store, collection.prefix).write(0, bytes);
  slot.replace("string", chunkedPayload(bytes.length, ones), collection, expiresAt);
}

/** Throws WRONGTYPE for another type. An absent key reads as empty, and the first write creates it. */
export function openString(db: Keyspace, key: Uint8Array): StringValue {
  return new StringValue(db, db.slot(key));
}

export class StringValue {
  readonly slot: Slot;
  private readonly db: Keyspace;

  constructor(db: Keyspace, slot: Slot) {
    slot.holds("string");
    this.db = db;
    this.slot = slot;
  }

  get exists(): boolean {
    return this.slot.exists;
  }

  get length(): number {
    const { slot } = this;
    return slot.collection
      ? readUint(slot.record.head, slot.payloadOffset, LENGTH_BYTES)
      : slot.payloadLength;
  }

  /** The bytes from `start` up to `end`, both within the string. Refuses more than a reply may hold. */
  read(start = 0, end: number = this.length): Uint8Array {
    const { chunks } = this;
    if (!chunks) return this.slot.payload(start, end);
    checkReplySize(end - start);
    return start < end ? chunks.read(start, end) : EMPTY;
  }

  /** As `read`, for a reply that is written before anything changes. */
  asReply(start = 0, end: number = this.length): Uint8Array | Extent {
    if (end - start < EXTENT_BYTES_MIN) return this.read(start, end);
    return new Extent(end - start, (target, at) => this.copyTo(start, end, target, at));
  }

  copyTo(start: number, end: number, target: Uint8Array, at: number): void {
    if (start >= end) return;
    const { chunks, slot } = this;
    if (chunks) chunks.read(start, end, target.subarray(at, at + end - start).fill(0));
    else slot.record.copyTo(slot.payloadOffset + start, slot.payloadOffset + end, target, at);
  }

  /** `index` must be within the string. */
  byteAt(index: number): number {
    const { slot } = this;
    return slot.collection ? this.read(index, index + 1)[0] : slot.record.byteAt(slot.payloadOffset + index);
  }

  /** Replaces the whole string, and keeps its expiry. */
  assign(bytes: Uint8Array): void {
    storeString(this.db, this.slot, bytes, this.slot.expiresAt);
  }

  /** Overwrites bytes, first padding the string with zeros as far as needed. */
  write(offset: number, bytes: Uint8Array): void {
    const length = this.makeRoom(offset + bytes.length);
    const { chunks } = this;
    if (chunks) this.saveHeader(length, chunks.write(offset, bytes));
    else this.writeInline(length, offset, bytes);
  }

  getBit(offset: number): number {
    const index = offset >>> 3;
    if (index >= this.length) return 0;
    return this.chunks?.getBit(offset) ?? (this.byteAt(index) >> (7 - (offset & 7))) & 1;
  }

  /** Returns the old bit. */
  setBit(offset: number, bit: number): number {
    const index = offset >>> 3;
    const length = this.makeRoom(index + 1);
    const { chunks } = this;
    if (chunks) {
      const old = chunks.setBit(offset, bit);
      this.saveHeader(length, bit - old);
      return old;
    }
    const grows = index >= this.length;
    const byte = grows ? 0 : this.byteAt(index);
    const mask = 0x80 >> (offset & 7);
    const changed = bit ? byte | mask : byte & ~mask;
    if (grows || changed !== byte) this.writeInline(length, index, uintBytes(changed, 1));
    return byte & mask ? 1 : 0;
  }

  /** Counts between two bit offsets within the string, both included. */
  countOnes(first: number, last: number): number {
    const { chunks } = this;
    if (!chunks) return this.db.store.heap.kernels.countOnesBetween(this.layOutInline(), first, last);
    return first === 0 && last === this.length * 8 - 1 ? this.keptOnes : chunks.countOnes(first, last);
  }

  /** The first offset of `bit` between two bit offsets within the string, both included, or -1. */
  findBit(bit: number, first: number, last: number): number {
    const { kernels } = this.db.store.heap;
    return this.chunks?.findBit(bit, first, last) ?? kernels.findBit(this.layOutInline(), first, last, bit);
  }

  /** Every offset of `bit` between two bit offsets within the string, both included, in order. */
  *offsetsOf(bit: number, first: number, last: number): Generator<number> {
    const end = (last >>> 3) + 1;
    for (let next = first; next <= last; ) {
      const found = this.findBit(bit, next, last);
      if (found < 0) return;
      const start = found >>> 3;
      const bytes = this.read(start, Math.min(start + LISTED_PIECE_BYTES, end));
      for (let index = 0; index < bytes.length; index++) {
        for (let byte = bit ? bytes[index] : bytes[index] ^ 0xff; byte !== 0; ) {
          const place = Math.clz32(byte) - 24;
          const offset = (start + index) * 8 + place;
          if (offset >= found && offset <= last) yield offset;
          byte ^= 0x80 >> place;
        }
      }
      next = (start + bytes.length) * 8;
    }
  }

  /** How many chunks an operation on the whole string visits. */
  get chunkCount(): number {
    const prefix = this.slot.collection?.prefix;
    return prefix ? this.db.store.count(prefix, prefixEnd(prefix)) : Math.ceil(this.length / CHUNK_BYTES);
  }

  /** Where a bitwise operation finds this string's bits. */
  get bitSource(): BitSource {
    const { collection, exists, treeKey, payloadOffset } = this.slot;
    if (collection) return { key: collection.prefix, chunked: true, offset: 0 };
    // An expired key still has its record. No entry has the empty tree key.
    return { key: exists ? treeKey : EMPTY, chunked: false, offset: payloadOffset };
  }

  private get chunks(): Chunks | undefined {
    const { collection } = this.slot;
    return collection && new Chunks(this.db.store, collection.prefix);
  }

  private get keptOnes(): number {
    return readUint(this.slot.record.head, this.slot.payloadOffset + LENGTH_BYTES, ONES_BYTES);
  }

  private layOutInline(): number {
    const { record, payloadOffset } = this.slot;
    record.copyTo(payloadOffset, record.length, this.db.store.heap.bytes, RESULT_ADDRESS);
    return RESULT_ADDRESS;
  }

  /** Puts the string in the right form for a write that ends at `end`, and returns its length after it. */
  private makeRoom(end: number): number {
    const { db, slot, length } = this;
    if (end <= length) return length;
    if (end > STRING_BYTES_MAX) {
      throw new ReplyError("ERR string exceeds maximum allowed size (proto-max-bulk-len)");
    }
    if (end > GROWING_INLINE_BYTES_MAX && !slot.collection) {
      const collection = db.newCollection();
      const ones = new Chunks(db.store, collection.prefix).write(0, slot.payload());
      slot.replace("string", chunkedPayload(length, ones), collection, slot.expiresAt);
    }
    return end;
  }

  private writeInline(newLength: number, offset: number, bytes: Uint8Array): void {
    if (this.exists && newLength === this.length) {
      this.slot.splicePayload(offset, bytes.length, bytes);
      return;
    }
    const grown = allocate(newLength);
    copyInto(this.slot.payload(), grown, 0);
    copyInto(bytes, grown, offset);
    this.assign(grown);
  }

  private saveHeader(length: number, onesChange: number): void {
    if (onesChange === 0 && length === this.length) return;
    this.slot.update(chunkedPayload(length, this.keptOnes + onesChange));
  }
}

export function combinationOf(db: Keyspace, rule: BitRule, keys: readonly Uint8Array[]): Combination {
  let length = 0;
  const sources = keys.map((key) => {
    const source = openString(db, key);
    length = Math.max(length, source.length);
    return source.bitSource;
  });
  return { operator: rule.operator, threshold: rule.threshold, sources, length };
}

/** Replaces `destination` by a bitwise combination of strings, and returns its length. */
export function storeCombination(
  db: Keyspace,
  destination: Uint8Array,
  rule: BitRule,
  keys: readonly Uint8Array[],
): number {
  const { store } = db;
  const combination = combinationOf(db, rule, keys);
  const { length } = combination;
  const slot = db.slot(destination);
  if (length === 0) {
    slot.delete();
  } else if (length <= GROWING_INLINE_BYTES_MAX) {
    slot.replace("string", store.computeCombination(combination));
  } else {
    const isSource = keys.some((key) => equal(key, destination));
    const replaced = slot.type === "string" && !isSource ? slot.collection : undefined;
    const collection = replaced ?? db.newCollection();
    const ones = replaced
      ? store.replaceCombination(collection.prefix, combination)
      : store.storeCombination(collection.prefix, combination);
    slot.replace("string", chunkedPayload(length, ones), collection);
  }
  return length;
}
