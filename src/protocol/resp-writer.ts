import { copyInto } from "../bytes/bytes.ts";
import { ByteWriter } from "../bytes/writer.ts";
import { MIB, REPLY_BYTES_MAX } from "../limits.ts";
import { formatDouble } from "../numbers/double.ts";
import { ReplyError } from "./errors.ts";
import {
  Double,
  Encoded,
  Extent,
  Failure,
  NULL_ARRAY,
  type Protocol,
  type Reply,
  Shaped,
  Status,
  Verbatim,
} from "./reply.ts";

export const CR = 13;
export const LF = 10;
export const STATUS_MARK = 43;
export const ERROR_MARK = 45;
export const INTEGER_MARK = 58;
export const BULK_MARK = 36;
export const ARRAY_MARK = 42;
export const MAP_MARK = 37;
export const SET_MARK = 126;
export const VERBATIM_MARK = 61;

const ZERO = 48;

/** Lets a value of exactly the limit through, with the marks and lengths around it. */
const FRAMING_ALLOWANCE_BYTES = 1024;

/** Refuses a reply of `bytes`. Call it before building a bulk string that stored data could make huge. */
export function checkReplySize(bytes: number): void {
  if (bytes <= REPLY_BYTES_MAX + FRAMING_ALLOWANCE_BYTES) return;
  throw new ReplyError(
    `ERR max reply size exceeded. The limit is ${REPLY_BYTES_MAX / MIB} MiB: ` +
      "read in parts with GETRANGE, COUNT, LIMIT or SCAN",
  );
}

/** Writes RESP: replies, and commands, which are arrays of bulk strings. */
export class RespWriter extends ByteWriter {
  protocol: Protocol = 2;
  private replyStart = 0;

  static speaking(protocol: Protocol): RespWriter {
    const writer = new RespWriter();
    writer.protocol = protocol;
    return writer;
  }

  /** Throws past the reply limit, leaving a part written for the caller to discard. */
  reply(reply: Reply): this {
    this.replyStart = this.length;
    this.value(reply);
    return this;
  }

  /** Line breaks would end the error early, so they become spaces, as in Redis. */
  error(message: string): this {
    return this.byte(ERROR_MARK)
      .text(message.replace(/[\r\n]/g, " "))
      .endLine();
  }

  /** A string stands for one byte per character. */
  command(args: readonly (Uint8Array | string)[]): this {
    this.header(ARRAY_MARK, args.length);
    for (const argument of args) {
      if (typeof argument === "string") this.value(argument);
      else this.bulk(argument);
    }
    return this;
  }

  header(mark: number, value: number): this {
    return this.byte(mark).decimal(value).endLine();
  }

  bulk(bytes: Uint8Array): this {
    const { length } = bytes;
    if (length >= 100) return this.header(BULK_MARK, length).bytes(bytes).endLine();
    // Arrays of short strings are much of all replies, so these are written in one step.
    let at = this.reserve(length + (length < 10 ? 6 : 7));
    const { buffer } = this;
    buffer[at++] = BULK_MARK;
    if (length >= 10) buffer[at++] = ZERO + ((length / 10) | 0);
    buffer[at++] = ZERO + (length % 10);
    buffer[at++] = buffer[at + length + 1] = CR;
    buffer[at++] = buffer[at + length + 1] = LF;
    copyInto(bytes, buffer, at);
    return this;
  }

  endLine(): this {
    const offset = this.reserve(2);
    this.buffer[offset] = CR;
    this.buffer[offset + 1] = LF;
    return this;
  }

  /** Gives the header of 0 that was written at `start` its real value, which was not known then. */
  replaceHeader(start: number, mark: number, value: number): void {
    const end = this.length;
    const moreDigits = this.decimal(value).length - end - 1;
    if (moreDigits > 0) this.buffer.copyWithin(start + moreDigits, start, end);
    this.length = start;
    this.header(mark, value);
    this.length = end + moreDigits;
  }

  private value(reply: Reply): void {
    if (typeof reply === "number") this.header(INTEGER_MARK, reply);
    else if (reply instanceof Uint8Array) {
      checkReplySize(this.length - this.replyStart + reply.length);
      this.bulk(reply);
    } else if (reply instanceof Status) this.byte(STATUS_MARK).text(reply.text).endLine();
    else if (reply === null) this.text(this.protocol === 2 ? "$-1\r\n" : "_\r\n");
    else if (typeof reply === "string") this.header(BULK_MARK, reply.length).text(reply).endLine();
    else if (Array.isArray(reply)) this.header(ARRAY_MARK, reply.length).items(reply, false);
    else if (reply instanceof Double) this.double(reply);
    else if (typeof reply === "bigint") this.text(`:${reply}\r\n`);
    else if (reply === NULL_ARRAY) this.text(this.protocol === 2 ? "*-1\r\n" : "_\r\n");
    else if (typeof reply === "boolean") this.boolean(reply);
    else if (reply instanceof Shaped) this.shaped(reply);
    else if (reply instanceof Encoded) this.bytes(reply.bytes);
    else if (reply instanceof Extent) this.extent(reply);
    else if (reply instanceof Failure) this.error(reply.message);
    else if (reply instanceof Verbatim) this.verbatim(reply.text);
    else this.counted(ARRAY_MARK, reply, 1, false);
  }

  private extent({ length, copyTo }: Extent): void {
    checkReplySize(this.length - this.replyStart + length);
    const at = this.header(BULK_MARK, length).reserve(length);
    copyTo(this.buffer, at);
    this.endLine();
  }

  private double({ value }: Double): void {
    const text = typeof value === "number" ? formatDouble(value) : value;
    if (this.protocol === 2) this.value(text);
    else this.text(`,${text}\r\n`);
  }

  private boolean(value: boolean): void {
    if (this.protocol === 2) this.value(Number(value));
    else this.text(value ? "#t\r\n" : "#f\r\n");
  }

  private verbatim(text: string): void {
    if (this.protocol === 2) this.value(text);
    else this.header(VERBATIM_MARK, text.length + 4).text(`txt:${text}\r\n`);
  }

  private shaped({ shape, items }: Shaped): void {
    if (shape === (this.protocol === 2 ? "entries" : "pairs")) this.counted(ARRAY_MARK, items, 2, true);
    else if (this.protocol === 2) this.counted(ARRAY_MARK, items, 1, false);
    else if (shape === "set") this.counted(SET_MARK, items, 1, false);
    else this.counted(MAP_MARK, items, 2, false);
  }

  /** Items under a header that counts them by `step`. */
  private counted(mark: number, items: Iterable<Reply>, step: number, inPairs: boolean): void {
    this.replaceHeader(this.length, mark, this.header(mark, 0).items(items, inPairs) / step);
  }

  private items(items: Iterable<Reply>, inPairs: boolean): number {
    let count = 0;
    for (const item of items) {
      if (inPairs && count % 2 === 0) this.header(ARRAY_MARK, 2);
      this.value(item);
      checkReplySize(this.length - this.replyStart);
      count++;
    }
    return count;
  }
}

/** A refusal as its reply. Any other exception is thrown on. */
export function errorReply(error: unknown): Uint8Array {
  if (error instanceof ReplyError) return new RespWriter().error(error.message).view();
  throw error;
}
