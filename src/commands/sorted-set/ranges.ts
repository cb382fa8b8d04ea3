/** Commands that read, copy, count or remove a range. */
import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError, syntaxError } from "../../protocol/errors.ts";
import type { Keyspace } from "../../types/keyspace.ts";
import { SortedSetBuilder } from "../../types/sorted-set/builder.ts";
import { EMPTY_SPAN, sliceSpan, spanLength } from "../../types/sorted-set/ranges.ts";
import { openSortedSet, type SortedSet } from "../../types/sorted-set/sorted-set.ts";
import type { Walk } from "../../types/sorted-set/walks.ts";
import { type Command, defineCommand } from "../command.ts";
import { firstKey, keyRange } from "../key-spec.ts";
import { byMember, byRank, byScore, type RangeReader, readScoreRange } from "./bounds.ts";
import { entriesReply } from "./replies.ts";

const NO_LIMIT = -1;

/** What a command's name settles. The rest is left to its options. */
interface Form {
  readonly by?: RangeReader;
  readonly reverse?: boolean;
  readonly stores?: boolean;
}

function readOptions(args: Arguments, form: Form) {
  let { by, reverse } = form;
  let withScores = false;
  let offset = 0;
  let count = NO_LIMIT;
  while (!args.done) {
    if (!form.stores && args.take("WITHSCORES")) withScores = true;
    else if (args.remaining >= 3 && args.take("LIMIT")) {
      offset = args.number();
      count = args.number();
    } else if (reverse === undefined && args.take("REV")) reverse = true;
    else if (!by && args.take("BYSCORE")) by = byScore;
    else if (!by && args.take("BYLEX")) by = byMember;
    else throw syntaxError();
  }
  by ??= byRank;
  if (by === byRank && count !== NO_LIMIT) {
    throw new ReplyError(
      "ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX",
    );
  }
  if (by === byMember && withScores) {
    throw new ReplyError("ERR syntax error, WITHSCORES not supported in combination with BYLEX");
  }
  return { by, reverse: reverse ?? false, withScores, offset: by === byRank ? 0 : offset, count };
}

interface Selection {
  readonly walk: Walk;
  readonly withScores: boolean;
  /** The size of a range of ranks, and 0 for any other, whose size Redis does not know beforehand. */
  readonly expectedSize: number;
}

/** Reads a key, a range and options. As in Redis, the options are checked first and the key last. */
function select(db: Keyspace, args: Arguments, form: Form): Selection {
  const key = args.bytes();
  const rangePosition = args.position;
  args.position += 2;
  const { by, reverse, withScores, offset, count } = readOptions(args, form);
  args.position = rangePosition;
  const countMax = count < 0 ? Infinity : count;
  const scores = by === byScore && offset === 0 ? readScoreRange(args, reverse) : undefined;
  const findSpan = scores ? (set: SortedSet) => set.spanOfScores(scores) : by(args, reverse);
  const set = openSortedSet(db, key);
  // With nothing to skip, there is no need for ranks.
  if (scores && !set.hasExpiries) {
    return { walk: set.walkScores(scores, reverse, countMax), withScores, expectedSize: 0 };
  }
  const span = offset < 0 ? EMPTY_SPAN : sliceSpan(findSpan(set), offset, countMax, reverse);
  return { walk: set.walk(span, reverse), withScores, expectedSize: by === byRank ? spanLength(span) : 0 };
}

function defineRange(name: string, form: Form, summary: string, syntax: string): Command {
  return defineCommand({
    name,
    summary,
    syntax,
    arity: -4,
    keys: firstKey,
    run(db, args) {
      const { walk, withScores } = select(db, args, form);
      return entriesReply(walk, withScores);
    },
  });
}

const zrangestore = defineCommand({
  name: "ZRANGESTORE",
  summary: "Replaces a key by a range of a sorted set, and returns its size.",
  syntax: "destination source start stop [BYSCORE|BYLEX] [REV] [LIMIT offset count]",
  arity: -5,
  keys: keyRange(1, 2),
  writes: true,
  grows: true,
  run(db, args) {
    const builder = new SortedSetBuilder(db, args.bytes());
    const { walk, expectedSize } = select(db, args, { stores: true });
    builder.addRange(walk, expectedSize);
    return builder.finish();
  },
});

/** A command that counts a range, and may remove it. */
function defineTally(name: string, by: RangeReader, action: "count" | "remove", summary: string): Command {
  return defineCommand({
    name,
    summary,
    syntax: by === byRank ? "key start stop" : "key min max",
    arity: 4,
    keys: firstKey,
    writes: action === "remove",
    run(db, args) {
      const key = args.bytes();
      const findSpan = by(args, false);
      const set = openSortedSet(db, key);
      return action === "remove" ? set.removeSpan(findSpan(set)) : spanLength(findSpan(set));
    },
  });
}

export const rangeCommands: readonly Command[] = [
  defineRange(
    "ZRANGE",
    {},
    "Returns the members in a range of ranks, scores or names.",
    "key start stop [BYSCORE|BYLEX] [REV] [LIMIT offset count] [WITHSCORES]",
  ),
  defineRange(
    "ZREVRANGE",
    { by: byRank, reverse: true },
    "Returns the members in a range of ranks, counted from the highest score.",
    "key start stop [WITHSCORES]",
  ),
  defineRange(
    "ZRANGEBYSCORE",
    { by: byScore, reverse: false },
    "Returns the members in a range of scores, lowest first.",
    "key min max [WITHSCORES] [LIMIT offset count]",
  ),
  defineRange(
    "ZREVRANGEBYSCORE",
    { by: byScore, reverse: true },
    "Returns the members in a range of scores, highest first.",
    "key max min [WITHSCORES] [LIMIT offset count]",
  ),
  defineRange(
    "ZRANGEBYLEX",
    { by: byMember, reverse: false },
    "Returns the members in a range of names, from a set whose scores are all equal.",
    "key min max [LIMIT offset count]",
  ),
  defineRange(
    "ZREVRANGEBYLEX",
    { by: byMember, reverse: true },
    "Returns the members in a range of names, last first, from a set whose scores are all equal.",
    "key max min [LIMIT offset count]",
  ),
  zrangestore,
  defineTally("ZCOUNT", byScore, "count", "Counts the members in a range of scores."),
  defineTally("ZLEXCOUNT", byMember, "count", "Counts the members in a range of names."),
  defineTally("ZREMRANGEBYRANK", byRank, "remove", "Removes and counts the members in a range of ranks."),
  defineTally("ZREMRANGEBYSCORE", byScore, "remove", "Removes and counts the members in a range of scores."),
  defineTally("ZREMRANGEBYLEX", byMember, "remove", "Removes and counts the members in a range of names."),
];
