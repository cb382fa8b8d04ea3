/** A small hash, in its record (fields.ts). It is edited in a copy, of which `save` journals what changed. */

import { allocate, copyInto, copyOf, copyRange, equal, readUint, writeUint } from "../../bytes/bytes.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import { EFFORT, effort } from "../../effort.ts";
import type { Slot } from "../slot.ts";
import {
  type Columns,
  type Fields,
  NO_EXPIRY,
  NO_FIELD,
  SAME_EXPIRY,
  type ScanRequest,
  TIME_BYTES,
} from "./fields.ts";

/** Redis's defaults for `hash-max-listpack-entries` and `hash-max-listpack-value`. */
export const INLINE_FIELDS_MAX = 512;
export const INLINE_ITEM_BYTES_MAX = 64;

const EXPIRES = 0x80;
const LENGTH_MASK = 0x7f;
/** The two lengths in each entry. */
const LENGTHS_BYTES = 2;
/** Spare room in the copy, so that the next few edits need no other. */
const HEADROOM_BYTES = 64;

const writer = new ByteWriter();

/** An entry is known by the offset at which it starts. */
export class InlineFields implements Fields {
  private readonly slot: Slot;
  private readonly stored: Uint8Array;
  /** `stored`, until the first edit. */
  private bytes: Uint8Array;
  /** The first entry that has not expired. */
  private readonly start: number;
  private end: number;
  /** Bytes at each end that no edit has touched. */
  private sameHead: number;
  private sameTail: number;

  constructor(slot: Slot, now: number) {
    this.slot = slot;
    this.stored = this.bytes = slot.payload();
    this.end = this.sameHead = this.sameTail = this.stored.length;
    this.start = this.firstLasting(0, now);
  }

  get size(): number {
    let size = 0;
    for (let entry = this.start; entry < this.end; entry = this.after(entry)) size++;
    return size;
  }

  get isOverfull(): boolean {
    return this.end > INLINE_FIELDS_MAX * LENGTHS_BYTES && this.size > INLINE_FIELDS_MAX;
  }

  get hasExpiries(): boolean {
    return this.start < this.end && this.expiryAt(this.start) !== NO_EXPIRY;
  }

  get(field: Uint8Array): Uint8Array | undefined {
    const entry = this.find(field);
    return entry < this.end ? this.valueAt(entry) : undefined;
  }

  valueLength(field: Uint8Array): number | undefined {
    const entry = this.find(field);
    return entry < this.end ? this.bytes[this.fieldEnd(entry)] : undefined;
  }

  expiryOf(field: Uint8Array): number {
    const entry = this.find(field);
    return entry < this.end ? this.expiryAt(entry) : NO_FIELD;
  }

  list(columns: Columns): Uint8Array[] {
    const found: Uint8Array[] = [];
    for (let entry = this.start; entry < this.end; entry = this.after(entry))
      this.collect(entry, columns, found);
    return found;
  }

  *pick(ranks: Iterable<number>, columns: Columns): Iterable<Uint8Array> {
    const entries: number[] = [];
    for (let entry = this.start; entry < this.end; entry = this.after(entry)) entries.push(entry);
    for (const rank of ranks) {
      if (columns !== "values") yield this.fieldAt(entries[rank]);
      if (columns !== "fields") yield this.valueAt(entries[rank]);
    }
  }

  /** As in Redis, one call gives all, whatever the cursor and the count. */
  scan({ match, columns }: ScanRequest, found: Uint8Array[]): number {
    for (let entry = this.start; entry < this.end; entry = this.after(entry)) {
      effort.steps += EFFORT.comparison;
      if (!match || match.matches(this.fieldAt(entry))) this.collect(entry, columns, found);
    }
    return 0;
  }

  copyTo(target: Fields): void {
    for (let entry = this.start; entry < this.end; entry = this.after(entry)) {
      target.set(this.fieldAt(entry), this.valueAt(entry), this.expiryAt(entry));
    }
  }

  set(field: Uint8Array, value: Uint8Array, expiry: number): boolean {
    const entry = this.find(field);
    if (entry === this.end) {
      this.insert(field, value, expiry === SAME_EXPIRY ? NO_EXPIRY : expiry);
      return true;
    }
    if (expiry === SAME_EXPIRY || (expiry === NO_EXPIRY && this.expiryAt(entry) === NO_EXPIRY)) {
      const at = this.fieldEnd(entry);
      this.resize(at, 1 + this.bytes[at], 1 + value.length);
      this.writeSized(at, value);
    } else {
      this.remove(entry);
      this.insert(field, value, expiry);
    }
    return false;
  }

  /**
   * Gives a field a new value and saves, without the copy. Returns false, with nothing changed, unless the field is
   * there, no field expires, and there has been no edit. Nothing else may be asked afterwards.
   */
  overwrite(field: Uint8Array, value: Uint8Array): boolean {
    const { bytes, end } = this;
    const entry = bytes === this.stored && !(bytes[0] & EXPIRES) ? this.find(field) : end;
    if (entry === end) return false;
    const at = this.fieldEnd(entry);
    if (bytes[at] !== value.length) this.slot.splicePayload(at, 1 + bytes[at], writer.sized(value).take());
    else if (!this.holdsAt(at + 1, value)) this.slot.splicePayload(at + 1, value.length, value);
    return true;
  }

