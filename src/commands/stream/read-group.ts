import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError } from "../../protocol/errors.ts";
import { NULL_ARRAY, type Reply, Shaped } from "../../protocol/reply.ts";
import { checkReplySize } from "../../protocol/resp-writer.ts";
import type { Keyspace } from "../../types/keyspace.ts";
import { Consumers } from "../../types/stream/consumers.ts";
import { DeadLetters } from "../../types/stream/dead-letters.ts";
import type { Group } from "../../types/stream/group.ts";
import { MAX_ID, type StreamId } from "../../types/stream/id.ts";
import { type Change, PendingList } from "../../types/stream/pending.ts";
import { advance } from "../../types/stream/progress.ts";
import { incremented } from "../../types/stream/stream.ts";
import type { Blocked } from "../blocking.ts";
import { defineCommand, type Server } from "../command.ts";
import { type Burial, hasWork, moveDeadLetters, redeliveries, waitForWork } from "./group-work.ts";
import { readId } from "./ids.ts";
import { requireGroup } from "./lookup.ts";
import { type ReadOptions, readReadOptions, streamsKeys } from "./read-options.ts";
import { entryReply } from "./replies.ts";

/** Stands for ">". Redis takes the greatest ID to mean the same. */
const NEW_ENTRIES = MAX_ID;

/** Reads of up to this many entries are not measured beforehand. */
const UNCHECKED_COUNT_MAX = 1000;
/** What the least ID and RESP's marks add to an entry's stored body. */
const ENTRY_FRAMING_BYTES_MIN = 27;

/** Deliveries that are recorded together. */
const BATCH_ENTRIES = 64;

function readStart(args: Arguments): StreamId {
  for (const sign of ["$", "+"]) {
    if (!args.take(sign)) continue;
    throw new ReplyError(
      `ERR The ${sign} ID is meaningless in the context of XREADGROUP: you want to read the history of this ` +
        "consumer by specifying a proper ID, or use the > ID to get new messages. " +
        `The ${sign} ID would just return an empty result set.`,
    );
  }
  return args.take(">") ? NEW_ENTRIES : readId(args);
}

/** Reads one of the IDs that end the command. */
export function readsNewEntries(args: Arguments): boolean {
  return readStart(args).equals(NEW_ENTRIES);
}

/** Refuses a read of a long backlog that cannot fit a reply, without first delivering megabytes and undoing that. */
function checkBacklogSize({ stream, lastId, policy }: Group, { after, options }: Read): void {
  const { count, claimAfter } = options;
  if (!after.equals(NEW_ENTRIES) || count <= UNCHECKED_COUNT_MAX) return;
  // Entries that go out again may use the count up.
  if ((policy || claimAfter !== undefined) && count !== Infinity) return;
  const cursor = stream.entries.scan(lastId.next());
  for (let left = count, bytes = 0; left > 0 && cursor.next(); left--) {
    bytes += cursor.storedValue().length + ENTRY_FRAMING_BYTES_MIN;
    checkReplySize(bytes);
  }
}

function takeUpTo<Item>(items: Iterator<Item>, count: number): Item[] {
  const taken: Item[] = [];
  while (taken.length < count) {
    const { done, value } = items.next();
    if (done) break;
    taken.push(value);
  }
  return taken;
}

/** The consumer's own pending entries, each of which counts as delivered again. */
function* history(group: Group, name: Uint8Array, after: StreamId, count: number): Generator<Reply> {
  const { entries, now } = group.stream;
  const consumers = new Consumers(group);
  const consumer = consumers.findOrCreate(name);
  const list = new PendingList(group);
  const owned = list.range(after.next(), MAX_ID, consumer.number);
  for (let left = count; left > 0; left -= BATCH_ENTRIES) {
    const batch = takeUpTo(owned, Math.min(left, BATCH_ENTRIES));
    const changes: Change[] = [];
    for (const old of batch) {
      const { id, owner, deliveries } = old;
      const body = entries.get(id);
      if (body)
        changes.push({ id, old, delivery: { owner, deliveredAt: now, deliveries: incremented(deliveries) } });
      yield body ? entryReply(id, body) : [id.toString(), NULL_ARRAY];
    }
    list.setAll(changes);
    if (batch.length < BATCH_ENTRIES) break;
  }
  consumers.noteVisit(consumer, false);
  group.save();
}

