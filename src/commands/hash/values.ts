import type { Arguments } from "../../protocol/arguments.ts";
import { wrongArity } from "../../protocol/errors.ts";
import { OK, type Reply, Shaped } from "../../protocol/reply.ts";
import { NO_EXPIRY, NO_FIELD } from "../../types/hash/fields.ts";
import { type Hash, type OpenFields, openFields, openHash } from "../../types/hash/hash.ts";
import { checkMemberSize } from "../../types/member-size.ts";
import { type Command, defineCommand } from "../command.ts";
import { firstKey } from "../key-spec.ts";

/** Sets the next `count` pairs of a field and a value, and returns how many fields are new. */
export function setPairs(hash: Hash, args: Arguments, count: number, expiry: number): number {
  for (let index = 0; index < count; index++) checkMemberSize(args.sizeAt(args.position + 2 * index));
  hash.prepareFor(count);
  let added = 0;
  for (let index = 1; index < count; index++) if (hash.set(args.bytes(), args.bytes(), expiry)) added++;
  return hash.setAndSave(args.bytes(), args.bytes(), expiry) ? added + 1 : added;
}

function defineSetter(name: string, summary: string, reply: (added: number) => Reply): Command {
  return defineCommand({
    name,
    summary,
    syntax: "key field value [field value ...]",
    arity: -4,
    keys: firstKey,
    writes: true,
    grows: true,
    run(db, args) {
      if (args.length % 2 !== 0) throw wrongArity(name);
      const hash = openHash(db, args.bytes());
      return reply(setPairs(hash, args, args.remaining / 2, NO_EXPIRY));
    },
  });
}

function defineReader(
  name: string,
  summary: string,
  syntax: "key" | "key field",
  read: (fields: OpenFields, args: Arguments) => Reply,
): Command {
  return defineCommand({
    name,
    summary,
    syntax,
    arity: syntax === "key" ? 2 : 3,
    keys: firstKey,
    run: (db, args) => read(openFields(db, args.bytes()), args),
  });
}

const hsetnx = defineCommand({
  name: "HSETNX",
  summary: "Sets a field only if it does not exist.",
  syntax: "key field value",
  arity: 4,
  keys: firstKey,
  writes: true,
  grows: true,
  run(db, args) {
    const hash = openHash(db, args.bytes());
    return hash.fields.expiryOf(args.at(args.position)) === NO_FIELD ? setPairs(hash, args, 1, NO_EXPIRY) : 0;
  },
});

const hdel = defineCommand({
  name: "HDEL",
  summary: "Deletes fields, and returns how many there were. The key goes with the last one.",
  syntax: "key field [field ...]",
  arity: -3,
  keys: firstKey,
  writes: true,
  run(db, args) {
    const fields = openFields(db, args.bytes());
    let deleted = 0;
    while (!args.done) if (fields.delete(args.bytes())) deleted++;
    fields.save();
    return deleted;
  },
});

const hmget = defineCommand({
  name: "HMGET",
  summary: "Returns the values of several fields.",
  syntax: "key field [field ...]",
  arity: -3,
  keys: firstKey,
  *run(db, args) {
    const fields = openFields(db, args.bytes());
    while (!args.done) yield fields.get(args.bytes()) ?? null;
  },
});

export const valueCommands: readonly Command[] = [
  defineSetter("HSET", "Sets fields, removing any expiry, and returns how many are new.", (added) => added),
  defineSetter("HMSET", "Sets fields as HSET does, and returns OK.", () => OK),
  hsetnx,
  hdel,
  hmget,
  defineReader(
    "HGET",
    "Returns a field's value.",
    "key field",
    (fields, args) => fields.get(args.bytes()) ?? null,
  ),
  defineReader("HEXISTS", "Tells whether a field exists.", "key field", (fields, args) =>
    fields.expiryOf(args.bytes()) === NO_FIELD ? 0 : 1,
  ),
  defineReader(
    "HSTRLEN",
    "Returns the length of a field's value.",
    "key field",
    (fields, args) => fields.valueLength(args.bytes()) ?? 0,
  ),
  defineReader("HLEN", "Counts a hash's fields.", "key", (fields) => fields.size),
  defineReader("HKEYS", "Lists a hash's fields.", "key", (fields) => fields.list("fields")),
  defineReader("HVALS", "Lists a hash's values.", "key", (fields) => fields.list("values")),
  defineReader(
    "HGETALL",
    "Lists a hash's fields with their values.",
    "key",
    (fields) => new Shaped("map", fields.list("both")),
  ),
];
