import { allocate, copyInto, EMPTY } from "../../bytes/bytes.ts";
import { narrow, parseInteger } from "../../numbers/integer.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError, syntaxError } from "../../protocol/errors.ts";
import type { Reply } from "../../protocol/reply.ts";
import type { Keyspace } from "../../types/keyspace.ts";
import { openString, type StringValue } from "../../types/string.ts";
import { defineCommand } from "../command.ts";
import { firstKey } from "../key-spec.ts";
import { checkedOffset } from "./offset.ts";

const OVERFLOW_RULES = ["WRAP", "SAT", "FAIL"] as const;
type OverflowRule = (typeof OVERFLOW_RULES)[number];

const HASH_SIGN = 35;

interface Field {
  readonly signed: boolean;
  readonly width: number;
  readonly offset: number;
}

interface Operation {
  readonly action: "GET" | "SET" | "INCRBY";
  readonly field: Field;
  readonly operand: bigint;
  readonly overflow: OverflowRule;
}

function readField(args: Arguments): Field {
  const type = args.bytes();
  const letter = String.fromCharCode(type[0]);
  const signed = letter === "i";
  const width = Number(parseInteger(type, 1));
  if ((!signed && letter !== "u") || !(width >= 1 && width <= (signed ? 64 : 63))) {
    throw new ReplyError(
      "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.",
    );
  }
  const place = args.bytes();
  const offset = place[0] === HASH_SIGN ? Number(parseInteger(place, 1)) * width : parseInteger(place);
  return { signed, width, offset: checkedOffset(offset) };
}

function readOperations(args: Arguments): Operation[] {
  const operations: Operation[] = [];
  let overflow: OverflowRule = "WRAP";
  while (!args.done) {
    const action = args.word();
    if (action === "OVERFLOW" && !args.done) {
      const rule = OVERFLOW_RULES.find((each) => args.take(each));
      if (!rule) throw new ReplyError("ERR Invalid OVERFLOW type specified");
      overflow = rule;
    } else if (action === "GET" && args.remaining >= 2) {
      operations.push({ action, field: readField(args), operand: 0n, overflow });
    } else if ((action === "SET" || action === "INCRBY") && args.remaining >= 3) {
      operations.push({ action, field: readField(args), operand: BigInt(args.integer()), overflow });
    } else {
      throw syntaxError();
    }
  }
  return operations;
}

function wrap({ signed, width }: Field, value: bigint): bigint {
  return signed ? BigInt.asIntN(width, value) : BigInt.asUintN(width, value);
}

/**
 * What a field holds after `value` is written to it, or undefined if the write fails. Redis's own check
 * overflows for a signed SET near -2^63, so that SAT gives the maximum there; here it gives the minimum.
 */
function fit(field: Field, value: bigint, rule: OverflowRule): bigint | undefined {
  const wrapped = wrap(field, value);
  if (wrapped === value || rule === "WRAP") return wrapped;
  if (rule === "FAIL") return undefined;
  const span = 1n << BigInt(field.signed ? field.width - 1 : field.width);
  if (value > 0n) return span - 1n;
  return field.signed ? -span : 0n;
}

function endByte({ offset, width }: Field): number {
  return Math.ceil((offset + width) / 8);
}

function apply(bitmap: StringValue, { action, field, operand, overflow }: Operation): Reply {
  const start = Math.floor(field.offset / 8);
  const end = endByte(field);
  const bytes = allocate(end - start);
  if (start < bitmap.length) copyInto(bitmap.read(start, Math.min(end, bitmap.length)), bytes, 0);
  const shift = BigInt(end * 8 - field.offset - field.width);
  let window = bytes.reduce((bits, byte) => (bits << 8n) | BigInt(byte), 0n);
  const old = wrap(field, window >> shift);
  if (action === "GET") return narrow(old);

  // Redis reads a negative value for an unsigned SET as a huge one, so SAT gives the maximum.
  const assigned = field.signed ? operand : BigInt.asUintN(64, operand);
  const value = fit(field, action === "SET" ? assigned : old + operand, overflow);
  if (value === undefined) return null;
  if (value !== old) {
    window ^= BigInt.asUintN(field.width, old ^ value) << shift;
    for (let index = bytes.length - 1; index >= 0; index--, window >>= 8n)
      bytes[index] = Number(window & 0xffn);
    bitmap.write(start, bytes);
  }
  return narrow(action === "SET" ? old : value);
}

function runFields(db: Keyspace, args: Arguments, mayWrite: boolean): Reply {
  const key = args.bytes();
  const operations = readOperations(args);
  const end = operations.reduce(
    (most, { action, field }) => (action === "GET" ? most : Math.max(most, endByte(field))),
    0,
  );
  if (end > 0 && !mayWrite) throw new ReplyError("ERR BITFIELD_RO only supports the GET subcommand");
  const bitmap = openString(db, key);
  // The string grows to hold every written field, even one whose write then fails.
  if (end > bitmap.length) bitmap.write(end, EMPTY);
  return operations.map((operation) => apply(bitmap, operation));
}

export const bitfield = defineCommand({
  name: "BITFIELD",
  summary: "Reads, sets and increments integers of any width at any bit offset.",
  syntax:
    "key [GET type offset | SET type offset value | INCRBY type offset amount | OVERFLOW WRAP|SAT|FAIL ...]",
  arity: -2,
  keys: firstKey,
  writes: true,
  grows: true,
  run: (db, args) => runFields(db, args, true),
});

export const bitfieldReadOnly = defineCommand({
  name: "BITFIELD_RO",
  summary: "Reads integers of any width at any bit offset.",
  syntax: "key [GET type offset ...]",
  arity: -2,
  keys: firstKey,
  run: (db, args) => runFields(db, args, false),
});
