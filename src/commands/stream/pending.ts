import { add, INT32_MAX, INT64_MAX, type Integer } from "../../numbers/integer.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { quoted, ReplyError, syntaxError } from "../../protocol/errors.ts";
import { NULL_ARRAY, type Reply } from "../../protocol/reply.ts";
import { Consumers } from "../../types/stream/consumers.ts";
import type { Group } from "../../types/stream/group.ts";
import { NOBODY, PendingList } from "../../types/stream/pending.ts";
import { defineCommand } from "../command.ts";
import { firstKey } from "../key-spec.ts";
import { type IdBlock, readIdBlock, readIds, skipIdBlock, toRangeEdge } from "./ids.ts";
import { findGroup, requireGroup } from "./lookup.ts";
import { limited } from "./replies.ts";
import { badSyntax } from "./trim-options.ts";

export const xack = defineCommand({
  name: "XACK",
  summary: "Takes entries off a group's pending list and returns how many were on it.",
  syntax: "key group id [id ...]",
  arity: -4,
  keys: firstKey,
  writes: true,
  run(db, args) {
    const group = findGroup(db, args.bytes(), args.bytes());
    if (!group) return 0;
    const list = new PendingList(group);
    return readIds(args).filter((id) => list.remove(id)).length;
  },
});

/** What each of XNACK's modes makes of a delivery count. */
const RECOUNTS = new Map<string, (deliveries: Integer) => Integer>([
  ["SILENT", (deliveries) => (deliveries > 0 ? add(deliveries, -1) : 0)],
  ["FAIL", (deliveries) => deliveries],
  ["FATAL", () => INT64_MAX],
]);

function readReleaseOptions(args: Arguments) {
  let block: IdBlock | undefined;
  let retryCount: Integer | undefined;
  let forced = false;
  while (!args.done) {
    if (args.take("FORCE")) forced = true;
    else if (args.remaining > 1 && args.take("IDS")) {
      block = skipIdBlock(
        args,
        "ERR numids must be a positive integer",
        "ERR number of IDs doesn't match numids",
        INT32_MAX,
      );
    } else if (args.remaining > 1 && args.take("RETRYCOUNT")) {
      retryCount = args.integer();
      if (retryCount < 0) throw new ReplyError("ERR Invalid RETRYCOUNT value, must be >= 0");
    } else throw new ReplyError(`ERR Unrecognized XNACK option ${quoted(args.bytes())}`);
  }
  if (!block) throw badSyntax("expected IDS keyword");
  return { ids: readIdBlock(args, block), retryCount, forced };
}

export const xnack = defineCommand({
  name: "XNACK",
  summary: "Releases pending entries, so that any consumer can claim them at once.",
  syntax: "key group SILENT|FAIL|FATAL IDS count id [id ...] [RETRYCOUNT count] [FORCE]",
  arity: -7,
  keys: firstKey,
  writes: true,
  run(db, args) {
    const group = requireGroup(db, args.bytes(), args.bytes());
    const recount = RECOUNTS.get(args.word());
    if (!recount) throw new ReplyError("ERR mode must be SILENT, FAIL, or FATAL");
    const { ids, retryCount, forced } = readReleaseOptions(args);
    const list = new PendingList(group);
    let released = 0;
    for (const id of ids) {
      const old = list.get(id);
      if (!old && !(forced && group.stream.entries.has(id))) continue;
      const deliveries = retryCount ?? recount(old?.deliveries ?? 0);
      list.set(id, old, { owner: NOBODY, deliveredAt: 0, deliveries });
      released++;
    }
    group.save();
    return released;
  },
});

function summary(group: Group): Reply {
  const list = new PendingList(group);
  const { size } = list.ids;
  if (size === 0) return [0, null, null, NULL_ARRAY];
  const owners = limited(new Consumers(group).all(), Infinity, ({ name, number }) => {
    const owned = list.ownedBy(number).size;
    return owned > 0 ? [name, String(owned)] : undefined;
  });
  return [size, String(list.ids.first()), String(list.ids.last()), owners];
}

export const xpending = defineCommand({
  name: "XPENDING",
  summary: "Sums up a group's pending list, or lists a range of it.",
  syntax: "key group [[IDLE min-idle-time] start end count [consumer]]",
  arity: -3,
  keys: firstKey,
  run(db, args) {
    const [key, groupName] = args.list(2);
    if (args.done) return summary(requireGroup(db, key, groupName));
    if (args.remaining < 3 || args.remaining > 6) throw syntaxError();
    const leastIdle = args.take("IDLE") ? args.number() : 0;
    const [start, end] = args.list(2);
    const count = args.number();
    const from = toRangeEdge(start, "start");
    const to = toRangeEdge(end, "end");
    const group = requireGroup(db, key, groupName);
    const consumers = new Consumers(group);
    const only = args.done ? undefined : consumers.find(args.at(args.position));
    if (!args.done && !only) return [];
    const range = new PendingList(group).range(from, to, only?.number);
    return limited(range, count, ({ id, owner, deliveredAt, deliveries }) => {
      if (owner === NOBODY) return [id.toString(), "", -1, deliveries];
      const idle = Math.max(0, db.now - deliveredAt);
      return idle < leastIdle ? undefined : [id.toString(), consumers.nameOf(owner), idle, deliveries];
    });
  },
});
