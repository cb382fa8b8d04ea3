import { Status } from "../../protocol/reply.ts";
import { type Command, defineCommand } from "../command.ts";
import { allKeys, checkKeySizes, firstKey } from "../key-spec.ts";

function defineDelete(name: string, summary: string): Command {
  return defineCommand({
    name,
    summary,
    syntax: "key [key ...]",
    arity: -2,
    keys: allKeys,
    writes: true,
    run(db, args) {
      checkKeySizes(args, 1, args.length);
      let deleted = 0;
      while (!args.done) {
        const slot = db.slot(args.bytes());
        if (slot.exists && slot.delete()) deleted++;
      }
      return deleted;
    },
  });
}

function defineCount(name: string, summary: string): Command {
  return defineCommand({
    name,
    summary,
    syntax: "key [key ...]",
    arity: -2,
    keys: allKeys,
    run(db, args) {
      let found = 0;
      while (!args.done) if (db.slot(args.bytes()).exists) found++;
      return found;
    },
  });
}

export const presenceCommands: readonly Command[] = [
  defineDelete("DEL", "Deletes keys, and returns how many there were."),
  defineDelete("UNLINK", "Deletes keys, as DEL does."),
  defineCount("EXISTS", "Counts how many of the given keys exist."),
  defineCount("TOUCH", "Counts keys as EXISTS does, since no access times are kept."),
  defineCommand({
    name: "TYPE",
    summary: "Names the type of a key's value.",
    syntax: "key",
    arity: 2,
    keys: firstKey,
    run: (db, args) => new Status(db.slot(args.bytes()).type),
  }),
];
