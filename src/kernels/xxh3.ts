import { KIB } from "../limits.ts";
import { type Heap, WORK_ADDRESS } from "./heap.ts";

/** Two of these fit the second half of the work area. Reading a string may use the first. */
const PIECE_BYTES = 32 * KIB;
const PIECE_ADDRESS = WORK_ADDRESS + 2 * PIECE_BYTES;

/** The 64-bit XXH3 hash, as a signed integer, of bytes that are read in pieces. */
export function xxh3(
  { bytes, kernels }: Heap,
  length: number,
  copyTo: (start: number, end: number, target: Uint8Array, at: number) => void,
): bigint {
  kernels.beginXxh3();
  let start = 0;
  for (; length - start > 2 * PIECE_BYTES; start += PIECE_BYTES) {
    copyTo(start, start + PIECE_BYTES, bytes, PIECE_ADDRESS);
    kernels.continueXxh3(PIECE_ADDRESS, PIECE_BYTES);
  }
  copyTo(start, length, bytes, PIECE_ADDRESS);
  return kernels.finishXxh3(PIECE_ADDRESS, length - start, length);
}
