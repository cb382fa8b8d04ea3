import { ReplyError, syntaxError, wrongArity } from "../../protocol/errors.ts";
import { openString, type StringValue } from "../../types/string.ts";
import { digestOf } from "../../types/string-content.ts";
import { type Command, defineCommand } from "../command.ts";
import { applyExpiry } from "../expiry-time.ts";
import { firstKey } from "../key-spec.ts";
import { COMPARISON_SYNTAX, COMPARISONS, satisfies } from "./condition.ts";
import { EXPIRY_SYNTAX, ExpiryOption } from "./expiry-option.ts";

export function stringOrNull(string: StringValue): Uint8Array | null {
  return string.exists ? string.read() : null;
}

const get = defineCommand({
  name: "GET",
  summary: "Returns a key's string.",
  syntax: "key",
  arity: 2,
  keys: firstKey,
  run(db, args) {
    const string = openString(db, args.bytes());
    return string.exists ? string.asReply() : null;
  },
});

const getex = defineCommand({
  name: "GETEX",
  summary: "Returns a key's string, and sets or removes its expiry.",
  syntax: `key [${EXPIRY_SYNTAX} | PERSIST]`,
  arity: -2,
  keys: firstKey,
  writes: true,
  run(db, args) {
    const key = args.bytes();
    const expiry = new ExpiryOption("PERSIST");
    while (!args.done) if (!expiry.take(args)) throw syntaxError();
    const string = openString(db, key);
    if (!string.exists) return null;
    const time = expiry.time(db, args, "GETEX");
    const bytes = string.read();
    if (expiry.isGiven) applyExpiry(db, string.slot, time);
    return bytes;
  },
});

const getdel = defineCommand({
  name: "GETDEL",
  summary: "Returns a key's string, and deletes the key.",
  syntax: "key",
  arity: 2,
  keys: firstKey,
  writes: true,
  run(db, args) {
    const string = openString(db, args.bytes());
    const bytes = stringOrNull(string);
    if (bytes) string.slot.delete();
    return bytes;
  },
});

const digest = defineCommand({
  name: "DIGEST",
  summary: "Returns the 64-bit XXH3 hash of a string, for use with IFDEQ and IFDNE.",
  syntax: "key",
  arity: 2,
  keys: firstKey,
  run(db, args) {
    const string = openString(db, args.bytes());
    return string.exists ? digestOf(db.store.heap, string) : null;
  },
});

const delex = defineCommand({
  name: "DELEX",
  summary: "Deletes a key if its string, or the string's digest, meets a condition.",
  syntax: `key [${COMPARISON_SYNTAX}]`,
  arity: -2,
  keys: firstKey,
  writes: true,
  run(db, args) {
    if (args.length !== 2 && args.length !== 4) throw wrongArity("DELEX");
    const slot = db.slot(args.bytes());
    if (!slot.exists) return 0;
    if (!args.done) {
      if (slot.type !== "string") {
        throw new ReplyError("ERR Key should be of string type if conditions are specified");
      }
      const comparison = COMPARISONS.get(args.word());
      if (!comparison) throw new ReplyError("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE");
      if (!satisfies(db, slot, comparison, args.bytes())) return 0;
    }
    slot.delete();
    return 1;
  },
});

export const getCommands: readonly Command[] = [get, getex, getdel, digest, delex];
