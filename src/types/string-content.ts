/** Questions about a whole string, which is read in pieces because it may be larger than memory. */
import { equal } from "../bytes/bytes.ts";
import { type Heap, WORK_ADDRESS } from "../kernels/heap.ts";
import { KIB } from "../limits.ts";
import type { StringValue } from "./string.ts";

/** Two of these fit the work area. */
const PIECE_BYTES = 64 * KIB;

export const DIGEST_DIGITS = 16;

export function hasContent(string: StringValue, bytes: Uint8Array): boolean {
  if (string.length !== bytes.length) return false;
  for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
    const end = Math.min(start + PIECE_BYTES, bytes.length);
    if (!equal(string.read(start, end), bytes.subarray(start, end))) return false;
  }
  return true;
}

/** The 64-bit XXH3 hash, in lower-case hexadecimal. */
export function digestOf({ bytes, kernels }: Heap, string: StringValue): string {
  const { length } = string;
  kernels.beginXxh3();
  let start = 0;
  for (; length - start > 2 * PIECE_BYTES; start += PIECE_BYTES) {
    bytes.set(string.read(start, start + PIECE_BYTES), WORK_ADDRESS);
    kernels.continueXxh3(WORK_ADDRESS, PIECE_BYTES);
  }
  bytes.set(string.read(start, length), WORK_ADDRESS);
  const hash = kernels.finishXxh3(WORK_ADDRESS, length - start, length);
  return BigInt.asUintN(64, hash).toString(16).padStart(DIGEST_DIGITS, "0");
}
