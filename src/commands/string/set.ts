import { OK } from "../../protocol/reply.ts";
import { StringValue, storeString } from "../../types/string.ts";
import { defineCommand } from "../command.ts";
import { isDue } from "../expiry-time.ts";
import { firstKey } from "../key-spec.ts";
import { EXPIRY_SYNTAX, ExpiryOption } from "./expiry-option.ts";

export const set = defineCommand({
  name: "SET",
  summary: "Gives a key a string, whatever it held.",
  syntax: `key value [${EXPIRY_SYNTAX}|KEEPTTL]`,
  arity: -3,
  keys: firstKey,
  writes: true,
  grows: true,
  run(db, args) {
    const key = args.bytes();
    const value = args.bytes();
    const expiry = new ExpiryOption();
    while (!args.done) expiry.read(args, "KEEPTTL");
    const time = expiry.time(db, args, "SET");
    const slot = db.slot(key);
    if (isDue(db, time)) slot.delete();
    else storeString(db, slot, value, expiry.choice === "KEEPTTL" ? slot.expiresAt : time);
    return OK;
  },
});

export const get = defineCommand({
  name: "GET",
  summary: "Returns a key's string.",
  syntax: "key",
  arity: 2,
  keys: firstKey,
  run(db, args) {
    const string = new StringValue(db, db.slot(args.bytes()));
    return string.exists ? string.read() : null;
  },
});
