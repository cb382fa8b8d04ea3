/** Questions about a whole string, which is read in pieces because it may be larger than memory. */

import { equal } from "../bytes/bytes.ts";
import { effort } from "../effort.ts";
import type { Heap } from "../kernels/heap.ts";
import { xxh3 } from "../kernels/xxh3.ts";
import { KIB } from "../limits.ts";
import type { StringValue } from "./string.ts";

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
export function digestOf(heap: Heap, string: StringValue): string {
  effort.steps += string.length >> 3;
  const hash = xxh3(heap, string.length, (start, end, target, at) => string.copyTo(start, end, target, at));
  return BigInt.asUintN(64, hash).toString(16).padStart(DIGEST_DIGITS, "0");
}
