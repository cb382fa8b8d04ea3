/** Doubles as Redis reads and prints them. */
import { toText } from "../bytes/bytes.ts";

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const INFINITE = /^[+-]?inf(inity)?$/i;

/** Undefined for what Redis calls "not a valid float". */
export function parseDouble(bytes: Uint8Array, start = 0, end = bytes.length): number | undefined {
  const text = toText(bytes.subarray(start, end));
  if (INFINITE.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  const value = DECIMAL.test(text) ? Number(text) : Number.NaN;
  return Number.isFinite(value) ? value : undefined;
}

/** A bound of a range of scores. */
export function parseLooseDouble(bytes: Uint8Array, start: number): number | undefined {
  return start === bytes.length ? 0 : parseDouble(bytes, start);
}

export function formatDouble(value: number): string {
  if (Number.isFinite(value)) return Object.is(value, -0) ? "-0" : String(value);
  return value > 0 ? "inf" : "-inf";
}
