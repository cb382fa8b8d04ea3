import {
  add,
  fitsInt64,
  formatInteger,
  INT64_MIN,
  type Integer,
  parseInteger,
} from "../../numbers/integer.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { NOT_AN_INTEGER, ReplyError } from "../../protocol/errors.ts";
import { openString, type StringValue } from "../../types/string.ts";
import { type Command, defineCommand } from "../command.ts";
import { firstKey } from "../key-spec.ts";

const INTEGER_BYTES_MAX = String(INT64_MIN).length;

/** An absent key counts as 0. */
export function storedInteger(string: StringValue): Integer {
  if (!string.exists) return 0;
  const value = string.length <= INTEGER_BYTES_MAX ? parseInteger(string.read()) : undefined;
  if (value === undefined) throw new ReplyError(NOT_AN_INTEGER);
  return value;
}

/** `step` is the fixed amount to add, or reads it from the argument after the key. */
function defineCounter(
  name: string,
  summary: string,
  step: number | ((args: Arguments) => Integer),
): Command {
  const fixed = typeof step === "number";
  return defineCommand({
    name,
    summary,
    syntax: fixed ? "key" : "key amount",
    arity: fixed ? 2 : 3,
    keys: firstKey,
    writes: true,
    grows: true,
    run(db, args) {
      const key = args.bytes();
      const amount = fixed ? step : step(args);
      const string = openString(db, key);
      const sum = add(storedInteger(string), amount);
      if (!fitsInt64(sum)) throw new ReplyError("ERR increment or decrement would overflow");
      if (amount !== 0 || !string.exists) string.assign(formatInteger(sum));
      return sum;
    },
  });
}

function readNegated(args: Arguments): Integer {
  const amount = args.integer();
  if (amount === INT64_MIN) throw new ReplyError("ERR decrement would overflow");
  return -amount;
}

export const counterCommands: readonly Command[] = [
  defineCounter("INCR", "Adds one to an integer, and returns the sum.", 1),
  defineCounter("DECR", "Takes one from an integer, and returns what is left.", -1),
  defineCounter("INCRBY", "Adds to an integer, and returns the sum.", (args) => args.integer()),
  defineCounter("DECRBY", "Takes from an integer, and returns what is left.", readNegated),
];
