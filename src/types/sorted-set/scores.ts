/**
 * A score is a big-endian double with its sign bit flipped, and all its other bits too if it is negative, so
 * that its bytes sort as it does. In the score index -0 is written as 0, since the two tie.
 */
import { allocate, EMPTY } from "../../bytes/bytes.ts";

export const SCORE_BYTES = 8;

const NEGATIVE_ZERO_MARK = Uint8Array.of(1);

const scratch = new DataView(new ArrayBuffer(SCORE_BYTES));

const SIGN_BIT = 1 << 31;

function writeWord(bytes: Uint8Array, offset: number, word: number): void {
  bytes[offset] = word >> 24;
  bytes[offset + 1] = word >> 16;
  bytes[offset + 2] = word >> 8;
  bytes[offset + 3] = word;
}

function readWord(bytes: Uint8Array, offset: number): number {
  return (bytes[offset] << 24) | (bytes[offset + 1] << 16) | (bytes[offset + 2] << 8) | bytes[offset + 3];
}

export function writeScore(bytes: Uint8Array, offset: number, score: number): void {
  scratch.setFloat64(0, score);
  const flipped = scratch.getInt32(0) >> 31;
  writeWord(bytes, offset, scratch.getInt32(0) ^ (flipped | SIGN_BIT));
  writeWord(bytes, offset + 4, scratch.getInt32(4) ^ flipped);
}

export function scoreBytes(score: number): Uint8Array {
  const bytes = allocate(SCORE_BYTES);
  writeScore(bytes, 0, score);
  return bytes;
}

export function readScore(bytes: Uint8Array, offset: number): number {
  const high = readWord(bytes, offset);
  const flipped = ~high >> 31;
  scratch.setInt32(0, high ^ (flipped | SIGN_BIT));
  scratch.setInt32(4, readWord(bytes, offset + 4) ^ flipped);
  return scratch.getFloat64(0);
}

/** How a score's value in the score index begins. */
export function scoreMark(score: number): Uint8Array {
  return Object.is(score, -0) ? NEGATIVE_ZERO_MARK : EMPTY;
}

/** Decodes a value of the score index. A time may follow the mark, and has an even length. */
export function isMarked(_bytes: Uint8Array, start: number, end: number): boolean {
  return (end - start) % 2 === NEGATIVE_ZERO_MARK.length;
}

export function withoutNegativeZero(score: number): number {
  return score === 0 ? 0 : score;
}
