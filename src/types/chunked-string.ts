/** The chunks of a large string (storage/chunk.ts gives their forms). The caller keeps its length. */
import { allocate, copyRange, EMPTY, prefixEnd, readUint, uintBytes, writeUint } from "../bytes/bytes.ts";
import { VALUE_HEAD_BYTES, type Value } from "../storage/cells.ts";
import {
  CHUNK_BITS,
  CHUNK_BYTES,
  chunkIndex,
  chunkKey,
  copyPlainBits,
  encodeChunk,
  onesIn,
  POSITION_BYTES,
  plainBits,
  RESULT_ADDRESS,
  SPARSE_POSITIONS_MAX,
} from "../storage/chunk.ts";
import type { Cursor } from "../storage/cursor.ts";
import type { Store } from "../storage/store.ts";

/** A dense chunk goes back to a list only well below the size where it left one, so that it cannot flap. */
const DENSE_ONES_MIN = SPARSE_POSITIONS_MAX / 2;
const CHUNKS_MAX = 65_536;
/** Up to this many bytes of a sparse chunk are written by their positions, without laying it out. */
const SHORT_BYTES_MAX = 64;

/** For what a splice inserts, which it does not keep. */
const oneByte = new Uint8Array(1);
const twoBytes = new Uint8Array(2);

function asTwoBytes(value: number): Uint8Array {
  writeUint(twoBytes, 0, 2, value);
  return twoBytes;
}

/** Where `position` is or would go in a sparse chunk, in bytes. */
function searchPositions(positions: Uint8Array, position: number): number {
  let low = 0;
  let high = positions.length / POSITION_BYTES;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (((positions[2 * middle] << 8) | positions[2 * middle + 1]) < position) low = middle + 1;
    else high = middle;
  }
  return low * POSITION_BYTES;
}

function isSparse(chunk: Value | undefined): chunk is Value {
  return chunk !== undefined && !chunk.overflow && chunk.length > 0;
}

/** The positions of the ones in bytes that start at the position `first`. */
function positionsOf(bytes: Uint8Array, first: number, ones: number): Uint8Array {
  const positions = allocate(ones * POSITION_BYTES);
  for (let bit = 0, at = 0; at < positions.length; bit++) {
    if (!(bytes[bit >> 3] & (0x80 >> (bit & 7)))) continue;
    writeUint(positions, at, POSITION_BYTES, first + bit);
    at += POSITION_BYTES;
  }
  return positions;
}

function staysDense(chunk: Value | undefined, ones: number): boolean {
  return chunk?.overflow !== undefined && ones >= DENSE_ONES_MIN && ones < CHUNK_BITS;
}

export class Chunks {
  private readonly store: Store;
  private readonly prefix: Uint8Array;

  constructor(store: Store, prefix: Uint8Array) {
    this.store = store;
    this.prefix = prefix;
  }

  getBit(offset: number): number {
    return this.bitIn(this.store.peek(chunkKey(this.prefix, offset >>> 16)), offset & 0xffff);
  }

  /** Returns the old bit. */
  setBit(offset: number, bit: number): number {
    const { store } = this;
    const key = chunkKey(this.prefix, offset >>> 16);
    const position = offset & 0xffff;
    const chunk = store.peek(key);
    if (this.bitIn(chunk, position) === bit) return bit;
    const ones = onesIn(chunk) + (bit ? 1 : -1);
    if (!chunk) {
      store.put(key, uintBytes(position, POSITION_BYTES));
    } else if (!chunk.overflow && ones > 0 && ones <= SPARSE_POSITIONS_MAX) {
      const inserted = bit ? asTwoBytes(position) : EMPTY;
      store.splice(key, searchPositions(chunk.head, position), POSITION_BYTES - inserted.length, inserted);
    } else {
      const byte = store.heap.bytes[plainBits(store.heap, chunk, RESULT_ADDRESS) + (position >> 3)];
      oneByte[0] = byte ^ (0x80 >> (position & 7));
      if (staysDense(chunk, ones)) this.patchDense(key, chunk, position >> 3, oneByte, ones);
      else this.writeChunk(key, chunk, position >> 3, oneByte);
    }
    return 1 - bit;
  }

