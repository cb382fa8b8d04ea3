import { equal } from "../../bytes/bytes.ts";
import { type Reply, Shaped } from "../../protocol/reply.ts";
import { checkMemberSize } from "../../types/member-size.ts";
import { openSet } from "../../types/set/set.ts";
import { type Command, defineCommand } from "../command.ts";
import { firstKey, keyRange } from "../key-spec.ts";
import { readScanCursor, readScanOptions } from "../scan-options.ts";

const sadd = defineCommand({
  name: "SADD",
  summary: "Adds members to a set, and returns how many were new.",
  syntax: "key member [member ...]",
  arity: -3,
  keys: firstKey,
  writes: true,
  grows: true,
  run(db, args) {
    const set = openSet(db, args.bytes());
    for (let at = args.position; at < args.length; at++) checkMemberSize(args.sizeAt(at));
    let added = 0;
    while (!args.done) if (set.add(args.bytes())) added++;
    if (added > 0) set.save();
    return added;
  },
});

const srem = defineCommand({
  name: "SREM",
  summary: "Removes members from a set, and returns how many were there.",
  syntax: "key member [member ...]",
  arity: -3,
  keys: firstKey,
  writes: true,
  run(db, args) {
    const set = openSet(db, args.bytes());
    let removed = 0;
    while (!args.done) if (set.delete(args.bytes())) removed++;
    if (removed > 0) set.save();
    return removed;
  },
});

const smove = defineCommand({
  name: "SMOVE",
  summary: "Moves a member from one set to another, and returns whether it was there.",
  syntax: "source destination member",
  arity: 4,
  keys: keyRange(1, 2),
  writes: true,
  run(db, args) {
    const [from, to, member] = args.list();
    const source = openSet(db, from);
    if (source.size === 0) return 0;
    if (equal(from, to)) return Number(source.has(member));
    const destination = openSet(db, to);
    if (!source.delete(member)) return 0;
    source.save();
    if (destination.add(member)) destination.save();
    return 1;
  },
});

const scard = defineCommand({
  name: "SCARD",
  summary: "Returns the number of members in a set.",
  syntax: "key",
  arity: 2,
  keys: firstKey,
  run: (db, args) => openSet(db, args.bytes()).size,
});

const sismember = defineCommand({
  name: "SISMEMBER",
  summary: "Returns whether a set has a member.",
  syntax: "key member",
  arity: 3,
  keys: firstKey,
  run: (db, args) => Number(openSet(db, args.bytes()).has(args.bytes())),
});

const smismember = defineCommand({
  name: "SMISMEMBER",
  summary: "Returns whether a set has each of several members.",
  syntax: "key member [member ...]",
  arity: -3,
  keys: firstKey,
  run(db, args) {
    const set = openSet(db, args.bytes());
    const answers: number[] = [];
    while (!args.done) answers.push(set.has(args.bytes()) ? 1 : 0);
    return answers;
  },
});

const smembers = defineCommand({
  name: "SMEMBERS",
  summary: "Returns all the members of a set.",
  syntax: "key",
  arity: 2,
  keys: firstKey,
  run: (db, args) => new Shaped("set", openSet(db, args.bytes()).members()),
});

const sscan = defineCommand({
  name: "SSCAN",
  summary: "Returns some members of a set, and a cursor for the rest, which is 0 at the end.",
  syntax: "key cursor [MATCH pattern] [COUNT count]",
  arity: -3,
  keys: firstKey,
  run(db, args) {
    const key = args.bytes();
    const handle = readScanCursor(args);
    const set = openSet(db, key);
    if (set.size === 0) return ["0", []];
    const { match, count } = readScanOptions(args, "members");
    const found: Reply[] = [];
    const next = set.scan(handle, count, (member) => {
      if (!match || match.matches(member)) found.push(member);
    });
    return [String(next), found];
  },
});

export const memberCommands: readonly Command[] = [
  sadd,
  srem,
  smove,
  scard,
  sismember,
  smismember,
  smembers,
  sscan,
];
