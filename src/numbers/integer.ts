import { fromText, readUint, toText, writeUint } from "../bytes/bytes.ts";

/**
 * An exact integer: a `number` whenever it is a safe one, else a `bigint`. Every value has one form, so `===`
 * works; `<` and `>` work across the two. Arithmetic on mixed forms goes through `add` or `BigInt`.
 */
export type Integer = number | bigint;

export const INT32_MAX = 2 ** 31 - 1;
export const INT64_MAX = 2n ** 63n - 1n;
export const INT64_MIN = -(2n ** 63n);

/** Any number of this many digits is a safe integer. */
const SAFE_DIGITS = 15;
const INT64_DIGITS = 19;
const MINUS = 45;
const ZERO = 48;

export function narrow(value: bigint): Integer {
  const rounded = Number(value);
  return Number.isSafeInteger(rounded) ? rounded : value;
}

export function fitsInt64(value: Integer): boolean {
  return typeof value === "number" || (value >= INT64_MIN && value <= INT64_MAX);
}

/** The exact sum, which may not fit 64 bits. */
export function add(left: Integer, right: Integer): Integer {
  if (typeof left === "number" && typeof right === "number" && Number.isSafeInteger(left + right)) {
    return left + right;
  }
  return narrow(BigInt(left) + BigInt(right));
}

/** Reads a 64-bit integer in the one spelling that Redis accepts: no spaces, plus sign or leading zeros. */
export function parseInteger(bytes: Uint8Array, start = 0, end = bytes.length): Integer | undefined {
  const negative = start < end && bytes[start] === MINUS;
  const first = negative ? start + 1 : start;
  const digits = end - first;
  if (digits < 1 || digits > INT64_DIGITS) return undefined;
  if (bytes[first] === ZERO) return end - start === 1 ? 0 : undefined;
  let value = 0;
  for (let index = first; index < end; index++) {
    const digit = bytes[index] - ZERO;
    if (digit < 0 || digit > 9) return undefined;
    value = value * 10 + digit;
  }
  if (digits <= SAFE_DIGITS) return negative ? -value : value;
  const exact = narrow(BigInt(toText(bytes.subarray(start, end))));
  return fitsInt64(exact) ? exact : undefined;
}

export function formatInteger(value: Integer): Uint8Array {
  return fromText(String(value));
}

/** Reads an unsigned big-endian 64-bit integer. */
export function readUint64(bytes: Uint8Array, offset: number): Integer {
  const high = readUint(bytes, offset, 4);
  const low = readUint(bytes, offset + 4, 4);
  return high < 2 ** 21 ? high * 2 ** 32 + low : (BigInt(high) << 32n) | BigInt(low);
}

export function writeUint64(bytes: Uint8Array, offset: number, value: Integer): void {
  if (typeof value === "number") writeUint(bytes, offset, 8, value);
  else new DataView(bytes.buffer, bytes.byteOffset).setBigUint64(offset, value);
}
