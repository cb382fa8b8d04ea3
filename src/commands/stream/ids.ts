/** IDs as commands spell them. */
import { toText } from "../../bytes/bytes.ts";
import { type Integer, narrow, parseInteger } from "../../numbers/integer.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError } from "../../protocol/errors.ts";
import { MAX_ID, StreamId, UINT64_MAX, ZERO_ID } from "../../types/stream/id.ts";

const ID_TEXT_BYTES_MAX = 127;
const DASH = 45;
const PLUS = 43;
const STAR = 42;
const OPEN_PARENTHESIS = 40;

const invalidId = (): ReplyError =>
  new ReplyError("ERR Invalid stream ID specified as stream command argument");

/** Redis falls back on C's `strtoull`, which takes leading spaces and zeros, and either sign. */
function parseHalf(bytes: Uint8Array, start: number, end: number): Integer | undefined {
  const plain = parseInteger(bytes, start, end);
  if (plain !== undefined) return plain < 0 ? undefined : plain;
  const [, sign, digits] = /^[ \t-\r]*([+-]?)(\d+)$/.exec(toText(bytes.subarray(start, end))) ?? [];
  if (!digits || BigInt(digits) > UINT64_MAX) return undefined;
  return narrow(BigInt.asUintN(64, BigInt(sign + digits)));
}

/** Reads "time-sequence" or "time", as far as any zero byte. */
export function parseId(bytes: Uint8Array, missingSequence: Integer = 0): StreamId | undefined {
  if (bytes.length > ID_TEXT_BYTES_MAX) return undefined;
  let dash = -1;
  let end = 0;
  for (; end < bytes.length && bytes[end] !== 0; end++) if (dash < 0 && bytes[end] === DASH) dash = end;
  const time = parseHalf(bytes, 0, dash < 0 ? end : dash);
  const sequence = dash < 0 ? missingSequence : parseHalf(bytes, dash + 1, end);
  return time === undefined || sequence === undefined ? undefined : new StreamId(time, sequence);
}

function requireId(bytes: Uint8Array, missingSequence: Integer = 0): StreamId {
  const id = parseId(bytes, missingSequence);
  if (!id) throw invalidId();
  return id;
}

export function readId(args: Arguments): StreamId {
  return requireId(args.bytes());
}

export function readIds(args: Arguments, count: number = args.remaining): StreamId[] {
  const ids: StreamId[] = [];
  while (ids.length < count) ids.push(readId(args));
  return ids;
}

/** An ID for XADD to complete. */
export interface NewId {
  readonly time: Integer;
  readonly sequence: Integer | undefined;
}

/** An ID, or "time-*". */
export function readNewId(args: Arguments): NewId {
  const bytes = args.bytes();
  const dash = bytes.length - 2;
  if (bytes[dash + 1] !== STAR || bytes.indexOf(DASH) !== dash || dash < 0) return requireId(bytes);
  return { time: requireId(bytes.subarray(0, dash)).time, sequence: undefined };
}

/** An ID, or "-" or "+" for the least and the greatest. */
export function toBound(bytes: Uint8Array, missingSequence: Integer = 0): StreamId {
  if (bytes.length === 1 && bytes[0] === DASH) return ZERO_ID;
  return bytes.length === 1 && bytes[0] === PLUS ? MAX_ID : requireId(bytes, missingSequence);
}

/** One end of a range, as the outermost ID inside it. A "(" before an ID leaves that ID out. */
export function toRangeEdge(bytes: Uint8Array, edge: "start" | "end"): StreamId {
  const missingSequence = edge === "start" ? 0 : UINT64_MAX;
  if (bytes[0] !== OPEN_PARENTHESIS) return toBound(bytes, missingSequence);
  const excluded = requireId(bytes.subarray(1), missingSequence);
  const id = edge === "start" ? excluded.next() : excluded.previous();
  if (!id) throw new ReplyError(`ERR invalid ${edge} ID for the interval`);
  return id;
}

/** Where the IDs of "IDS count id ..." are. Redis reads them only after it has checked the other options. */
export interface IdBlock {
  readonly position: number;
  readonly count: number;
}

export function skipIdBlock(
  args: Arguments,
  countError: string,
  shortError: string,
  countMax: number = Number.POSITIVE_INFINITY,
): IdBlock {
  const count = args.number(countError);
  if (count < 1 || count > countMax) throw new ReplyError(countError);
  if (count > args.remaining) throw new ReplyError(shortError);
  args.position += count;
  return { position: args.position - count, count };
}

export function readIdBlock(args: Arguments, { position, count }: IdBlock): StreamId[] {
  args.position = position;
  return readIds(args, count);
}
