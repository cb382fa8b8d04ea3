import { add, type Integer } from "../../numbers/integer.ts";

export const UINT64_MAX: bigint = 2n ** 64n - 1n;

/** An entry's ID: two unsigned 64-bit numbers, the first of which is usually a time in Unix milliseconds. */
export class StreamId {
  readonly time: Integer;
  readonly sequence: Integer;

  constructor(time: Integer, sequence: Integer) {
    this.time = time;
    this.sequence = sequence;
  }

  equals(other: StreamId): boolean {
    return this.time === other.time && this.sequence === other.sequence;
  }

  isBefore(other: StreamId): boolean {
    return this.time < other.time || (this.time === other.time && this.sequence < other.sequence);
  }

  next(): StreamId | undefined {
    if (this.sequence !== UINT64_MAX) return new StreamId(this.time, add(this.sequence, 1));
    return this.time === UINT64_MAX ? undefined : new StreamId(add(this.time, 1), 0);
  }

  previous(): StreamId | undefined {
    if (this.sequence !== 0) return new StreamId(this.time, add(this.sequence, -1));
    return this.time === 0 ? undefined : new StreamId(add(this.time, -1), UINT64_MAX);
  }

  toString(): string {
    return `${this.time}-${this.sequence}`;
  }
}

/** No entry has this ID, so it also stands for "none". */
export const ZERO_ID: StreamId = new StreamId(0, 0);
export const MAX_ID: StreamId = new StreamId(UINT64_MAX, UINT64_MAX);
