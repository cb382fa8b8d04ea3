/** The commands on many strings at once. A key may be given twice, so each has a slot only while it is in use. */
import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError, wrongArity } from "../../protocol/errors.ts";
import { OK } from "../../protocol/reply.ts";
import type { Keyspace } from "../../types/keyspace.ts";
import type { Slot } from "../../types/slot.ts";
import { StringValue, storeString } from "../../types/string.ts";
import { type Command, defineCommand } from "../command.ts";
import { allKeys, checkKeySizes, countedKeys, keyRange, noKeys } from "../key-spec.ts";
import { EXPIRY_SYNTAX } from "./expiry-option.ts";
import { SetOptions } from "./set-options.ts";

const PAIRS_SYNTAX = "key value [key value ...]";
const BAD_KEY_COUNT = "ERR invalid numkeys value";

/** The keys and values between two positions. */
class Pairs {
  private readonly db: Keyspace;
  private readonly args: Arguments;
  private readonly first: number;
  private readonly end: number;

  constructor(db: Keyspace, args: Arguments, first: number, end: number) {
    checkKeySizes(args, first, end, 2);
    this.db = db;
    this.args = args;
    this.first = first;
    this.end = end;
  }

  every(test: (slot: Slot) => boolean): boolean {
    const { db, args } = this;
    for (let at = this.first; at < this.end; at += 2) if (!test(db.slot(args.at(at)))) return false;
    return true;
  }

  forEach(visit: (slot: Slot, value: Uint8Array) => void): void {
    const { db, args } = this;
    for (let at = this.first; at < this.end; at += 2) visit(db.slot(args.at(at)), args.at(at + 1));
  }
}

function definePlainSet(name: string, summary: string, onlyNew: boolean): Command {
  return defineCommand({
    name,
    summary,
    syntax: PAIRS_SYNTAX,
    arity: -3,
    keys: keyRange(1, -1, 2),
    writes: true,
    grows: true,
    run(db, args) {
      if (args.remaining % 2 !== 0) throw wrongArity(name);
      const pairs = new Pairs(db, args, 1, args.length);
      if (onlyNew && !pairs.every((slot) => !slot.exists)) return 0;
      pairs.forEach((slot, value) => {
        storeString(db, slot, value, undefined);
      });
      return onlyNew ? 1 : OK;
    },
  });
}

const msetex = defineCommand({
  name: "MSETEX",
  summary: "Gives several keys strings and one expiry, if all of them meet a condition.",
  syntax: `numkeys ${PAIRS_SYNTAX} [NX|XX] [${EXPIRY_SYNTAX} | KEEPTTL]`,
  arity: -4,
  keys: countedKeys(1, noKeys, 2),
  writes: true,
  grows: true,
  run(db, args) {
    const count = args.number(BAD_KEY_COUNT);
    if (count < 1 || count >= 2 ** 31) throw new ReplyError(BAD_KEY_COUNT);
    if (2 * count > args.remaining) throw new ReplyError("ERR wrong number of key-value pairs");
    const pairs = new Pairs(db, args, args.position, args.position + 2 * count);
    args.position += 2 * count;
    const options = new SetOptions(db, args, "MSETEX");
    if (options.isConditional && !pairs.every((slot) => options.allows(slot))) return 0;
    pairs.forEach((slot, value) => {
      options.store(slot, value);
    });
    return 1;
  },
});

const mget = defineCommand({
  name: "MGET",
  summary: "Returns the strings of several keys, with null for each that has none.",
  syntax: "key [key ...]",
  arity: -2,
  keys: allKeys,
  *run(db, args) {
    while (!args.done) {
      const slot = db.slot(args.bytes());
      yield slot.type === "string" ? new StringValue(db, slot).asReply() : null;
    }
  },
});

export const multipleCommands: readonly Command[] = [
  mget,
  definePlainSet("MSET", "Gives several keys strings.", false),
  definePlainSet("MSETNX", "Gives several keys strings, if none of them exists.", true),
  msetex,
];
