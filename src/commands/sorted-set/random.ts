import { INT64_MAX, INT64_MIN } from "../../numbers/integer.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError } from "../../protocol/errors.ts";
import { Double, type Reply } from "../../protocol/reply.ts";
import { checkReplySize } from "../../protocol/resp-writer.ts";
import type { Entry } from "../../types/sorted-set/indexes.ts";
import { distinctRanks, ranksWithRepeats } from "../../types/sorted-set/sampling.ts";
import { openSortedSet, type SortedSet } from "../../types/sorted-set/sorted-set.ts";
import { defineCommand } from "../command.ts";
import { firstKey } from "../key-spec.ts";
import { entriesReply } from "./replies.ts";

/** What an empty member takes in a reply. */
const MEMBER_REPLY_BYTES_MIN = 6;

function readSample(args: Arguments): { count: number; withScores: boolean } {
  const count = args.integer();
  if (count === INT64_MIN) {
    throw new ReplyError(`ERR value is out of range, value must between -${INT64_MAX} and ${INT64_MAX}`);
  }
  const withScores = args.take("WITHSCORES");
  args.end();
  if (withScores && (count > INT64_MAX / 2n || -count > INT64_MAX / 2n)) {
    throw new ReplyError("ERR value is out of range");
  }
  return { count: Number(count), withScores };
}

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
    const sample = args.done ? undefined : readSample(args);
    const set = openSortedSet(db, key);
    const { size } = set;
    if (!sample) return size === 0 ? null : set.entryAt(Math.floor(db.random() * size)).member;
    const { count, withScores } = sample;
    // Redis gives a whole set from the top down.
    if (count >= size || size === 0) return entriesReply(set.walk(set.all, true), withScores);
    checkReplySize(Math.abs(count) * MEMBER_REPLY_BYTES_MIN * (withScores ? 2 : 1));
    const draw = count < 0 ? ranksWithRepeats : distinctRanks;
    return entriesAt(set, draw(size, Math.abs(count), db.random), withScores);
  },
});
