import type { Integer } from "../numbers/integer.ts";

/**
 * What a handler returns.
 *
 *   number, bigint        an integer
 *   Uint8Array, string    a bulk string; a string stands for one byte per character
 *   null, NULL_ARRAY      RESP2's two nulls
 *   array                 an array
 *   any other iterable    an array produced while it is written. Use a generator wherever the stored data sets
 *                         the size, so that the reply limit stops it before memory runs out
 */
export type Reply =
  Integer | Uint8Array | string | null | Status | Double | typeof NULL_ARRAY | Iterable<Reply>;

export class Status {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** A score or a coordinate, which RESP2 sends as text. */
export class Double {
  readonly value: number;

  constructor(value: number) {
    this.value = value;
  }
}

export const OK: Status = new Status("OK");
export const NULL_ARRAY: unique symbol = Symbol("null array");
