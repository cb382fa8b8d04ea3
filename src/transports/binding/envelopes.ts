/** Turns RESP2 replies into the values that one call returns. */
import { isAscii } from "node:buffer";
import type { Envelope, Value } from "../../client/binding-types.ts";
import { BINDING_REPLY_BYTES_MAX, MIB } from "../../limits.ts";
import { parseInteger } from "../../numbers/integer.ts";
import { replyEnd } from "../../protocol/resp-reader.ts";
import { ARRAY_MARK, BULK_MARK, CR, ERROR_MARK, INTEGER_MARK } from "../../protocol/resp-writer.ts";

/** About what a value takes in memory, besides its bytes. A typed array is several objects. */
const VALUE_BYTES = 24;
const TYPED_ARRAY_BYTES = 160;

const TOO_LARGE: Envelope = {
  error: `ERR max reply size exceeded. The command ran, but one call returns ${BINDING_REPLY_BYTES_MAX / MIB} MiB at most`,
};

const decoder = new TextDecoder("utf-8", { fatal: false, ignoreBOM: true });

export class Envelopes {
  readonly list: Envelope[] = [];
  private readonly isBinary: boolean;
  private room = BINDING_REPLY_BYTES_MAX;
  private at = 0;

  constructor(isBinary: boolean) {
    this.isBinary = isBinary;
  }

  /** A reply for which there is no room becomes an error, and leaves the room to those after it. */
  add(replies: Uint8Array): void {
    for (this.at = 0; this.at < replies.length; ) {
      const { at, room } = this;
      const value = this.read(replies);
      if (this.room >= 0) {
        this.list.push(replies[at] === ERROR_MARK ? { error: value as string } : { result: value });
      } else {
        this.list.push(TOO_LARGE);
        this.room = room;
        this.at = replyEnd(replies, at);
      }
    }
  }

  /** Gives up part of the way through once there is no room. */
  private read(replies: Uint8Array): Value {
    const mark = replies[this.at];
    const start = this.at + 1;
    const end = replies.indexOf(CR, start);
    this.at = end + 2;
    this.room -= VALUE_BYTES;
    if (mark === INTEGER_MARK) return parseInteger(replies, start, end) as number | bigint;
    if (mark !== BULK_MARK && mark !== ARRAY_MARK) return this.text(replies.subarray(start, end));
    const size = parseInteger(replies, start, end) as number;
    if (size < 0) return null;
    if (mark === ARRAY_MARK) {
      const values: Value[] = [];
      while (values.length < size && this.room >= 0) values.push(this.read(replies));
      return values;
    }
    const bytes = replies.subarray(this.at, this.at + size);
    this.at += size + 2;
    if (!this.isBinary) return this.text(bytes);
    this.room -= TYPED_ARRAY_BYTES + size;
    // A view would carry its whole buffer to the caller.
    return this.room < 0 ? null : bytes.slice();
  }

  /** One character past Latin-1 makes every character of a string take two bytes. */
  private text(bytes: Uint8Array): string | null {
    this.room -= isAscii(bytes) ? bytes.length : 2 * bytes.length;
    return this.room < 0 ? null : decoder.decode(bytes);
  }
}