/** Entries that CLAIM or the policy takes over, and then new ones. */
function* work(group: Group, name: Uint8Array, options: ReadOptions): Generator<Reply> {
  const { entries, header, now } = group.stream;
  const { claimAfter } = options;
  const consumers = new Consumers(group);
  const consumer = consumers.findOrCreate(name);
  const owner = consumer.number;
  const list = new PendingList(group);
  const serialBefore = group.lastSerial;
  let left = options.count;
  for (const { pending, body } of redeliveries(group, list, claimAfter)) {
    const { id, deliveredAt, deliveries } = pending;
    const reply = entryReply(id, body.read());
    list.set(id, pending, { owner, deliveredAt: now, deliveries: incremented(deliveries) });
    yield claimAfter === undefined ? reply : [...reply, now - deliveredAt, deliveries];
    if (--left === 0) break;
  }
  if (group.lastId.isBefore(header.lastId)) {
    const { firstId } = group.stream;
    const delivery = { owner, deliveredAt: now, deliveries: 1 };
    const changes: Change[] = [];
    for (const cursor = entries.scan(group.lastId.next()); left > 0 && cursor.next(); left--) {
      const id = entries.idAt(cursor);
      const reply = entryReply(id, cursor.value());
      advance(group, header, firstId, id);
      if (options.acknowledges) changes.push({ id, old: list.get(id), delivery });
      if (changes.length === BATCH_ENTRIES) list.setAll(changes.splice(0));
      yield claimAfter === undefined ? reply : [...reply, 0, 0];
    }
    list.setAll(changes);
  }
  consumers.noteVisit(consumer, group.lastSerial !== serialBefore);
  group.save();
}

interface Read {
  readonly key: Uint8Array;
  readonly after: StreamId;
  readonly options: ReadOptions;
}

function isServed(group: Group, { after, options }: Read): boolean {
  return !after.equals(NEW_ENTRIES) || hasWork(group, options.claimAfter);
}

function entriesFor(group: Group, consumer: Uint8Array, { after, options }: Read): Generator<Reply> {
  return after.equals(NEW_ENTRIES)
    ? work(group, consumer, options)
    : history(group, consumer, after, options.count);
}

/** A read that gets nothing still makes its consumer known. Having nothing to yield, it ends at the first step. */
function serveNothing(group: Group, consumer: Uint8Array, read: Read): void {
  entriesFor(group, consumer, read).next();
}

/** Not declared in its caller, since each new generator function costs V8 a prototype of its own. */
function* replies(
  reads: readonly Read[],
  groupOf: (read: Read) => Group,
  firstServed: Read,
  consumer: Uint8Array,
): Generator<Reply> {
  for (const read of reads) {
    const group = groupOf(read);
    if (read === firstServed || isServed(group, read)) {
      yield read.key;
      yield entriesFor(group, consumer, read);
    } else {
      serveNothing(group, consumer, read);
    }
  }
}

/** Without a server, it leaves dead letters where they are. */
function readGroup(db: Keyspace, args: Arguments, server?: Server): Reply | Blocked {
  let options = readReadOptions(args, db.now, true);
  const { reader, claimAfter, timeoutMilliseconds } = options;
  if (!reader) throw new ReplyError("ERR Missing GROUP option for XREADGROUP");
  const open = (key: Uint8Array) => requireGroup(db, key, reader.group, " in XREADGROUP with GROUP option");
  let firstGroup: Group | undefined;
  const burials: Burial[] = [];
  const reads = args.list(options.streamCount).map((key): Read => {
    const group = open(key);
    firstGroup ??= group;
    const after = readStart(args);
    // In Redis, a read of history turns CLAIM off for the streams that follow it too.
    if (!after.equals(NEW_ENTRIES)) options = { ...options, claimAfter: undefined };
    else if (group.policy) {
      const { areDue, destination } = new DeadLetters(group, options.claimAfter);
      if (areDue) burials.push({ key, claimAfter: options.claimAfter, destination });
    }
    return { key, after, options };
  });
  if (server && burials.length > 0) {
    moveDeadLetters(db, server, reader.group, burials);
    firstGroup = open(reads[0].key);
  }
  // A key may be listed twice, and then the earlier read has changed its group.
  const groupOf = (read: Read) => (read === reads[0] ? (firstGroup as Group) : open(read.key));
  const firstServed = reads.find((read) => isServed(groupOf(read), read));

  if (firstServed) {
    checkBacklogSize(groupOf(firstServed), firstServed);
    return new Shaped("entries", replies(reads, groupOf, firstServed, reader.consumer));
  }
  for (const read of reads) serveNothing(groupOf(read), reader.consumer, read);
  if (timeoutMilliseconds === undefined) return NULL_ARRAY;
  const keys = reads.map(({ key }) => key.slice());
  return waitForWork(keys, reader.group.slice(), claimAfter, timeoutMilliseconds);
}

export const xreadgroup = defineCommand({
  name: "XREADGROUP",
  summary: "Gives a consumer its share of a group's new or idle entries, or its own pending ones again.",
  syntax:
    "GROUP group consumer [COUNT count] [BLOCK milliseconds] [CLAIM min-idle-time] [NOACK] " +
    "STREAMS key [key ...] id [id ...]",
  arity: -7,
  keys: streamsKeys,
  writes: true,
  blocks: true,
  run: readGroup,
});

/** Internal: the rest of an XREADGROUP, once its plan has moved the dead letters to other shards. */
export const readGroupOnly = defineCommand({
  ...xreadgroup,
  name: "READ-GROUP-ONLY",
  run: (db, args) => readGroup(db, args),
});
