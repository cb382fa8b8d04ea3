import type { Integer } from "../../numbers/integer.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { quoted, ReplyError, syntaxError } from "../../protocol/errors.ts";
import type { Reply } from "../../protocol/reply.ts";
import { Consumers } from "../../types/stream/consumers.ts";
import type { Group } from "../../types/stream/group.ts";
import { type StreamId, ZERO_ID } from "../../types/stream/id.ts";
import { NOBODY, type Pending, PendingList } from "../../types/stream/pending.ts";
import { incremented } from "../../types/stream/stream.ts";
import { defineCommand } from "../command.ts";
import { firstKey } from "../key-spec.ts";
import { parseId, readId, toRangeEdge } from "./ids.ts";
import { readName, requireGroup } from "./lookup.ts";
import { entryReply, limited } from "./replies.ts";

/** As in Redis: XAUTOCLAIM looks at this many pending entries for each that it may claim. */
const ATTEMPTS_PER_CLAIM = 10;
const DEFAULT_CLAIM_COUNT = 100;
const CLAIM_COUNT_MAX = 2n ** 59n - 1n;

interface Claim {
  readonly consumer: Uint8Array;
  /** In milliseconds. */
  readonly leastIdle: number;
  deliveredAt: number;
  /** The delivery count to set, unless it is negative. */
  retryCount: Integer;
  forced: boolean;
  justId: boolean;
}

function readClaim(args: Arguments, command: string, now: number): Claim {
  const consumer = readName(args);
  const leastIdle = args.number(`ERR Invalid min-idle-time argument for ${command}`);
  return { consumer, leastIdle, deliveredAt: now, retryCount: -1, forced: false, justId: false };
}

function isClaimable({ owner, deliveredAt }: Pending, { leastIdle }: Claim, now: number): boolean {
  return owner === NOBODY || Math.max(0, now - deliveredAt) >= leastIdle;
}

/** Claims what it can of `ids`, and gives `onDeleted` those that are not in the stream. */
function* claimEach(
  group: Group,
  claim: Claim,
  ids: Iterable<StreamId>,
  onDeleted?: (id: StreamId) => void,
): Generator<Reply> {
  const { entries, store, now } = group.stream;
  const { deliveredAt, retryCount, justId } = claim;
  const consumers = new Consumers(group);
  const consumer = consumers.findOrCreate(claim.consumer);
  const list = new PendingList(group);
  let wasActive = false;
  for (const id of ids) {
    const body = store.find(entries.key(id));
    if (!body) {
      onDeleted?.(id);
      continue;
    }
    const old = list.get(id);
    if (old ? !isClaimable(old, claim, now) : !claim.forced) continue;
    const reply = justId ? id.toString() : entryReply(id, body.read());
    const before = old?.deliveries ?? 1;
    const counted = justId ? before : incremented(before);
    list.set(id, old, {
      owner: consumer.number,
      deliveredAt,
      deliveries: retryCount < 0 ? counted : retryCount,
    });
    wasActive = true;
    yield reply;
  }
  consumers.noteVisit(consumer, wasActive);
  group.save();
}

/** Reads as many arguments as are IDs. */
function readLeadingIds(args: Arguments): StreamId[] {
  const ids: StreamId[] = [];
  for (; !args.done; args.position++) {
    const id = parseId(args.at(args.position));
    if (!id) break;
    ids.push(id);
  }
  return ids;
}

export const xclaim = defineCommand({
  name: "XCLAIM",
  summary: "Gives pending entries to a consumer, if they have been idle long enough.",
  syntax:
    "key group consumer min-idle-time id [id ...] [IDLE milliseconds] [TIME unix-milliseconds] " +
    "[RETRYCOUNT count] [FORCE] [JUSTID] [LASTID id]",
  arity: -6,
  keys: firstKey,
  writes: true,
  run(db, args) {
    const group = requireGroup(db, args.bytes(), args.bytes());
    const claim = readClaim(args, "XCLAIM", db.now);
    const ids = readLeadingIds(args);
    const takes = (option: string) => args.remaining > 1 && args.take(option);
    const invalid = (option: string) => `ERR Invalid ${option} option argument for XCLAIM`;
    let lastId = ZERO_ID;
    while (!args.done) {
      if (args.take("FORCE")) claim.forced = true;
      else if (args.take("JUSTID")) claim.justId = true;
      else if (takes("IDLE")) claim.deliveredAt = db.now - args.number(invalid("IDLE"));
      else if (takes("TIME")) claim.deliveredAt = args.number(invalid("TIME"));
      else if (takes("RETRYCOUNT")) claim.retryCount = args.integer(invalid("RETRYCOUNT"));
      else if (takes("LASTID")) lastId = readId(args);
      else throw new ReplyError(`ERR Unrecognized XCLAIM option ${quoted(args.bytes())}`);
    }
    if (claim.deliveredAt < 0 || claim.deliveredAt > db.now) claim.deliveredAt = db.now;
    if (group.lastId.isBefore(lastId)) group.lastId = lastId;
    const list = new PendingList(group);
    return claimEach(group, claim, ids, (id) => list.remove(id));
  },
});

/**
 * How far XAUTOCLAIM will get. Its reply begins with the cursor, so that is found before anything is claimed,
 * which spares holding the entries.
 */
function survey(group: Group, claim: Claim, from: StreamId, count: number) {
  const { entries, now } = group.stream;
  let examined = 0;
  let claimable = 0;
  let deleted = 0;
  for (const pending of new PendingList(group).range(from)) {
    if (claimable + deleted === count || examined === count * ATTEMPTS_PER_CLAIM) {
      return { next: pending.id, examined, deleted };
    }
    examined++;
    if (!entries.has(pending.id)) deleted++;
    else if (isClaimable(pending, claim, now)) claimable++;
  }
  return { next: ZERO_ID, examined, deleted };
}

export const xautoclaim = defineCommand({
  name: "XAUTOCLAIM",
  summary: "Walks a group's pending list from a cursor, and gives the idle entries to a consumer.",
  syntax: "key group consumer min-idle-time start [COUNT count] [JUSTID]",
  arity: -6,
  keys: firstKey,
  writes: true,
  run(db, args) {
    const [key, groupName] = args.list(2);
    const claim = readClaim(args, "XAUTOCLAIM", db.now);
    const from = toRangeEdge(args.bytes(), "start");
    let count: Integer = DEFAULT_CLAIM_COUNT;
    while (!args.done) {
      if (args.take("JUSTID")) claim.justId = true;
      else if (args.take("COUNT")) {
        const error = "ERR COUNT must be > 0";
        count = args.integer(error);
        if (count < 1 || count > CLAIM_COUNT_MAX) throw new ReplyError(error);
      } else throw syntaxError();
    }
    const group = requireGroup(db, key, groupName);
    const { next, examined, deleted } = survey(group, claim, from, Number(count));
    const list = new PendingList(group);
    const removed = limited(list.ids.take(from, examined), deleted, (id) =>
      !group.stream.entries.has(id) && list.remove(id) ? id.toString() : undefined,
    );
    return [next.toString(), claimEach(group, claim, list.ids.take(from, examined)), removed];
  },
});
