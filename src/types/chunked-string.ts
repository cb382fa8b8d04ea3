/** The chunks of a large string (storage/chunk.ts gives their forms). The caller keeps its length. */
import { allocate, copyRange, EMPTY, prefixEnd, readUint, uintBytes } from "../bytes/bytes.ts";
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
    return this.bitIn(this.store.find(chunkKey(this.prefix, offset >>> 16)), offset & 0xffff);
  }

  /** Returns the old bit. */
  setBit(offset: number, bit: number): number {
    const { store } = this;
    const key = chunkKey(this.prefix, offset >>> 16);
    const position = offset & 0xffff;
    const chunk = store.find(key);
    if (this.bitIn(chunk, position) === bit) return bit;
    const ones = onesIn(chunk) + (bit ? 1 : -1);
    if (!chunk) {
      store.put(key, uintBytes(position, POSITION_BYTES));
    } else if (!chunk.overflow && ones > 0 && ones <= SPARSE_POSITIONS_MAX) {
      const inserted = bit ? uintBytes(position, POSITION_BYTES) : EMPTY;
      store.splice(key, searchPositions(chunk.head, position), POSITION_BYTES - inserted.length, inserted);
    } else {
      const byte = store.heap.bytes[plainBits(store.heap, chunk, RESULT_ADDRESS) + (position >> 3)];
      this.writeChunk(key, chunk, position >> 3, uintBytes(byte ^ (0x80 >> (position & 7)), 1));
    }
    return 1 - bit;
  }

  read(start: number, end: number): Uint8Array {
    const { heap } = this.store;
    const bytes = allocate(end - start);
    for (const cursor = this.scan(start * 8, end * 8 - 1); cursor.next(); ) {
      const base = chunkIndex(cursor.key) * CHUNK_BYTES;
      const from = Math.max(start, base);
      const address = plainBits(heap, cursor.storedValue(), RESULT_ADDRESS) - base;
      copyRange(heap.bytes, address + from, address + Math.min(end, base + CHUNK_BYTES), bytes, from - start);
    }
    return bytes;
  }

  /** Returns the change in the number of ones. */
  write(offset: number, bytes: Uint8Array): number {
    let change = 0;
    for (let done = 0; done < bytes.length; ) {
      const inChunk = (offset + done) % CHUNK_BYTES;
      const piece = bytes.subarray(done, done + CHUNK_BYTES - inChunk);
      const key = chunkKey(this.prefix, (offset + done - inChunk) / CHUNK_BYTES);
      change += this.writeChunk(key, this.store.find(key), inChunk, piece);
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
      if (bit === 1 || onesIn(chunk) < CHUNK_BITS) {
        const address = plainBits(heap, chunk, RESULT_ADDRESS);
        const to = Math.min(last - base, CHUNK_BITS - 1);
        const found = heap.kernels.findBit(address, Math.max(first - base, 0), to, bit);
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

  /** Writes bytes into one chunk, and returns the change in its number of ones. */
  private writeChunk(key: Uint8Array, chunk: Value | undefined, offset: number, bytes: Uint8Array): number {
    const { store } = this;
    const { heap } = store;
    const { countOnes } = heap.kernels;
    const removed = countOnes(plainBits(heap, chunk, RESULT_ADDRESS) + offset, bytes.length);
    copyRange(bytes, 0, bytes.length, heap.bytes, RESULT_ADDRESS + offset);
    const change = countOnes(RESULT_ADDRESS + offset, bytes.length) - removed;
    const ones = onesIn(chunk) + change;
    if (staysDense(chunk, ones)) {
      store.splice(key, VALUE_HEAD_BYTES + offset, bytes.length, bytes);
      if (change !== 0) store.splice(key, 0, 2, uintBytes(ones, 2));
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
