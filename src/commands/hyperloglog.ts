import { ReplyError } from "../protocol/errors.ts";
import { OK, Status } from "../protocol/reply.ts";
import { mergeKeys } from "../types/hyperloglog/merge-keys.ts";
import { findFault } from "../types/hyperloglog/self-test.ts";
import { openSketch } from "../types/hyperloglog/sketch.ts";
import { type Command, defineCommand } from "./command.ts";
import { allKeys, firstKey, keyRange, noKeys } from "./key-spec.ts";

const pfadd = defineCommand({
  name: "PFADD",
  summary: "Adds elements to a sketch, and returns 1 if that changed or created it.",
  syntax: "key [element ...]",
  arity: -2,
  keys: firstKey,
  writes: true,
  grows: true,
  run: (db, args) => (openSketch(db, args.bytes()).add(args, args.remaining) ? 1 : 0),
});

const pfcount = defineCommand({
  name: "PFCOUNT",
  summary: "Estimates how many distinct elements were added to a sketch, or to any of several.",
  syntax: "key [key ...]",
  arity: -2,
  keys: allKeys,
  run: (db, args) => (args.remaining === 1 ? openSketch(db, args.bytes()) : mergeKeys(db, args)).count(),
});

const pfmerge = defineCommand({
  name: "PFMERGE",
  summary: "Adds to a sketch everything that was added to others.",
  syntax: "destination [source ...]",
  arity: -2,
  keys: allKeys,
  writes: true,
  grows: true,
  run(db, args) {
    const union = mergeKeys(db, args);
    openSketch(db, args.at(1)).assign(union);
    return OK;
  },
});

const pfdebug = defineCommand({
  name: "PFDEBUG",
  summary: "Shows a sketch's registers, runs or encoding. GETREG and TODENSE make it dense.",
  syntax: "GETREG|DECODE|ENCODING|TODENSE key",
  arity: 3,
  keys: keyRange(2, 2),
  writes: true,
  grows: true,
  run(db, args) {
    const sketch = openSketch(db, args.at(2));
    if (!sketch.exists) throw new ReplyError("ERR The specified key does not exist");
    if (args.take("ENCODING")) return new Status(sketch.isDense ? "dense" : "sparse");
    if (args.take("TODENSE")) return sketch.makeDense() ? 1 : 0;
    if (args.take("GETREG")) {
      sketch.makeDense();
      return sketch.registers();
    }
    if (!args.take("DECODE")) throw new ReplyError(`ERR Unknown PFDEBUG subcommand '${args.text()}'`);
    if (sketch.isDense) throw new ReplyError("ERR HLL encoding is not sparse");
    return sketch.describeRuns();
  },
});

const pfselftest = defineCommand({
  name: "PFSELFTEST",
  summary: "Checks the sketches' encodings, merging and accuracy, without touching any key.",
  syntax: "",
  arity: 1,
  keys: noKeys,
  run(db) {
    const fault = findFault(db.store.heap, db.random);
    if (fault) throw new ReplyError(`TESTFAILED ${fault}`);
    return OK;
  },
});

export const hyperLogLogCommands: readonly Command[] = [pfadd, pfcount, pfmerge, pfdebug, pfselftest];