  /** `bytes` must be zeros. */
  read(start: number, end: number, bytes = allocate(end - start)): Uint8Array {
    const index = Math.floor(start / CHUNK_BYTES);
    if (end <= (index + 1) * CHUNK_BYTES) {
      this.readChunk(index, this.store.peek(chunkKey(this.prefix, index)), start, bytes);
      return bytes;
    }
    for (const cursor = this.scan(start * 8, end * 8 - 1); cursor.next(); )
      this.readChunk(chunkIndex(cursor.key), cursor.storedValue(), start, bytes);
    return bytes;
  }

  /** Returns the change in the number of ones. */
  write(offset: number, bytes: Uint8Array): number {
    let change = 0;
    for (let done = 0; done < bytes.length; ) {
      const inChunk = (offset + done) % CHUNK_BYTES;
      const fits = inChunk + bytes.length <= CHUNK_BYTES && done === 0;
      const piece = fits ? bytes : bytes.subarray(done, done + CHUNK_BYTES - inChunk);
      const key = chunkKey(this.prefix, (offset + done - inChunk) / CHUNK_BYTES);
      change += this.writeChunk(key, this.store.peek(key), inChunk, piece);
      done += piece.length;
    }
    return change;
  }

  /** Counts between two bit offsets, both included. Only the two end chunks have their bits read. */
  countOnes(first: number, last: number): number {
    const { heap } = this.store;
    let ones = 0;
    for (const cursor = this.scan(first, last); cursor.next(); ) {
      const base = chunkIndex(cursor.key) * CHUNK_BITS;
      const from = Math.max(first - base, 0);
      const to = Math.min(last - base, CHUNK_BITS - 1);
      const chunk = cursor.storedValue();
      if (to - from === CHUNK_BITS - 1) ones += onesIn(chunk);
      else if (isSparse(chunk))
        ones += (searchPositions(chunk.head, to + 1) - searchPositions(chunk.head, from)) / POSITION_BYTES;
      else ones += heap.kernels.countOnesBetween(plainBits(heap, chunk, RESULT_ADDRESS), from, to);
    }
    return ones;
  }

  /** The first offset of `bit` between two bit offsets, both included, or -1. */
  findBit(bit: number, first: number, last: number): number {
    const { heap } = this.store;
    let next = first;
    for (const cursor = this.scan(first, last); cursor.next(); ) {
      const base = chunkIndex(cursor.key) * CHUNK_BITS;
      if (bit === 0 && base > next) break;
      const chunk = cursor.storedValue();
      const from = Math.max(first - base, 0);
      const to = Math.min(last - base, CHUNK_BITS - 1);
      if (bit === 1 && isSparse(chunk)) {
        const at = searchPositions(chunk.head, from);
        const found = at < chunk.length ? readUint(chunk.head, at, POSITION_BYTES) : CHUNK_BITS;
        if (found <= to) return base + found;
      } else if (bit === 1 || onesIn(chunk) < CHUNK_BITS) {
        const found = heap.kernels.findBit(plainBits(heap, chunk, RESULT_ADDRESS), from, to, bit);
        if (found >= 0) return base + found;
      }
      next = base + CHUNK_BITS;
    }
    return bit === 0 && next <= last ? next : -1;
  }

  private scan(firstBit: number, lastBit: number): Cursor {
    const end = (lastBit >>> 16) + 1;
    const to = end < CHUNKS_MAX ? chunkKey(this.prefix, end) : prefixEnd(this.prefix);
    return this.store.scan(chunkKey(this.prefix, firstBit >>> 16), to);
  }

