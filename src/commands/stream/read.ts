import { fromText } from "../../bytes/bytes.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError } from "../../protocol/errors.ts";
import { NULL_ARRAY, type Reply, Shaped } from "../../protocol/reply.ts";
import type { Keyspace } from "../../types/keyspace.ts";
import { MAX_ID, type StreamId, ZERO_ID } from "../../types/stream/id.ts";
import { Stream } from "../../types/stream/stream.ts";
import { Blocked } from "../blocking.ts";
import { defineCommand } from "../command.ts";
import { readId } from "./ids.ts";
import { findStream } from "./lookup.ts";
import { readReadOptions, streamsKeys } from "./read-options.ts";
import { rangeReply } from "./replies.ts";

interface Read {
  readonly key: Uint8Array;
  readonly after: StreamId;
}

function readStart(args: Arguments, stream: Stream | undefined): StreamId {
  if (args.take("$")) return stream?.header.lastId ?? ZERO_ID;
  if (args.take("+")) return stream?.entries.last()?.previous() ?? ZERO_ID;
  if (!args.take(">")) return readId(args);
  throw new ReplyError(
    "ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.",
  );
}

/** A "+" stays as it is: Redis wakes its reader with the last entry, however many have come. */
function withEndsPinned(args: Arguments, reads: readonly Read[]): Uint8Array[] {
  const firstId = args.length - reads.length;
  return Array.from({ length: args.length }, (_, at) =>
    at >= firstId && args.is(at, "$") ? fromText(reads[at - firstId].after.toString()) : args.at(at),
  );
}

/** As in Redis, the reader goes on waiting when a key is deleted or takes another type. */
function hasNews(db: Keyspace, { key, after }: Read): boolean {
  const slot = db.slot(key);
  return slot.type === "stream" && (Stream.open(db, slot) as Stream).hasEntryAfter(after);
}

export const xread = defineCommand({
  name: "XREAD",
  summary: "Returns the entries after an ID in each of several streams, and can wait for some.",
  syntax: "[COUNT count] [BLOCK milliseconds] STREAMS key [key ...] id [id ...]",
  arity: -4,
  keys: streamsKeys,
  blocks: true,
  run(db, args) {
    const { count, timeoutMilliseconds, streamCount } = readReadOptions(args, db.now, false);
    const sources = args.list(streamCount).map((key) => {
      const stream = findStream(db, key);
      return { key, stream, after: readStart(args, stream) };
    });
    const replies: Reply[] = [];
    for (const { key, stream, after } of sources)
      if (stream?.hasEntryAfter(after))
        replies.push(key, rangeReply(stream, after.next() as StreamId, MAX_ID, count));
    if (replies.length > 0) return new Shaped("entries", replies);
    if (timeoutMilliseconds === undefined) return NULL_ARRAY;
    return waitForNews(args, sources, timeoutMilliseconds);
  },
});

function waitForNews(args: Arguments, sources: readonly Read[], timeoutMilliseconds: number): Blocked {
  const reads = sources.map(({ key, after }) => ({ key: key.slice(), after }));
  return new Blocked({
    keys: reads.map(({ key }) => key),
    timeoutMilliseconds,
    retry: withEndsPinned(args, reads),
    isReady: (db) => reads.some((read) => hasNews(db, read)),
  });
}
