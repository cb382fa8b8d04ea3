import { copyInto, copyOf, copyRange, writeUint } from "./bytes.ts";

/** A buffer that has grown to more than this many times its first size is let go when it is cleared. */
const KEPT_GROWTH_MAX = 16;
const VARINT_BYTES_MAX = 8;

const LARGE_BYTES = 4 * 1024 * 1024;

/** Each is called before a large buffer is made, to let go of memory that can be had again. */
export const makersOfRoom: (() => void)[] = [];

/** A growing buffer. One instance can be reused for many records: `take` and `clear` start the next. */
export class ByteWriter {
  buffer: Uint8Array;
  length = 0;
  private readonly initialCapacity: number;
  private readonly recycles: boolean;
  private spare: WeakRef<Uint8Array> | undefined = undefined;

  /** One that `recycles` grows back into the last large buffer that it let go, unless that has been collected. */
  constructor(capacity = 256, recycles = false) {
    this.initialCapacity = capacity;
    this.recycles = recycles;
    this.buffer = new Uint8Array(capacity);
  }

  /** Adds `count` unwritten bytes and returns their offset. Read `buffer` only after this call. */
  reserve(count: number): number {
    const offset = this.length;
    if (offset + count > this.buffer.length) this.grow(offset + count);
    this.length = offset + count;
    return offset;
  }

  byte(value: number): this {
    const offset = this.reserve(1);
    this.buffer[offset] = value;
    return this;
  }

  /** A big-endian integer below 2^53. */
  uint(value: number, width: number): this {
    const offset = this.reserve(width);
    writeUint(this.buffer, offset, width, value);
    return this;
  }

  /** An integer below 2^53, seven bits a byte, low bits first. */
  varint(value: number): this {
    if (value < 128) return this.byte(value);
    let offset = this.reserve(VARINT_BYTES_MAX);
    const { buffer } = this;
    let low = value >>> 0;
    for (let high = (value / 2 ** 32) >>> 0; high > 0 || low > 127; high >>>= 7) {
      buffer[offset++] = low | 128;
      low = ((low >>> 7) | (high << 25)) >>> 0;
    }
    buffer[offset] = low;
    this.length = offset + 1;
    return this;
  }

  bytes(bytes: Uint8Array): this {
    const offset = this.reserve(bytes.length);
    copyInto(bytes, this.buffer, offset);
    return this;
  }

  range(bytes: Uint8Array, start: number, end: number): this {
    const offset = this.reserve(end - start);
    copyRange(bytes, start, end, this.buffer, offset);
    return this;
  }

  /** Bytes after their length, as `ByteReader.sized` reads them. */
  sized(bytes: Uint8Array): this {
    return this.varint(bytes.length).bytes(bytes);
  }

  /** One byte per character. */
  text(text: string): this {
    const offset = this.reserve(text.length);
    const buffer = this.buffer;
    for (let index = 0; index < text.length; index++) buffer[offset + index] = text.charCodeAt(index);
    return this;
  }

  /** The decimal digits of an integer whose size is below 2^53. */
  decimal(value: number): this {
    if (value < 0 || value > 0x7fffffff) return this.text(String(value));
    let digits = 1;
    for (let bound = 10; value >= bound; bound *= 10) digits++;
    const offset = this.reserve(digits);
    for (let index = offset + digits - 1, rest = value | 0; index >= offset; index--) {
      const quotient = (rest / 10) | 0;
      this.buffer[index] = 48 + rest - quotient * 10;
      rest = quotient;
    }
    return this;
  }

  /** What has been written, valid until the next write. */
  view(): Uint8Array {
    return this.buffer.subarray(0, this.length);
  }

  /** A copy of what has been written; the writer starts afresh. */
  take(): Uint8Array {
    const bytes = copyOf(this.buffer, 0, this.length);
    this.clear();
    return bytes;
  }

  /** As `take`, in a buffer of its own: the form for bytes that cross RPC or go to a stream. */
  takeOwned(): Uint8Array<ArrayBuffer> {
    // Unlike `slice`, the constructor does not zero what it is about to fill.
    const bytes = this.length > 1024 ? new Uint8Array(this.view()) : this.buffer.slice(0, this.length);
    this.clear();
    return bytes;
  }

  clear(): this {
    this.length = 0;
    const { buffer } = this;
    if (buffer.length <= this.initialCapacity * KEPT_GROWTH_MAX) return this;
    if (this.recycles && buffer.length <= LARGE_BYTES) this.spare = new WeakRef(buffer);
    this.buffer = new Uint8Array(this.initialCapacity);
    return this;
  }

  /** Gives the buffer exactly this capacity, which must hold what has been written. */
  resize(capacity: number): void {
    if (capacity > LARGE_BYTES) for (const makeRoom of makersOfRoom) makeRoom();
    const resized = new Uint8Array(capacity);
    resized.set(this.view());
    this.buffer = resized;
  }

  /** One large write gets little more than it needs, since doubling megabytes would waste the isolate. */
  protected grow(needed: number): void {
    const spare = this.spare?.deref();
    if (spare && spare.length >= needed) {
      spare.set(this.view());
      this.buffer = spare;
    } else {
      this.resize(Math.max(needed + 1024, Math.ceil(this.buffer.length * 1.5)));
    }
  }
}
