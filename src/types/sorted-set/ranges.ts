/** The ways to name a part of a sorted set. Each comes down to a span of ranks. */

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
