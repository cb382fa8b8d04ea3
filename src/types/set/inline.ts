/** The two forms of a small set, which set.ts lays out. A form never changes: an edit gives a new payload. */

import { allocate, compare, copyInto, EMPTY, readUint, spliced, writeUint } from "../../bytes/bytes.ts";
import { EFFORT, effort, sortingSteps } from "../../effort.ts";
import { formatInteger, INT64_MIN, type Integer, narrow, parseInteger } from "../../numbers/integer.ts";
import type { Span } from "../sorted-set/ranges.ts";
import type { Walk } from "../sorted-set/walks.ts";
import { MEMBER_SCORE } from "./paged.ts";

/** Redis's defaults for set-max-intset-entries, set-max-listpack-entries and set-max-listpack-value. */
const INTEGERS_MAX = 512;
const LISTED_MEMBERS_MAX = 128;
const LISTED_MEMBER_BYTES_MAX = 64;

/** The first byte of a list. That of integers is their width. */
const LIST_MARK = 0;
/** Integers of up to this width are read as numbers. Wider ones all take `FULL_WIDTH`. */
const NUMBER_WIDTH_MAX = 6;
const FULL_WIDTH = 8;
/** What is added to an integer of each width, to store it unsigned. */
const BIASES = Array.from({ length: NUMBER_WIDTH_MAX + 1 }, (_, width) => 2 ** (8 * width - 1));

export abstract class Inline {
  readonly payload: Uint8Array;

  constructor(payload: Uint8Array) {
    this.payload = payload;
  }

  abstract get size(): number;

  abstract has(member: Uint8Array): boolean;

  /** `rank` must be below `size`. */
  abstract at(rank: number): Uint8Array;

  /** This same form if the member is there, and undefined if the set would no longer be small. */
  abstract with(member: Uint8Array): Inline | undefined;

  /** This same form if the member is not there. */
  abstract without(member: Uint8Array): Inline;

  members(): Iterable<Uint8Array> {
    return this.range({ start: 0, end: this.size }, false);
  }

  *range({ start, end }: Span, reverse: boolean): Iterable<Uint8Array> {
    for (let step = 0; step < end - start; step++) yield this.at(reverse ? end - 1 - step : start + step);
  }

  /** In the order of the members' bytes. */
  walkMembers(): Walk {
    return new InlineWalk(this);
  }
}

class InlineWalk implements Walk {
  member: Uint8Array = EMPTY;
  readonly score = MEMBER_SCORE;
  private readonly form: Inline;
  private readonly ranks: Uint16Array;
  private index = 0;

  constructor(form: Inline) {
    const members = [...form.members()];
    effort.steps += sortingSteps(members.length);
    this.form = form;
    this.ranks = Uint16Array.from(members.keys()).sort((left, right) =>
      compare(members[left], members[right]),
    );
  }

  next(): boolean {
    if (this.index === this.ranks.length) return false;
    this.member = this.form.at(this.ranks[this.index++]);
    return true;
  }

  detach(): void {
    this.member = this.member.slice();
  }
}

function widthOf(value: Integer): number {
  const width = BIASES.findIndex((bias, bytes) => bytes > 0 && value >= -bias && value < bias);
  return width < 0 ? FULL_WIDTH : width;
}

function writeInteger(bytes: Uint8Array, offset: number, width: number, value: Integer): void {
  if (width < FULL_WIDTH) writeUint(bytes, offset, width, Number(value) + BIASES[width]);
  else new DataView(bytes.buffer, bytes.byteOffset).setBigUint64(offset, BigInt(value) - INT64_MIN);
}

export class Integers extends Inline {
  get size(): number {
    return (this.payload.length - 1) / this.width;
  }

  has(member: Uint8Array): boolean {
    return this.rankOf(member) >= 0;
  }

  at(rank: number): Uint8Array {
    effort.steps += EFFORT.entry;
    return formatInteger(this.valueAt(rank));
  }

  with(member: Uint8Array): Inline | undefined {
    const value = parseInteger(member);
    if (value === undefined) return this.size < LISTED_MEMBERS_MAX ? this.asList().with(member) : undefined;
    const rank = this.search(value);
    if (rank >= 0) return this;
    if (this.size === INTEGERS_MAX) return undefined;
    const width = Math.max(this.width, widthOf(value));
    const inserted = allocate(width);
    writeInteger(inserted, 0, width, value);
    return new Integers(spliced(this.payloadOfWidth(width), 1 + ~rank * width, 0, inserted));
  }

