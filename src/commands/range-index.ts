import type { Integer } from "../numbers/integer.ts";

/** A negative index counts from the end, and stops at the start. The result may lie past the end. */
export function offsetFromIndex(index: Integer, length: number): number {
  return Math.max(index < 0 ? Number(index) + length : Number(index), 0);
}
