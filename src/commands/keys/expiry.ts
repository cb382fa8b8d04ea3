import type { Integer } from "../../numbers/integer.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError } from "../../protocol/errors.ts";
import { type Command, defineCommand } from "../command.ts";
import {
  applyExpiry,
  EX,
  EXAT,
  fromExpiryTime,
  PX,
  PXAT,
  type TimeForm,
  toExpiryTime,
} from "../expiry-time.ts";
import { firstKey } from "../key-spec.ts";

const NO_KEY = -2;
const NO_EXPIRY = -1;

const NX = 1;
const XX = 2;
const GT = 4;
const LT = 8;

/** Returns the conditions as bits. */
function readConditions(args: Arguments): number {
  let conditions = 0;
  while (!args.done) {
    if (args.take("NX")) conditions |= NX;
    else if (args.take("XX")) conditions |= XX;
    else if (args.take("GT")) conditions |= GT;
    else if (args.take("LT")) conditions |= LT;
    else throw new ReplyError(`ERR Unsupported option ${args.text().split("\0", 1)[0]}`);
  }
  if (conditions & NX && conditions !== NX) {
    throw new ReplyError("ERR NX and XX, GT or LT options at the same time are not compatible");
  }
  if (conditions & GT && conditions & LT) {
    throw new ReplyError("ERR GT and LT options at the same time are not compatible");
  }
  return conditions;
}

/** For GT and LT, a key with no expiry lasts for ever. */
function allows(conditions: number, current: Integer | undefined, time: Integer): boolean {
  if (current === undefined) return !(conditions & (XX | GT));
  return !(conditions & NX || (conditions & GT && time <= current) || (conditions & LT && time >= current));
}

function defineSetter(name: string, form: TimeForm): Command {
  return defineCommand({
    name,
    summary: `Makes a key expire ${form.relative ? "after a time" : "at a Unix time"} in ${form.unit}.`,
    syntax: `key ${form.relative ? "" : "unix-time-"}${form.unit} [NX|XX|GT|LT]`,
    arity: -3,
    keys: firstKey,
    writes: true,
    run(db, args) {
      const key = args.bytes();
      // Redis reports a bad condition before a bad time.
      const timePosition = args.position++;
      const conditions = readConditions(args);
      args.position = timePosition;
      const time = toExpiryTime(db, args.integer(), form, name);
      const slot = db.slot(key);
      if (!slot.exists || !allows(conditions, slot.expiresAt, time)) return 0;
      applyExpiry(db, slot, time);
      return 1;
    },
  });
}

function defineGetter(name: string, form: TimeForm): Command {
  const subject = form.relative ? "the time that a key has left" : "the Unix time at which a key expires";
  return defineCommand({
    name,
    summary: `Returns ${subject}, in ${form.unit}.`,
    syntax: "key",
    arity: 2,
    keys: firstKey,
    run(db, args) {
      const { exists, expiresAt } = db.slot(args.bytes());
      if (expiresAt === undefined) return exists ? NO_EXPIRY : NO_KEY;
      return fromExpiryTime(db, expiresAt, form);
    },
  });
}

export const expiryCommands: readonly Command[] = [
  defineSetter("EXPIRE", EX),
  defineSetter("PEXPIRE", PX),
  defineSetter("EXPIREAT", EXAT),
  defineSetter("PEXPIREAT", PXAT),
  defineGetter("TTL", EX),
  defineGetter("PTTL", PX),
  defineGetter("EXPIRETIME", EXAT),
  defineGetter("PEXPIRETIME", PXAT),
  defineCommand({
    name: "PERSIST",
    summary: "Removes a key's expiry.",
    syntax: "key",
    arity: 2,
    keys: firstKey,
    writes: true,
    run(db, args) {
      const slot = db.slot(args.bytes());
      if (slot.expiresAt === undefined) return 0;
      slot.setExpiry(undefined);
      return 1;
    },
  }),
];
