import { spend } from "../effort.ts";
import { OVERLAP_GROUPS_MAX } from "../limits.ts";
import { parseInteger } from "../numbers/integer.ts";
import type { Arguments } from "../protocol/arguments.ts";
import { ReplyError } from "../protocol/errors.ts";
import { OK, Status } from "../protocol/reply.ts";
import { mergeKeys, sourcesOf } from "../types/hyperloglog/merge-keys.ts";
import { estimateOverlap } from "../types/hyperloglog/overlap.ts";
import { findFault } from "../types/hyperloglog/self-test.ts";
import { openSketch } from "../types/hyperloglog/sketch.ts";
import { type Command, defineCommand } from "./command.ts";
import { allKeys, firstKey, keyRange, noKeys, positionsFrom } from "./key-spec.ts";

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
  run: (db, args) =>
    args.remaining === 1 ? openSketch(db, args.bytes()).count(db.store) : mergeKeys(db, args).count(),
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
    args.position = 1;
    const sources = union.hasDense ? sourcesOf(db, args) : undefined;
    openSketch(db, args.at(1)).assign(db.store, union, sources);
    db.slot(args.at(1)).touch();
    return OK;
  },
});

/** Where each group's keys start and end, or nothing if the counts do not fit the arguments. */
function groupsIn(args: Arguments): { start: number; end: number }[] {
  const groups = [];
  for (let at = 1; at < args.length; ) {
    const end = at + 1 + Number(parseInteger(args.at(at)));
    if (!(end > at + 1 && end <= args.length)) return [];
    groups.push({ start: at + 1, end });
    at = end;
  }
  return groups;
}

const pfoverlap = defineCommand({
  name: "PFOVERLAP",
  summary:
    "Estimates how many elements are in every one of some groups of sketches, with a 95% margin of error.",
  syntax: "numkeys key [key ...] numkeys key [key ...] [numkeys key [key ...] ...]",
  arity: -5,
  keys: {
    ...noKeys,
    movable: (args) => groupsIn(args).flatMap(({ start, end }) => positionsFrom(start, end - start)),
  },
  run(db, args) {
    const groups = groupsIn(args);
    if (groups.length < 2) {
      throw new ReplyError(
        "ERR PFOVERLAP takes two or more groups, each a number of keys and then those keys",
      );
    }
    if (groups.length > OVERLAP_GROUPS_MAX) {
      throw new ReplyError(`ERR too many groups of sketches. The limit is ${OVERLAP_GROUPS_MAX}`);
    }
    const registers = groups.map(({ start, end }) => {
      args.position = start;
      return mergeKeys(db, args, end).registers().slice();
    });
    const { count, margin } = estimateOverlap(db.store.heap, registers);
    return [count, margin];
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

const SELF_TEST_STEPS = 100_000_000;

const pfselftest = defineCommand({
  name: "PFSELFTEST",
  summary: "Checks the sketches' encodings, merging and accuracy, without touching any key.",
  syntax: "",
  arity: 1,
  keys: noKeys,
  run(db) {
    spend(SELF_TEST_STEPS);
    const fault = findFault(db.store.heap, db.random);
    if (fault) throw new ReplyError(`TESTFAILED ${fault}`);
    return OK;
  },
});

export const hyperLogLogCommands: readonly Command[] = [
  pfadd,
  pfcount,
  pfmerge,
  pfoverlap,
  pfdebug,
  pfselftest,
];