  private bitIn(chunk: Value | undefined, position: number): number {
    if (!chunk) return 0;
    if (chunk.overflow) {
      return (
        (this.store.heap.bytes[chunk.overflow.pageAddress(0) + (position >> 3)] >> (7 - (position & 7))) & 1
      );
    }
    if (chunk.length === 0) return 1;
    const at = searchPositions(chunk.head, position);
    return at < chunk.length && readUint(chunk.head, at, POSITION_BYTES) === position ? 1 : 0;
  }

  /** Fills a chunk's share of `bytes`, which are zeros, and stand for the string from `start` on. */
  private readChunk(index: number, chunk: Value | undefined, start: number, bytes: Uint8Array): void {
    if (!chunk) return;
    const { heap } = this.store;
    const shift = index * CHUNK_BYTES - start;
    const from = Math.max(-shift, 0);
    const to = Math.min(bytes.length - shift, CHUNK_BYTES);
    if (!isSparse(chunk)) {
      const address = plainBits(heap, chunk, RESULT_ADDRESS);
      copyRange(heap.bytes, address + from, address + to, bytes, shift + from);
      return;
    }
    const end = searchPositions(chunk.head, to * 8);
    for (let at = searchPositions(chunk.head, from * 8); at < end; at += POSITION_BYTES) {
      const position = readUint(chunk.head, at, POSITION_BYTES);
      bytes[shift + (position >> 3)] |= 0x80 >> (position & 7);
    }
  }

  private patchDense(key: Uint8Array, chunk: Value, offset: number, bytes: Uint8Array, ones: number): void {
    this.store.splice(key, VALUE_HEAD_BYTES + offset, bytes.length, bytes);
    if (ones !== onesIn(chunk)) this.store.splice(key, 0, 2, asTwoBytes(ones));
  }

  /** As `writeChunk`, or with nothing written, undefined if the chunk would not stay sparse. */
  private patchSparse(key: Uint8Array, chunk: Value, offset: number, bytes: Uint8Array): number | undefined {
    const { heap } = this.store;
    copyRange(bytes, 0, bytes.length, heap.bytes, RESULT_ADDRESS);
    const added = heap.kernels.countOnes(RESULT_ADDRESS, bytes.length);
    const start = searchPositions(chunk.head, offset * 8);
    const removed = searchPositions(chunk.head, (offset + bytes.length) * 8) - start;
    const change = added - removed / POSITION_BYTES;
    const ones = onesIn(chunk) + change;
    if (ones === 0 || ones > SPARSE_POSITIONS_MAX) return undefined;
    this.store.splice(key, start, removed, positionsOf(bytes, offset * 8, added));
    return change;
  }

  /** Writes bytes into one chunk, and returns the change in its number of ones. */
  private writeChunk(key: Uint8Array, chunk: Value | undefined, offset: number, bytes: Uint8Array): number {
    if (isSparse(chunk) && bytes.length <= SHORT_BYTES_MAX) {
      const change = this.patchSparse(key, chunk, offset, bytes);
      if (change !== undefined) return change;
    }
    const { store } = this;
    const { heap } = store;
    const { countOnes } = heap.kernels;
    const removed = countOnes(plainBits(heap, chunk, RESULT_ADDRESS) + offset, bytes.length);
    copyRange(bytes, 0, bytes.length, heap.bytes, RESULT_ADDRESS + offset);
    const change = countOnes(RESULT_ADDRESS + offset, bytes.length) - removed;
    const ones = onesIn(chunk) + change;
    if (staysDense(chunk, ones)) {
      this.patchDense(key, chunk as Value, offset, bytes, ones);
    } else if (ones === 0) {
      store.delete(key);
    } else {
      copyPlainBits(heap, chunk, RESULT_ADDRESS);
      heap.bytes.set(bytes, RESULT_ADDRESS + offset);
      store.put(key, encodeChunk(heap, RESULT_ADDRESS, ones));
    }
    return change;
  }
}
