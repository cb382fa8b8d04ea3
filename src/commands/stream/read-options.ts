/** The syntax that XREAD and XREADGROUP share. */
import { READ_STREAMS_MAX } from "../../limits.ts";
import { add, fitsInt64 } from "../../numbers/integer.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError, syntaxError } from "../../protocol/errors.ts";
import { type KeySpec, noKeys, positionsFrom } from "../key-spec.ts";
import { readName } from "./lookup.ts";

export interface ReadOptions {
  /** Entries from each stream, at most. */
  count: number;
  /** Undefined when the command does not block. */
  timeoutMilliseconds: number | undefined;
  reader: { readonly group: Uint8Array; readonly consumer: Uint8Array } | undefined;
  /** CLAIM's least idle time, in milliseconds. */
  claimAfter: number | undefined;
  acknowledges: boolean;
  streamCount: number;
}

/** Each option's word, and how many arguments follow it. */
const OPTIONS = Object.entries({ COUNT: 1, BLOCK: 1, CLAIM: 1, GROUP: 2, NOACK: 0 }).map(
  ([word, operands]) => ({ word, operands }),
);

function optionAt(args: Arguments, position: number) {
  return OPTIONS.find(({ word }) => args.is(position, word));
}

/** The position of the option or the STREAMS named `wanted`, if it comes before anything malformed. */
function positionOf(args: Arguments, wanted: string): number | undefined {
  let at = 1;
  while (!args.is(at, wanted)) {
    const option = optionAt(args, at);
    if (!option) return undefined;
    at += 1 + option.operands;
  }
  return at;
}

export const hasBlockOption = (args: Arguments): boolean => positionOf(args, "BLOCK") !== undefined;

/** The first half of what follows STREAMS. A group or a consumer may have that name too. */
export const streamsKeys: KeySpec = {
  ...noKeys,
  movable(args) {
    const at = positionOf(args, "STREAMS");
    if (at === undefined) return [];
    const count = (args.length - at - 1) / 2;
    return Number.isInteger(count) ? positionsFrom(at + 1, count) : [];
  },
};

function readTimeout(args: Arguments, now: number): number {
  const timeout = args.integer("ERR timeout is not an integer or out of range");
  if (timeout < 0) throw new ReplyError("ERR timeout is negative");
  if (!fitsInt64(add(timeout, now))) throw new ReplyError("ERR timeout is out of range");
  return Number(timeout);
}

/** Leaves `args` at the first key. */
export function readReadOptions(args: Arguments, now: number, inGroup: boolean): ReadOptions {
  const options: ReadOptions = {
    count: Infinity,
    timeoutMilliseconds: undefined,
    reader: undefined,
    claimAfter: undefined,
    acknowledges: true,
    streamCount: 0,
  };
  while (!args.take("STREAMS")) {
    const option = optionAt(args, args.position++);
    if (!option || args.remaining < option.operands) throw syntaxError();
    const { word } = option;
    if (word === "COUNT") options.count = Math.max(args.number(), 0) || Infinity;
    else if (word === "BLOCK") options.timeoutMilliseconds = readTimeout(args, now);
    else if (!inGroup) {
      throw new ReplyError(
        `ERR The ${word} option is only supported by XREADGROUP. You called XREAD instead.`,
      );
    } else if (word === "GROUP") options.reader = { group: args.bytes(), consumer: readName(args) };
    else if (word === "NOACK") options.acknowledges = false;
    else {
      options.claimAfter = args.number("ERR min-idle-time is not an integer or out of range");
      if (options.claimAfter < 0) throw new ReplyError("ERR min-idle-time must be a positive integer");
    }
  }
  if (args.done) throw syntaxError();
  if (args.remaining % 2 === 1) {
    const [name, ids] = inGroup ? ["xreadgroup", "an ID or '>'"] : ["xread", "an ID, '+', or '$'"];
    throw new ReplyError(
      `ERR Unbalanced '${name}' list of streams: for each stream key ${ids} must be specified.`,
    );
  }
  options.streamCount = args.remaining / 2;
  if (options.streamCount > READ_STREAMS_MAX) {
    throw new ReplyError(`ERR too many streams in one read. The limit is ${READ_STREAMS_MAX}`);
  }
  return options;
}
