/** "FIELDS numfields field ..." and the options around it. Redis words its errors anew for each kind of command. */
import { INT32_MAX } from "../../numbers/integer.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError } from "../../protocol/errors.ts";
import type { Keyspace } from "../../types/keyspace.ts";
import { readAtLeast } from "../counts.ts";
import { invalidExpireTime, type TimeForm, toExpiryTime } from "../expiry-time.ts";

/** A sorted set's members are listed as a hash's fields are. */
export type ListWord = "FIELDS" | "MEMBERS";

export const FIELDS_SYNTAX = "FIELDS numfields field [field ...]";

/** The latest time that Redis lets a field expire at, in the year 4199. */
export const FIELD_TIME_MAX = 2 ** 46 - 1;

/** Reads an amount of time, and returns the Unix milliseconds that it stands for. */
export function readFieldTime(db: Keyspace, args: Arguments, form: TimeForm, command: string): number {
  const amount = args.integer();
  if (amount < 0) throw new ReplyError("ERR invalid expire time, must be >= 0");
  const time = toExpiryTime(db, amount, form, command);
  if (time > FIELD_TIME_MAX) throw invalidExpireTime(command);
  return Number(time);
}

/** For a command with no options, whose fields are its last arguments. Leaves `args` at the first of them. */
export function readLastFields(args: Arguments, word: ListWord = "FIELDS"): number {
  if (!args.take(word)) {
    throw new ReplyError(`ERR Mandatory argument ${word} is missing or not at the right position`);
  }
  const items = word === "FIELDS" ? "fields" : "members";
  const count = readAtLeast(args, 1, `ERR Number of ${items} must be a positive integer`);
  if (count === args.remaining) return count;
  throw new ReplyError(`ERR The \`num${items}\` parameter must match the number of arguments`);
}

export interface FieldsGrammar {
  /** Arguments for each field. */
  readonly width: number;
  readonly badCount: string;
  /** The error for a FIELDS with fewer than `least` arguments after it. */
  readonly cutShort: string;
  readonly least: number;
}

/**
 * For a command whose options may stand on either side of its fields. `takeOption` moves past one if it can.
 * Returns the number of fields, and leaves `args` at the first.
 */
export function readFieldsAmongOptions(
  args: Arguments,
  grammar: FieldsGrammar,
  takeOption: () => boolean,
  word: ListWord = "FIELDS",
): number {
  let first = 0;
  let count = 0;
  while (!args.done) {
    if (args.take(word)) {
      if (count > 0) throw new ReplyError(`ERR ${word} keyword specified multiple times`);
      if (args.remaining < grammar.least) throw new ReplyError(grammar.cutShort);
      count = readAtLeast(args, 1, grammar.badCount);
      if (count > INT32_MAX) throw new ReplyError(grammar.badCount);
      if (count * grammar.width > args.remaining) throw new ReplyError("ERR wrong number of arguments");
      first = args.position;
      args.position += count * grammar.width;
    } else if (!takeOption()) {
      throw new ReplyError(`ERR unknown argument: ${args.text().split("\0", 1)[0]}`);
    }
  }
  if (count === 0) throw new ReplyError(`ERR missing ${word} argument`);
  args.position = first;
  return count;
}
