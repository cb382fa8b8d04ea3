import { BITOP_SOURCES_MAX } from "../../limits.ts";
import type { Integer } from "../../numbers/integer.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError, syntaxError } from "../../protocol/errors.ts";
import { BIT_OPERATORS } from "../../storage/combine.ts";
import { openString, storeCombination } from "../../types/string.ts";
import { defineCommand } from "../command.ts";
import { firstKey, keyRange } from "../key-spec.ts";
import { offsetFromIndex } from "../range-index.ts";
import { BAD_OFFSET, checkedOffset } from "./offset.ts";

const BAD_BIT = "ERR bit is not an integer or out of range";

/** The bits in one step of a range: 8 unless the last argument is BIT. */
function readUnit(args: Arguments): number {
  if (args.take("BIT")) return 1;
  args.take("BYTE");
  args.end();
  return 8;
}

/** The first and last bit of a range in a string of `length` bytes. Negative ends count from its end. */
function bitRange(start: Integer, end: Integer, unit: number, length: number): [first: number, last: number] {
  const steps = (length * 8) / unit;
  return [offsetFromIndex(start, steps) * unit, Math.min(offsetFromIndex(end, steps) + 1, steps) * unit - 1];
}

export const setbit = defineCommand({
  name: "SETBIT",
  summary: "Sets or clears one bit and returns its old value.",
  syntax: "key offset 0|1",
  arity: 4,
  keys: firstKey,
  writes: true,
  grows: true,
  run(db, args) {
    const key = args.bytes();
    const offset = checkedOffset(args.integer(BAD_OFFSET));
    const bit = args.integer(BAD_BIT);
    if (bit !== 0 && bit !== 1) throw new ReplyError(BAD_BIT);
    return openString(db, key).setBit(offset, bit);
  },
});

export const getbit = defineCommand({
  name: "GETBIT",
  summary: "Returns one bit, which is 0 past the end of the string.",
  syntax: "key offset",
  arity: 3,
  keys: firstKey,
  run(db, args) {
    const key = args.bytes();
    const offset = checkedOffset(args.integer(BAD_OFFSET));
    return openString(db, key).getBit(offset);
  },
});

export const bitcount = defineCommand({
  name: "BITCOUNT",
  summary: "Counts the ones in a string, or in a range of its bytes or bits.",
  syntax: "key [start end [BYTE|BIT]]",
  arity: -2,
  keys: firstKey,
  run(db, args) {
    const key = args.bytes();
    if (args.remaining === 1 || args.remaining > 3) throw syntaxError();
    const start = args.done ? 0 : args.integer();
    const end = args.done ? -1 : args.integer();
    const unit = readUnit(args);
    const bitmap = openString(db, key);
    if (start < 0 && start > end) return 0;
    const [first, last] = bitRange(start, end, unit, bitmap.length);
    return first > last ? 0 : bitmap.countOnes(first, last);
  },
});

export const bitpos = defineCommand({
  name: "BITPOS",
  summary: "Finds the first one or zero in a string, or in a range of its bytes or bits.",
  syntax: "key 0|1 [start [end [BYTE|BIT]]]",
  arity: -3,
  keys: firstKey,
  run(db, args) {
    const key = args.bytes();
    const bit = args.integer();
    if (bit !== 0 && bit !== 1) throw new ReplyError("ERR The bit argument must be 1 or 0.");
    if (args.remaining > 3) throw syntaxError();
    const start = args.done ? 0 : args.integer();
    const hasEnd = !args.done;
    // Redis reports a bad unit before a bad end.
    const endPosition = args.position++;
    const unit = readUnit(args);
    args.position = endPosition;
    const end = hasEnd ? args.integer() : -1;
    const bitmap = openString(db, key);
    if (!bitmap.exists) return bit === 1 ? -1 : 0;
    const [first, last] = bitRange(start, end, unit, bitmap.length);
    if (first > last) return -1;
    const found = bitmap.findBit(bit, first, last);
    // With no end given, the string counts as followed by zeros.
    return found < 0 && bit === 0 && !hasEnd ? last + 1 : found;
  },
});

export const bitop = defineCommand({
  name: "BITOP",
  summary: "Stores a bitwise combination of strings and returns its length.",
  syntax: `${BIT_OPERATORS.join("|")} destination key [key ...]`,
  arity: -4,
  keys: keyRange(2, -1),
  writes: true,
  grows: true,
  run(db, args) {
    const operator = BIT_OPERATORS.find((each) => args.take(each));
    if (!operator) throw syntaxError();
    const destination = args.bytes();
    if (operator === "NOT" && args.remaining > 1) {
      throw new ReplyError("ERR BITOP NOT must be called with a single source key.");
    }
    if (["DIFF", "DIFF1", "ANDOR"].includes(operator) && args.remaining < 2) {
      throw new ReplyError(`ERR BITOP ${operator} must be called with at least two source keys.`);
    }
    if (args.remaining > BITOP_SOURCES_MAX) {
      throw new ReplyError(
        `ERR too many source keys. The limit is ${BITOP_SOURCES_MAX}: combine them in groups`,
      );
    }
    return storeCombination(db, destination, operator, args.list());
  },
});
