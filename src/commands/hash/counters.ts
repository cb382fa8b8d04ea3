/** Fields as numbers. An absent field counts as 0, and one that exists keeps its expiry. */
import { fromText } from "../../bytes/bytes.ts";
import { addExtended, formatExtended, isInfinite, ZERO } from "../../numbers/extended.ts";
import { add, fitsInt64, formatInteger, parseInteger } from "../../numbers/integer.ts";
import { ReplyError } from "../../protocol/errors.ts";
import { SAME_EXPIRY } from "../../types/hash/fields.ts";
import { openHash } from "../../types/hash/hash.ts";
import { defineCommand } from "../command.ts";
import { firstKey } from "../key-spec.ts";
import { checkedFloat } from "../string/stored-number.ts";

export const hincrby = defineCommand({
  name: "HINCRBY",
  summary: "Adds to the integer in a field, and returns the sum.",
  syntax: "key field amount",
  arity: 4,
  keys: firstKey,
  writes: true,
  grows: true,
  run(db, args) {
    const key = args.bytes();
    const field = args.bytes();
    const amount = args.integer();
    const hash = openHash(db, key);
    const stored = hash.fields.get(field);
    const current = stored ? parseInteger(stored) : 0;
    if (current === undefined) throw new ReplyError("ERR hash value is not an integer");
    const sum = add(current, amount);
    if (!fitsInt64(sum)) throw new ReplyError("ERR increment or decrement would overflow");
    hash.setAndSave(field, formatInteger(sum), SAME_EXPIRY);
    return sum;
  },
});

export const hincrbyfloat = defineCommand({
  name: "HINCRBYFLOAT",
  summary: "Adds to the number in a field in 80-bit floating point, and returns the sum.",
  syntax: "key field amount",
  arity: 4,
  keys: firstKey,
  writes: true,
  grows: true,
  run(db, args) {
    const key = args.bytes();
    const field = args.bytes();
    const amount = checkedFloat(args.bytes());
    if (isInfinite(amount)) throw new ReplyError("ERR value is NaN or Infinity");
    const hash = openHash(db, key);
    const stored = hash.fields.get(field);
    const current = stored ? checkedFloat(stored, "ERR hash value is not a float") : ZERO;
    const sum = addExtended(current, amount);
    if (isInfinite(current) || isInfinite(sum))
      throw new ReplyError("ERR increment would produce NaN or Infinity");
    const digits = fromText(formatExtended(sum));
    hash.setAndSave(field, digits, SAME_EXPIRY);
    return digits;
  },
});
