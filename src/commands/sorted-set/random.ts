import { Double, type Reply } from "../../protocol/reply.ts";
import { openSortedSet, type SortedSet } from "../../types/sorted-set/sorted-set.ts";
import type { Entry } from "../../types/sorted-set/walks.ts";
import { defineCommand } from "../command.ts";
import { firstKey } from "../key-spec.ts";
import { drawRanks, readSample } from "../sample.ts";
import { entriesReply, membersReply } from "./replies.ts";

function* entriesAt(set: SortedSet, ranks: Iterable<number>, withScores: boolean): Iterable<Reply> {
  // A small set may be drawn from millions of times, and is cheap to remember.
  const known: Entry[] = [];
  for (const rank of ranks) {
    const entry = known[rank] ?? set.entryAt(rank);
    if (set.isSmall) known[rank] = entry;
    const { member, score } = entry;
    yield member;
    if (withScores) yield new Double(score);
  }
}

export const zrandmember = defineCommand({
  name: "ZRANDMEMBER",
  summary: "Returns random members: distinct ones, or with repeats if the count is negative.",
  syntax: "key [count [WITHSCORES]]",
  arity: -2,
  keys: firstKey,
  run(db, args) {
    const key = args.bytes();
    const sample = args.done ? undefined : readSample(args, "WITHSCORES");
    const set = openSortedSet(db, key);
    const { size } = set;
    if (!sample) return size === 0 ? null : set.entryAt(Math.floor(db.random() * size)).member;
    const { count, inPairs: withScores } = sample;
    // Redis gives a whole set from the top down.
    if (count >= size || size === 0) return entriesReply(set.walk(set.all, true), withScores);
    return membersReply(entriesAt(set, drawRanks(sample, size, db.random), withScores), withScores);
  },
});
