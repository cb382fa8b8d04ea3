import { OK } from "../../protocol/reply.ts";
import { StringValue, storeString } from "../../types/string.ts";
import { type Command, defineCommand } from "../command.ts";
import { EX, PX, type TimeForm } from "../expiry-time.ts";
import { firstKey } from "../key-spec.ts";
import { COMPARISON_SYNTAX } from "./condition.ts";
import { EXPIRY_SYNTAX, readExpiryTime } from "./expiry-option.ts";
import { stringOrNull } from "./get.ts";
import { SetOptions } from "./set-options.ts";

const set = defineCommand({
  name: "SET",
  summary: "Gives a key a string, whatever it held, with an optional condition and expiry.",
  syntax: `key value [NX | XX | ${COMPARISON_SYNTAX}] [GET] [${EXPIRY_SYNTAX} | KEEPTTL]`,
  arity: -3,
  keys: firstKey,
  writes: true,
  grows: true,
  run(db, args) {
    const key = args.bytes();
    const value = args.bytes();
    if (args.done) {
      storeString(db, db.slot(key), value, undefined);
      return OK;
    }
    const options = new SetOptions(db, args, "SET");
    const slot = db.slot(key);
    const old = options.returnsOld ? stringOrNull(new StringValue(db, slot)) : null;
    if (!options.allows(slot)) return old;
    options.store(slot, value);
    return options.returnsOld ? old : OK;
  },
});

const setnx = defineCommand({
  name: "SETNX",
  summary: "Gives a string to a key that does not exist.",
  syntax: "key value",
  arity: 3,
  keys: firstKey,
  writes: true,
  grows: true,
  run(db, args) {
    const slot = db.slot(args.bytes());
    if (slot.exists) return 0;
    storeString(db, slot, args.bytes(), undefined);
    return 1;
  },
});

const getset = defineCommand({
  name: "GETSET",
  summary: "Replaces a key's string, removes its expiry, and returns the old string.",
  syntax: "key value",
  arity: 3,
  keys: firstKey,
  writes: true,
  grows: true,
  run(db, args) {
    const slot = db.slot(args.bytes());
    const old = stringOrNull(new StringValue(db, slot));
    storeString(db, slot, args.bytes(), undefined);
    return old;
  },
});

function defineExpiringSet(name: string, form: TimeForm): Command {
  return defineCommand({
    name,
    summary: `Gives a key a string that expires after a time in ${form.unit}.`,
    syntax: `key ${form.unit} value`,
    arity: 4,
    keys: firstKey,
    writes: true,
    grows: true,
    run(db, args) {
      const key = args.bytes();
      const expiresAt = readExpiryTime(db, args, form, name);
      storeString(db, db.slot(key), args.bytes(), expiresAt);
      return OK;
    },
  });
}

export const setCommands: readonly Command[] = [
  set,
  setnx,
  getset,
  defineExpiringSet("SETEX", EX),
  defineExpiringSet("PSETEX", PX),
];
