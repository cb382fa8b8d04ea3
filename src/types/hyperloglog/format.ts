/**
 * A HyperLogLog sketch is a string in Redis's format, so that GET and SET carry it between the two.
 *
 *   | "HYLL" | encoding: 0 dense, 1 sparse | 3 unused bytes | cached count, little-endian u64 | body |
 *
 * An element's hash picks one of 16,384 registers and gives a rank; a register keeps the highest rank it has seen.
 * The top bit of the cached count marks it stale. Skerry never writes a count, since PFCOUNT is a pure read.
 *
 *   dense body    six bits for each register, from the low bits of each byte up
 *   sparse body   runs of equal registers, each length and rank stored less one:
 *                   00llllll            up to 64 zeros
 *                   01llllll llllllll   up to 16,384 zeros
 *                   1rrrrrll            up to 4 registers of one rank, up to 32
 */
import { fromText } from "../../bytes/bytes.ts";
import { ReplyError } from "../../protocol/errors.ts";

export const REGISTERS = 16_384;
export const REGISTER_BITS = 6;
export const RANKS = 1 << REGISTER_BITS;

export const ENCODING_OFFSET = 4;
export const DENSE = 0;
export const SPARSE = 1;
export const COUNT_OFFSET = 8;
export const STALE_OFFSET = 15;
export const STALE = 0x80;
export const HEADER_BYTES = 16;

export const DENSE_BODY_BYTES = (REGISTERS * REGISTER_BITS) / 8;
/** A sparse sketch that would grow past 3,000 bytes turns dense, as with Redis's default settings. */
export const SPARSE_BODY_GROWTH_MAX = 3000 - HEADER_BYTES;
/** No run takes more than two bytes, so a longer body is corrupt. */
export const SPARSE_BODY_BYTES_MAX = 2 * REGISTERS;

export const EMPTY_SKETCH: Uint8Array = fromText(`HYLL\x01\0\0\0\0\0\0\0\0\0\0\x80\x7f\xff`).slice();

export const corruptSketch = (): ReplyError => new ReplyError("INVALIDOBJ Corrupted HLL object detected");

/** Whether "HYLL" stands at `start`. */
export function hasMagic(bytes: Uint8Array, start: number): boolean {
  return bytes[start] === 72 && bytes[start + 1] === 89 && bytes[start + 2] === 76 && bytes[start + 3] === 76;
}

/** Where a register starts in a dense sketch, its header included. */
export function registerOffset(register: number): number {
  return HEADER_BYTES + ((register * REGISTER_BITS) >> 3);
}

/** Raises the dense register that starts in `bytes[at]`. Returns how many bytes it rewrote: none, one or two. */
export function raiseDense(bytes: Uint8Array, at: number, register: number, rank: number): number {
  const shift = (register * REGISTER_BITS) & 7;
  const straddles = shift + REGISTER_BITS > 8;
  const bits = straddles ? bytes[at] | (bytes[at + 1] << 8) : bytes[at];
  const old = (bits >> shift) & (RANKS - 1);
  if (old >= rank) return 0;
  const raised = bits + ((rank - old) << shift);
  bytes[at] = raised;
  if (!straddles) return 1;
  bytes[at + 1] = raised >> 8;
  return 2;
}

/** A sparse body's runs, in the notation of PFDEBUG DECODE. */
export function describeRuns(body: Uint8Array): string {
  const runs: string[] = [];
  for (let at = 0; at < body.length; at++) {
    const code = body[at];
    if (code & 0x80) runs.push(`v:${((code >> 2) & 31) + 1},${(code & 3) + 1}`);
    else if (code & 0x40) runs.push(`Z:${(code & 63) * 256 + (body[++at] ?? 0) + 1}`);
    else runs.push(`z:${code + 1}`);
  }
  return runs.join(" ");
}