  setExpiry(field: Uint8Array, expiry: number): void {
    if (expiry !== NO_EXPIRY) this.slot.touch();
    this.set(field, this.valueAt(this.find(field)), expiry);
  }

  delete(field: Uint8Array): boolean {
    const entry = this.find(field);
    if (entry === this.end) return false;
    this.remove(entry);
    return true;
  }

  save(): void {
    const { slot, stored, bytes, start, end, sameHead, sameTail } = this;
    if (bytes === stored) return;
    const removed = stored.length - sameTail - sameHead;
    const inserted = bytes.subarray(sameHead, end - sameTail);
    if (removed === inserted.length && equal(inserted, stored.subarray(sameHead, sameHead + removed))) return;
    const { deadline } = this;
    if (start === end) slot.delete();
    else if (slot.exists && start === 0 && deadline === slot.deadline)
      slot.splicePayload(sameHead, removed, inserted);
    else slot.replace("hash", bytes.subarray(start, end), undefined, slot.expiresAt, deadline);
  }

  private get deadline(): number | undefined {
    let latest: number | undefined;
    for (let entry = this.start; entry < this.end; entry = this.after(entry)) {
      latest = this.expiryAt(entry);
      if (latest === NO_EXPIRY) return undefined;
    }
    return latest;
  }

  private fieldEnd(entry: number): number {
    return entry + 1 + (this.bytes[entry] & LENGTH_MASK);
  }

  private valueEnd(entry: number): number {
    const at = this.fieldEnd(entry);
    return at + 1 + this.bytes[at];
  }

  private after(entry: number): number {
    effort.steps += 3;
    return this.valueEnd(entry) + (this.bytes[entry] & EXPIRES ? TIME_BYTES : 0);
  }

  private fieldAt(entry: number): Uint8Array {
    return copyOf(this.bytes, entry + 1, this.fieldEnd(entry));
  }

  private valueAt(entry: number): Uint8Array {
    return copyOf(this.bytes, this.fieldEnd(entry) + 1, this.valueEnd(entry));
  }

  private expiryAt(entry: number): number {
    return this.bytes[entry] & EXPIRES ? readUint(this.bytes, this.valueEnd(entry), TIME_BYTES) : NO_EXPIRY;
  }

  private collect(entry: number, columns: Columns, found: Uint8Array[]): void {
    effort.steps += EFFORT.entry;
    if (columns !== "values") found.push(this.fieldAt(entry));
    if (columns !== "fields") found.push(this.valueAt(entry));
  }

  /** The field's entry, or `end`. */
  private find(field: Uint8Array): number {
    const { bytes, end } = this;
    const { length } = field;
    for (let entry = this.start; entry < end; entry = this.after(entry)) {
      if ((bytes[entry] & LENGTH_MASK) === length && this.holdsAt(entry + 1, field)) return entry;
    }
    return end;
  }

  /** Compares from the end, where numbered fields differ. */
  private holdsAt(offset: number, item: Uint8Array): boolean {
    const { bytes } = this;
    let at = item.length - 1;
    while (at >= 0 && bytes[offset + at] === item[at]) at--;
    return at < 0;
  }

  /** The first entry at or after `from` that still exists at `time`, or `end`. */
  private firstLasting(from: number, time: number): number {
    let entry = from;
    while (entry < this.end && this.bytes[entry] & EXPIRES && this.expiryAt(entry) < time)
      entry = this.after(entry);
    return entry;
  }

  private insert(field: Uint8Array, value: Uint8Array, expiry: number): void {
    const expires = expiry !== NO_EXPIRY;
    const entry = expires ? this.firstLasting(this.start, expiry) : this.end;
    this.resize(entry, 0, LENGTHS_BYTES + field.length + value.length + (expires ? TIME_BYTES : 0));
    const valueEnd = this.writeSized(this.writeSized(entry, field), value);
    if (!expires) return;
    this.bytes[entry] |= EXPIRES;
    writeUint(this.bytes, valueEnd, TIME_BYTES, expiry);
  }

  private remove(entry: number): void {
    this.resize(entry, this.after(entry) - entry, 0);
  }

  /** Returns where the item ends. */
  private writeSized(at: number, item: Uint8Array): number {
    this.bytes[at] = item.length;
    copyInto(item, this.bytes, at + 1);
    return at + 1 + item.length;
  }

  /** Replaces `removed` bytes at `offset` by `added` ones, for the caller to fill. */
  private resize(offset: number, removed: number, added: number): void {
    const { bytes, end } = this;
    const tail = offset + removed;
    this.end += added - removed;
    if (bytes === this.stored || this.end > bytes.length) {
      this.bytes = allocate((bytes === this.stored ? this.end : 2 * this.end) + HEADROOM_BYTES);
      copyRange(bytes, 0, offset, this.bytes, 0);
      copyRange(bytes, tail, end, this.bytes, offset + added);
    } else if (added !== removed && tail < end) {
      bytes.copyWithin(offset + added, tail, end);
    }
    this.sameHead = Math.min(this.sameHead, offset);
    this.sameTail = Math.min(this.sameTail, end - tail);
  }
}
