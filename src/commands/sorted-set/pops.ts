/** Commands that take members from either end, at once or as soon as there are any. */
import type { Arguments } from "../../protocol/arguments.ts";
import { syntaxError } from "../../protocol/errors.ts";
import { Double, NULL_ARRAY, type Reply } from "../../protocol/reply.ts";
import type { Keyspace } from "../../types/keyspace.ts";
import { sliceSpan } from "../../types/sorted-set/ranges.ts";
import { openSortedSet, type SortedSet } from "../../types/sorted-set/sorted-set.ts";
import { Blocked } from "../blocking.ts";
import { type Command, defineCommand } from "../command.ts";
import { countedKeys, firstKey, keyRange } from "../key-spec.ts";
import { readTimeout } from "../timeout.ts";
import { readAtLeast, readSourceKeys } from "./arguments.ts";

type End = "MIN" | "MAX";

const END_NAMES = { MIN: "lowest", MAX: "highest" };

/** The members go only once all are in the reply, so one that passes the reply limit removes none. */
function* pop(set: SortedSet, end: End, count: number, shape: "flat" | "pairs"): Iterable<Reply> {
  const span = sliceSpan(set.all, 0, count, end === "MAX");
  for (const walk = set.walk(span, end === "MAX"); walk.next(); ) {
    const pair = [walk.member, new Double(walk.score)];
    if (shape === "pairs") yield pair;
    else yield* pair;
  }
  set.removeSpan(span);
}

/** Serves the first of the keys that has members. Those after it are not looked at. */
function serveFirst(
  db: Keyspace,
  keys: readonly Uint8Array[],
  serve: (key: Uint8Array, set: SortedSet) => Reply,
): Reply | undefined {
  for (const key of keys) {
    const set = openSortedSet(db, key);
    if (set.size > 0) return serve(key, set);
  }
  return undefined;
}

/** As in Redis, a key that is given another type meanwhile does not end the wait. */
function waitForMembers(keys: readonly Uint8Array[], timeoutMilliseconds: number): Blocked {
  const kept = keys.map((key) => key.slice());
  return new Blocked({
    keys: kept,
    timeoutMilliseconds,
    isReady: (db) => kept.some((key) => db.slot(key).type === "zset"),
  });
}

function definePop(end: End): Command {
  return defineCommand({
    name: `ZPOP${end}`,
    summary: `Removes and returns the members with the ${END_NAMES[end]} scores.`,
    syntax: "key [count]",
    arity: -2,
    keys: firstKey,
    writes: true,
    run(db, args) {
      if (args.length > 3) throw syntaxError();
      const key = args.bytes();
      const count = args.done ? 1 : readAtLeast(args, 0, "ERR value is out of range, must be positive");
      return pop(openSortedSet(db, key), end, count, "flat");
    },
  });
}

function defineBlockingPop(end: End): Command {
  return defineCommand({
    name: `BZPOP${end}`,
    summary: `Pops the member with the ${END_NAMES[end]} score from the first key that has one, waiting if none has.`,
    syntax: "key [key ...] timeout",
    arity: -3,
    keys: keyRange(1, -2),
    writes: true,
    blocks: true,
    run(db, args) {
      const keys = readSourceKeys(args, args.remaining - 1);
      const timeout = readTimeout(args, db.now);
      const reply = serveFirst(db, keys, function* (key, set) {
        yield key;
        yield* pop(set, end, 1, "flat");
      });
      return reply ?? waitForMembers(keys, timeout);
    },
  });
}

function readMultiPop(args: Arguments) {
  const keyCount = readAtLeast(args, 1, "ERR numkeys should be greater than 0");
  if (keyCount >= args.remaining) throw syntaxError();
  const keys = readSourceKeys(args, keyCount);
  const end = args.word();
  if (end !== "MIN" && end !== "MAX") throw syntaxError();
  const count = args.take("COUNT") ? readAtLeast(args, 1, "ERR count should be greater than 0") : 1;
  args.end();
  return { keys, serve: (key: Uint8Array, set: SortedSet): Reply => [key, pop(set, end, count, "pairs")] };
}

const zmpop = defineCommand({
  name: "ZMPOP",
  summary: "Pops members from one end of the first key that has any.",
  syntax: "numkeys key [key ...] MIN|MAX [COUNT count]",
  arity: -4,
  keys: countedKeys(1),
  writes: true,
  run(db, args) {
    const { keys, serve } = readMultiPop(args);
    return serveFirst(db, keys, serve) ?? NULL_ARRAY;
  },
});

const bzmpop = defineCommand({
  name: "BZMPOP",
  summary: "Pops members from one end of the first key that has any, waiting if none has.",
  syntax: "timeout numkeys key [key ...] MIN|MAX [COUNT count]",
  arity: -5,
  keys: countedKeys(2),
  writes: true,
  blocks: true,
  run(db, args) {
    // Redis checks the timeout last.
    args.position = 2;
    const { keys, serve } = readMultiPop(args);
    args.position = 1;
    const timeout = readTimeout(args, db.now);
    return serveFirst(db, keys, serve) ?? waitForMembers(keys, timeout);
  },
});

export const popCommands: readonly Command[] = [
  definePop("MIN"),
  definePop("MAX"),
  defineBlockingPop("MIN"),
  defineBlockingPop("MAX"),
  zmpop,
  bzmpop,
];
