/** The ways to name a part of a sorted set. Each comes down to a span of ranks. */
import { compare } from "../../bytes/bytes.ts";

/** The ranks from `start` up to `end`, which is not below it, counted from the lowest score. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export const EMPTY_SPAN: Span = { start: 0, end: 0 };

export interface ScoreRange {
  readonly min: number;
  readonly max: number;
  readonly excludesMin?: boolean;
  readonly excludesMax?: boolean;
}

/** Members from `from` up to `to`, in the order of their bytes. Undefined lies above every member. */
export interface MemberRange {
  readonly from: Uint8Array | undefined;
  readonly to: Uint8Array | undefined;
}

export function spanBetween(start: number, end: number): Span {
  return start < end ? { start, end } : EMPTY_SPAN;
}

export function spanLength({ start, end }: Span): number {
  return end - start;
}

/** What is left after skipping `offset` ranks and keeping `count`, from the top if `reverse`. */
export function sliceSpan({ start, end }: Span, offset: number, count: number, reverse: boolean): Span {
  return reverse
    ? spanBetween(Math.max(start, end - offset - count), end - offset)
    : spanBetween(start + offset, Math.min(end, start + offset + count));
}

/**
 * Searches members that may be out of order as if they were not: from the first that has entered the range,
 * until one has left it. Nothing is found unless the range lies between the two ends.
 */
export function firstRunBetween(
  members: readonly Uint8Array[],
  from: Uint8Array,
  to: Uint8Array | undefined,
  reverse: boolean,
): Span {
  const below = members.map((member) => compare(member, from) < 0);
  const above = members.map((member) => to !== undefined && compare(member, to) >= 0);
  if (above[0] || below[members.length - 1]) return EMPTY_SPAN;
  if (reverse) {
    const last = above.lastIndexOf(false);
    return spanBetween(below.lastIndexOf(true, last) + 1, last + 1);
  }
  const start = below.indexOf(false);
  const end = above.indexOf(true, start);
  return spanBetween(start, end < 0 ? members.length : end);
}
