import type { Integer } from "../../numbers/integer.ts";
import { ReplyError, syntaxError } from "../../protocol/errors.ts";
import { NULL_ARRAY, OK } from "../../protocol/reply.ts";
import { ZERO_ID } from "../../types/stream/id.ts";
import { requeueAbove } from "../../types/stream/references.ts";
import { Stream } from "../../types/stream/stream.ts";
import { type Command, defineCommand } from "../command.ts";
import { firstKey } from "../key-spec.ts";
import { readId, toRangeEdge } from "./ids.ts";
import { findStream, requireStream } from "./lookup.ts";
import { rangeReply } from "./replies.ts";

export const xlen = defineCommand({
  name: "XLEN",
  summary: "Counts the entries of a stream.",
  syntax: "key",
  arity: 2,
  keys: firstKey,
  run: (db, args) => Stream.lengthIn(db.slot(args.bytes())),
});

function readRange(reverse: boolean): Command["run"] {
  return (db, args) => {
    const [key, first, second] = args.list(3);
    const from = toRangeEdge(reverse ? second : first, "start");
    const to = toRangeEdge(reverse ? first : second, "end");
    let count = Infinity;
    while (args.take("COUNT")) count = args.number();
    args.end();
    const stream = findStream(db, key);
    if (!stream) return [];
    return count > 0 ? rangeReply(stream, from, to, count, reverse) : NULL_ARRAY;
  };
}

export const xrange = defineCommand({
  name: "XRANGE",
  summary: "Returns the entries between two IDs, oldest first.",
  syntax: "key start end [COUNT count]",
  arity: -4,
  keys: firstKey,
  run: readRange(false),
});

export const xrevrange = defineCommand({
  name: "XREVRANGE",
  summary: "Returns the entries between two IDs, newest first.",
  syntax: "key end start [COUNT count]",
  arity: -4,
  keys: firstKey,
  run: readRange(true),
});

const tooSmall = (what: string, bound: string) =>
  new ReplyError(`ERR The ${what} specified in XSETID is smaller than ${bound}`);

export const xsetid = defineCommand({
  name: "XSETID",
  summary: "Sets a stream's last ID, and the counters from which lag is worked out.",
  syntax: "key last-id [ENTRIESADDED count] [MAXDELETEDID id]",
  arity: -3,
  keys: firstKey,
  writes: true,
  grows: true,
  run(db, args) {
    const key = args.bytes();
    const id = readId(args);
    let entriesAdded: Integer | undefined;
    let maxDeletedId = ZERO_ID;
    while (!args.done) {
      if (args.take("ENTRIESADDED")) {
        entriesAdded = args.integer();
        if (entriesAdded < 0) throw new ReplyError("ERR entries_added must be positive");
      } else if (args.take("MAXDELETEDID")) {
        maxDeletedId = readId(args);
        if (id.isBefore(maxDeletedId)) throw tooSmall("ID", "the provided max_deleted_entry_id");
      } else throw syntaxError();
    }
    const stream = requireStream(db, key);
    const { header } = stream;
    if (id.isBefore(header.maxDeletedId)) throw tooSmall("ID", "current max_deleted_entry_id");
    if (stream.hasEntryAfter(id)) throw tooSmall("ID", "the target stream top item");
    entriesAdded ??= header.entriesAdded;
    if (entriesAdded < header.length) throw tooSmall("entries_added", "the target stream length");
    if (id.isBefore(header.lastId)) {
      stream.nodes.forgetAbove(id);
      requeueAbove(stream, id);
    }
    header.lastId = id;
    header.entriesAdded = entriesAdded;
    if (!maxDeletedId.equals(ZERO_ID)) header.maxDeletedId = maxDeletedId;
    stream.saveIfChanged();
    return OK;
  },
});
