/**
 * A large string is cut into 65,536-bit chunks, each a tree entry under the string's prefix.
 *
 *   bit offset = | chunk (high 16 bits) | position (low 16 bits) |
 *   tree key   = | prefix | chunk u16 |
 *
 *   absent  no entry: all zeros
 *   sparse  the positions of the ones, ascending, u16 each
 *   dense   | count of ones u16 | 14 zero bytes | 8 KiB of plain bits |, so the bits fill one overflow page
 *   full    an empty value: all ones
 *
 * Numbers are big-endian. Bits past the end of the string are zero.
 */
import { allocate, copyInto, EMPTY, readUint, writeUint } from "../bytes/bytes.ts";
import { type Heap, WORK_ADDRESS } from "../kernels/heap.ts";
import { VALUE_HEAD_BYTES, type Value } from "./cells.ts";

export const CHUNK_BYTES = 8192;
export const CHUNK_BITS = CHUNK_BYTES * 8;
export const POSITION_BYTES = 2;

/** A list of positions stays in its leaf, where up to this many take a quarter of a page. */
export const SPARSE_POSITIONS_MAX = 1024;

/** Room in the work area for a chunk that is being read or changed. */
export const RESULT_ADDRESS = WORK_ADDRESS;

/** Room for up to fifteen more. */
export function spareAddress(index: number): number {
  return RESULT_ADDRESS + (index + 1) * CHUNK_BYTES;
}

export function chunkKey(prefix: Uint8Array, index: number): Uint8Array {
  const key = allocate(prefix.length + 2);
  copyInto(prefix, key, 0);
  setChunkIndex(key, index);
  return key;
}

export function setChunkIndex(key: Uint8Array, index: number): void {
  writeUint(key, key.length - 2, 2, index);
}

export function chunkIndex(key: Uint8Array): number {
  return readUint(key, key.length - 2, 2);
}

export function onesIn(chunk: Value | undefined): number {
  if (!chunk) return 0;
  return chunk.overflow ? readUint(chunk.head, 0, 2) : chunk.length / POSITION_BYTES || CHUNK_BITS;
}

/** The address of a chunk's plain bits: its own page if it has one, else `spare`, where they are laid out. */
export function plainBits(heap: Heap, chunk: Value | undefined, spare: number): number {
  if (chunk?.overflow) return chunk.overflow.pageAddress(0);
  const { bytes } = heap;
  bytes.fill(chunk?.length === 0 ? 0xff : 0, spare, spare + CHUNK_BYTES);
  const positions = chunk?.head ?? EMPTY;
  for (let offset = 0; offset < positions.length; offset += POSITION_BYTES) {
    const position = (positions[offset] << 8) | positions[offset + 1];
    bytes[spare + (position >> 3)] |= 0x80 >> (position & 7);
  }
  return spare;
}

/** Copies a chunk's plain bits to `target`, where they may be changed. */
export function copyPlainBits(heap: Heap, chunk: Value | undefined, target: number): void {
  const address = plainBits(heap, chunk, target);
  if (address !== target) heap.bytes.copyWithin(target, address, address + CHUNK_BYTES);
}

export function isDense(ones: number): boolean {
  return ones > SPARSE_POSITIONS_MAX && ones < CHUNK_BITS;
}

export function denseHead(ones: number): Uint8Array {
  const head = allocate(VALUE_HEAD_BYTES);
  setOnes(head, ones);
  return head;
}

export function setOnes(bytes: Uint8Array, ones: number, headOffset = 0): void {
  writeUint(bytes, headOffset, 2, ones);
}

/** The stored form of the plain bits at `address`, which have `ones` > 0. It is a view of the work area. */
export function encodeChunk({ bytes, kernels }: Heap, address: number, ones: number): Uint8Array {
  if (ones === CHUNK_BITS) return EMPTY;
  const spare = spareAddress(0);
  if (!isDense(ones)) {
    kernels.listOnes(spare, address);
    return bytes.subarray(spare, spare + ones * POSITION_BYTES);
  }
  bytes.set(denseHead(ones), spare);
  bytes.copyWithin(spare + VALUE_HEAD_BYTES, address, address + CHUNK_BYTES);
  return bytes.subarray(spare, spare + VALUE_HEAD_BYTES + CHUNK_BYTES);
}
