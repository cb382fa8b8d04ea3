import { parseInteger } from "../numbers/integer.ts";
import type { Arguments } from "../protocol/arguments.ts";
import { checkKeySize } from "../types/layout.ts";

/** Which of a command's arguments are keys. */
export interface KeySpec {
  /** The keys at fixed places, as COMMAND INFO reports them. A negative `last` counts from the end. */
  readonly first: number;
  readonly last: number;
  readonly step: number;
  /** The positions of keys whose places depend on other arguments: none, if those are malformed. */
  readonly movable?: (args: Arguments) => number[];
  /** The position, among the fixed places, of an argument that is no key in this form of the command. */
  readonly except?: (args: Arguments) => number | undefined;
  /** Set where the movable keys follow their own count, which is at position `at`. */
  readonly counted?: { readonly at: number; readonly step: number };
}

export function keyRange(first: number, last: number, step = 1): KeySpec {
  return { first, last, step };
}

export const noKeys: KeySpec = keyRange(0, 0, 0);
export const firstKey: KeySpec = keyRange(1, 1);
export const allKeys: KeySpec = keyRange(1, -1);

export function positionsFrom(first: number, count: number, step = 1): number[] {
  const positions: number[] = [];
  for (let index = 0; index < count; index++) positions.push(first + index * step);
  return positions;
}

/** Keys that follow their own count, which is at position `at`, besides any `fixed` ones. */
export function countedKeys(at: number, fixed: KeySpec = noKeys, step = 1): KeySpec {
  return {
    ...fixed,
    counted: { at, step },
    movable(args) {
      const count = Number(parseInteger(args.at(at)));
      return count > 0 && at + count * step < args.length ? positionsFrom(at + 1, count, step) : [];
    },
  };
}

export function keyPositions({ first, last, step, movable, except }: KeySpec, args: Arguments): number[] {
  const end = last < 0 ? args.length + last : last;
  const fixed = first === 0 ? [] : positionsFrom(first, Math.floor((end - first) / step) + 1, step);
  const skipped = except?.(args);
  if (skipped !== undefined) return fixed.filter((position) => position !== skipped);
  return movable ? fixed.concat(movable(args)) : fixed;
}

/** For a command that writes key after key: refuses one that is too long before any is changed. */
export function checkKeySizes(args: Arguments, first: number, end: number, step = 1): void {
  for (let position = first; position < end; position += step) checkKeySize(args.sizeAt(position));
}
