import { ByteWriter } from "../bytes/writer.ts";
import { MIB, REPLY_BYTES_MAX } from "../limits.ts";
import { formatDouble } from "../numbers/double.ts";
import { ReplyError } from "./errors.ts";
import { Double, NULL_ARRAY, type Reply, Status } from "./reply.ts";

export const CR = 13;
export const LF = 10;
export const STATUS_MARK = 43;
export const ERROR_MARK = 45;
export const INTEGER_MARK = 58;
export const BULK_MARK = 36;
export const ARRAY_MARK = 42;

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

/** Writes RESP2: replies, and commands, which are arrays of bulk strings. */
export class RespWriter extends ByteWriter {
  private replyStart = 0;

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

  command(args: readonly Uint8Array[]): this {
    this.header(ARRAY_MARK, args.length);
    for (const argument of args) this.bulk(argument);
    return this;
  }

  header(mark: number, value: number): this {
    return this.byte(mark).decimal(value).endLine();
  }

  bulk(bytes: Uint8Array): this {
    return this.header(BULK_MARK, bytes.length).bytes(bytes).endLine();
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
    else if (reply === null) this.text("$-1\r\n");
    else if (typeof reply === "string") this.header(BULK_MARK, reply.length).text(reply).endLine();
    else if (reply instanceof Double) this.value(formatDouble(reply.value));
    else if (typeof reply === "bigint") this.text(`:${reply}\r\n`);
    else if (reply === NULL_ARRAY) this.text("*-1\r\n");
    else if (Array.isArray(reply)) this.header(ARRAY_MARK, reply.length).items(reply);
    else this.replaceHeader(this.length, ARRAY_MARK, this.header(ARRAY_MARK, 0).items(reply));
  }

  private items(items: Iterable<Reply>): number {
    let count = 0;
    for (const item of items) {
      this.value(item);
      checkReplySize(this.length - this.replyStart);
      count++;
    }
    return count;
  }
}
