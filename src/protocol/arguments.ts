import { EMPTY, toText } from "../bytes/bytes.ts";
import { parseDouble } from "../numbers/double.ts";
import { type Integer, parseInteger } from "../numbers/integer.ts";
import { NOT_A_FLOAT, NOT_AN_INTEGER, ReplyError, syntaxError } from "./errors.ts";
import { CR } from "./resp-writer.ts";

/** Longer than any command name or option word. */
const WORD_BYTES_MAX = 32;

export const SKETCHES = 2048;

function upperCase(byte: number): number {
  return byte >= 97 && byte <= 122 ? byte - 32 : byte;
}

function sketch(length: number, first: number, second: number, last: number): number {
  return (((length * 31 + (first & 31)) * 31 + (second & 31)) * 31 + (last & 31)) & (SKETCHES - 1);
}

/** A number below `SKETCHES` that few of any set of words share. Words of one letter have none. */
export function sketchOf(word: string): number {
  return sketch(word.length, word.charCodeAt(0), word.charCodeAt(1), word.charCodeAt(word.length - 1));
}

/**
 * A cursor over one command's arguments, read in place from its RESP form. Position 0 is the command's name.
 * Reading past the last argument is a syntax error.
 */
export class Arguments {
  /** Arguments in all, the name included. */
  length = 0;
  /** The next argument to be read. Set it to read in another order. */
  position = 0;
  /** The command's first byte (items.ts). */
  mark = 0;
  private source: Uint8Array = EMPTY;
  /** A view of what is left of `source` is cheaper to make from these than by `subarray`. */
  private buffer: ArrayBufferLike = EMPTY.buffer;
  private byteOffset = 0;
  private readonly starts: number[] = [];
  private readonly ends: number[] = [];

  /** Takes the command at `offset`, which a transport has checked or written, and returns where it ends. */
  load(source: Uint8Array, offset: number): number {
    if (source !== this.source) {
      this.source = source;
      this.buffer = source.buffer;
      this.byteOffset = source.byteOffset;
    }
    this.mark = source[offset];
    let at = offset + 1;
    let length = 0;
    while (source[at] > CR) length = length * 10 + source[at++] - 48;
    for (let index = 0; index < length; index++) {
      let size = 0;
      for (at += 3; source[at] > CR; at++) size = size * 10 + source[at] - 48;
      this.starts[index] = at + 2;
      at += 2 + size;
      this.ends[index] = at;
    }
    this.length = length;
    this.position = 1;
    return at + 2;
  }

  /** Lets go of the command's bytes, which may be part of megabytes. */
  unload(): void {
    this.source = EMPTY;
    this.buffer = EMPTY.buffer;
    this.byteOffset = 0;
    this.length = 0;
  }

  get remaining(): number {
    return this.length - this.position;
  }

  get done(): boolean {
    return this.position >= this.length;
  }

  /** The argument at a position, without moving. It is a view of the request: `slice()` it to keep it. */
  at(position: number): Uint8Array {
    const start = this.starts[position];
    return new Uint8Array(this.buffer, this.byteOffset + start, this.ends[position] - start);
  }

  sizeAt(position: number): number {
    return this.ends[position] - this.starts[position];
  }

  bytes(): Uint8Array {
    return this.at(this.advance());
  }

  /** The next `count` arguments as they were sent, without moving. Equal spellings mean equal arguments. */
  spelling(count: number): Uint8Array {
    return this.source.subarray(this.ends[this.position - 1], this.ends[this.position + count - 1]);
  }

  /** The next argument as text, for an error message. */
  text(): string {
    return toText(this.bytes());
  }

  /** The next `count` arguments, or all that are left. */
  list(count: number = this.remaining): Uint8Array[] {
    const list: Uint8Array[] = [];
    for (let index = 0; index < count; index++) list.push(this.bytes());
    return list;
  }

  integer(error: string = NOT_AN_INTEGER): Integer {
    const position = this.advance();
    const value = parseInteger(this.source, this.starts[position], this.ends[position]);
    if (value === undefined) throw new ReplyError(error);
    return value;
  }

  /** A 64-bit integer, rounded past 2^53: right for an index or a count, where such sizes are all alike. */
  number(error: string = NOT_AN_INTEGER): number {
    return Number(this.integer(error));
  }

  double(error: string = NOT_A_FLOAT): number {
    const position = this.advance();
    const value = parseDouble(this.source, this.starts[position], this.ends[position]);
    if (value === undefined) throw new ReplyError(error);
    return value;
  }

  /** The next argument in upper case, to switch on. One too long to be an option word gives "". */
  word(): string {
    const position = this.advance();
    const end = this.ends[position];
    let word = "";
    if (end - this.starts[position] > WORD_BYTES_MAX) return word;
    for (let at = this.starts[position]; at < end; at++)
      word += String.fromCharCode(upperCase(this.source[at]));
    return word;
  }

  /** Whether the argument at a position is `word`, which is given in upper case, in either case. */
  is(position: number, word: string): boolean {
    const start = this.starts[position];
    if (position >= this.length || this.ends[position] - start !== word.length) return false;
    for (let index = 0; index < word.length; index++) {
      if (upperCase(this.source[start + index]) !== word.charCodeAt(index)) return false;
    }
    return true;
  }

  /** `sketchOf` the argument at a position, in either case. */
  sketchAt(position: number): number {
    const start = this.starts[position];
    const end = this.ends[position];
    return sketch(end - start, this.source[start], this.source[start + 1], this.source[end - 1]);
  }

  /** Moves past the next argument if it is `word`. */
  take(word: string): boolean {
    const matches = this.is(this.position, word);
    if (matches) this.position++;
    return matches;
  }

  /** A syntax error unless every argument has been read. */
  end(): void {
    if (!this.done) throw syntaxError();
  }

  private advance(): number {
    if (this.position >= this.length) throw syntaxError();
    return this.position++;
  }
}