  without(member: Uint8Array): Inline {
    const rank = this.rankOf(member);
    return rank < 0 ? this : new Integers(spliced(this.payload, 1 + rank * this.width, this.width, EMPTY));
  }

  private get width(): number {
    return this.payload[0];
  }

  private valueAt(rank: number): Integer {
    const { payload, width } = this;
    const offset = 1 + rank * width;
    if (width < FULL_WIDTH) return readUint(payload, offset, width) - BIASES[width];
    return narrow(new DataView(payload.buffer, payload.byteOffset).getBigUint64(offset) + INT64_MIN);
  }

  /** Negative if the member is not there. */
  private rankOf(member: Uint8Array): number {
    const value = parseInteger(member);
    return value === undefined ? -1 : this.search(value);
  }

  /** The rank of `value`, or the complement of the rank that it would get. */
  private search(value: Integer): number {
    effort.steps += EFFORT.entry;
    let low = 0;
    for (let high = this.size; low < high; ) {
      const middle = (low + high) >> 1;
      const found = this.valueAt(middle);
      if (found === value) return middle;
      if (found < value) low = middle + 1;
      else high = middle;
    }
    return ~low;
  }

  private payloadOfWidth(width: number): Uint8Array {
    if (width === this.width) return this.payload;
    const payload = allocate(1 + this.size * width);
    payload[0] = width;
    for (let rank = 0; rank < this.size; rank++)
      writeInteger(payload, 1 + rank * width, width, this.valueAt(rank));
    return payload;
  }

  private asList(): Listed {
    let list = NONE_LISTED;
    for (let rank = 0; rank < this.size; rank++) list = list.append(this.at(rank));
    return list;
  }
}

class Listed extends Inline {
  /** Where each member's length is, once a member has been asked for by rank. */
  private offsets: Uint16Array | undefined = undefined;

  get size(): number {
    if (this.offsets) return this.offsets.length;
    let size = 0;
    for (let offset = 1; offset < this.payload.length; offset = this.endOf(offset)) size++;
    return size;
  }

  has(member: Uint8Array): boolean {
    return this.offsetOf(member) >= 0;
  }

  at(rank: number): Uint8Array {
    effort.steps += EFFORT.entry;
    this.offsets ??= this.findOffsets();
    const offset = this.offsets[rank];
    return this.payload.subarray(offset + 1, this.endOf(offset));
  }

  with(member: Uint8Array): Inline | undefined {
    if (this.has(member)) return this;
    const fits = this.size < LISTED_MEMBERS_MAX && member.length <= LISTED_MEMBER_BYTES_MAX;
    return fits ? this.append(member) : undefined;
  }

  without(member: Uint8Array): Inline {
    const offset = this.offsetOf(member);
    return offset < 0 ? this : new Listed(spliced(this.payload, offset, 1 + member.length, EMPTY));
  }

  append(member: Uint8Array): Listed {
    const { length } = this.payload;
    const payload = allocate(length + 1 + member.length);
    copyInto(this.payload, payload, 0);
    payload[length] = member.length;
    copyInto(member, payload, length + 1);
    return new Listed(payload);
  }

  private endOf(offset: number): number {
    return offset + 1 + this.payload[offset];
  }

  /** Negative if the member is not there. */
  private offsetOf(member: Uint8Array): number {
    const { payload } = this;
    effort.steps += EFFORT.entry + Math.min(payload.length >> 1, 4 * LISTED_MEMBERS_MAX);
    for (let offset = 1; offset < payload.length; offset = this.endOf(offset)) {
      if (payload[offset] !== member.length) continue;
      let unmatched = member.length;
      while (unmatched > 0 && payload[offset + unmatched] === member[unmatched - 1]) unmatched--;
      if (unmatched === 0) return offset;
    }
    return -1;
  }

  private findOffsets(): Uint16Array {
    const offsets = new Uint16Array(this.size).fill(1);
    for (let rank = 1; rank < offsets.length; rank++) offsets[rank] = this.endOf(offsets[rank - 1]);
    return offsets;
  }
}

export const NO_INTEGERS: Inline = new Integers(Uint8Array.of(1));
export const NONE_LISTED = new Listed(Uint8Array.of(LIST_MARK));

export function readInline(payload: Uint8Array): Inline {
  return payload[0] === LIST_MARK ? new Listed(payload) : new Integers(payload);
}
