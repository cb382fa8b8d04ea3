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
 *   boolean               1 or 0, which RESP3 sends as true or false
 */
export type Reply =
  | Integer
  | Uint8Array
  | string
  | boolean
  | null
  | typeof NULL_ARRAY
  | Status
  | Failure
  | Double
  | Verbatim
  | Shaped
  | Encoded
  | Extent
  | Iterable<Reply>;

/** The version of RESP that a client speaks. */
export type Protocol = 2 | 3;

export class Status {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** A score or a coordinate, which RESP2 sends as text. One that no `number` can hold is given as its digits. */
export class Double {
  readonly value: number | string;

  constructor(value: number | string) {
    this.value = value;
  }
}

/** An error as a value. Unlike a thrown `ReplyError` it undoes nothing, and it may stand inside an array. */
export class Failure {
  readonly message: string;

  constructor(message: string) {
    this.message = message;
  }
}

/** Text for people, which RESP3 marks as such. */
export class Verbatim {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** A long bulk string that is copied from its pages straight into the reply. Nothing may change them meanwhile. */
export class Extent {
  readonly length: number;
  readonly copyTo: (target: Uint8Array, at: number) => void;

  constructor(length: number, copyTo: Extent["copyTo"]) {
    this.length = length;
    this.copyTo = copyTo;
  }
}

/** A reply that is in the client's protocol already. */
export class Encoded {
  readonly bytes: Uint8Array;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }
}

/**
 * Items that the two protocols arrange differently. All but a set's come in twos.
 *
 *             RESP2                 RESP3
 *   set       array                 set
 *   map       flat array            map
 *   pairs     flat array            array of pairs
 *   entries   array of pairs        map
 */
export class Shaped {
  readonly shape: "set" | "map" | "pairs" | "entries";
  readonly items: Iterable<Reply>;

  constructor(shape: Shaped["shape"], items: Iterable<Reply>) {
    this.shape = shape;
    this.items = items;
  }
}

export function mapOf(fields: Readonly<Record<string, Reply>>): Shaped {
  const items: Reply[] = [];
  for (const name in fields) items.push(name, fields[name]);
  return new Shaped("map", items);
}

export const OK: Status = new Status("OK");
export const NULL_ARRAY: unique symbol = Symbol("null array");
