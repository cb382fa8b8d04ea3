import type { Arguments } from "../../protocol/arguments.ts";
import { syntaxError } from "../../protocol/errors.ts";
import type { StreamId } from "../../types/stream/id.ts";
import { PendingList } from "../../types/stream/pending.ts";
import { Needs, type ReferencePolicy, removeReferences } from "../../types/stream/references.ts";
import type { Stream } from "../../types/stream/stream.ts";
import { type Trim, trim } from "../../types/stream/trim.ts";
import { defineCommand } from "../command.ts";
import { firstKey } from "../key-spec.ts";
import { type IdBlock, readIdBlock, readIds, skipIdBlock } from "./ids.ts";
import { findGroup, findStream } from "./lookup.ts";
import { POLICY_SYNTAX, TRIM_SYNTAX, TrimOptions, takePolicy } from "./trim-options.ts";

/** What XDELEX and XACKDEL reply for each ID. */
const NOT_FOUND = -1;
const DELETED = 1;
const STILL_NEEDED = 2;

export const xtrim = defineCommand({
  name: "XTRIM",
  summary: "Removes a stream's oldest entries and returns how many.",
  syntax: `key ${TRIM_SYNTAX} ${POLICY_SYNTAX}`,
  arity: -4,
  keys: firstKey,
  writes: true,
  run(db, args) {
    const key = args.bytes();
    const options = new TrimOptions();
    while (!args.done) if (!options.take(args)) throw syntaxError();
    const rule = options.finish("XTRIM") as Trim;
    const stream = findStream(db, key);
    if (!stream) return 0;
    const { firstNodeLength } = stream.header;
    const removed = trim(stream, rule);
    // A better bound on the first node's length is not worth a write of its own.
    if (removed === 0) stream.header.firstNodeLength = firstNodeLength;
    stream.saveIfChanged();
    return removed;
  },
});

export const xdel = defineCommand({
  name: "XDEL",
  summary: "Deletes entries and returns how many there were.",
  syntax: "key id [id ...]",
  arity: -3,
  keys: firstKey,
  writes: true,
  run(db, args) {
    const stream = findStream(db, args.bytes());
    if (!stream) return 0;
    const deleted = readIds(args).filter((id) => stream.delete(id)).length;
    stream.saveIfChanged();
    return deleted;
  },
});

function readDeleteOptions(args: Arguments): { policy: ReferencePolicy; block: IdBlock } {
  let policy: ReferencePolicy | undefined;
  let block: IdBlock | undefined;
  while (!args.done) {
    if (args.remaining > 1 && args.take("IDS")) {
      block = skipIdBlock(
        args,
        "ERR Number of IDs must be a positive integer",
        "ERR The `numids` parameter must match the number of arguments",
      );
    } else {
      policy = policy ? undefined : takePolicy(args);
      if (!policy) throw syntaxError();
    }
  }
  return { policy: policy ?? "KEEPREF", block: block as IdBlock };
}

function deleteUnder(policy: ReferencePolicy, stream: Stream, id: StreamId): number {
  if (policy === "ACKED" && new Needs(stream, id).has(id)) return STILL_NEEDED;
  if (policy === "DELREF") removeReferences(stream, id);
  return stream.delete(id) ? DELETED : NOT_FOUND;
}

const noneFound = ({ count }: IdBlock) => new Array<number>(count).fill(NOT_FOUND);

export const xdelex = defineCommand({
  name: "XDELEX",
  summary: "Deletes entries, with a choice of what becomes of those that groups still need.",
  syntax: `key ${POLICY_SYNTAX} IDS count id [id ...]`,
  arity: -5,
  keys: firstKey,
  writes: true,
  run(db, args) {
    const stream = findStream(db, args.bytes());
    const { policy, block } = readDeleteOptions(args);
    if (!stream) return noneFound(block);
    const outcomes = readIdBlock(args, block).map((id) => deleteUnder(policy, stream, id));
    stream.saveIfChanged();
    return outcomes;
  },
});

export const xackdel = defineCommand({
  name: "XACKDEL",
  summary: "Acknowledges pending entries for a group and deletes them from the stream.",
  syntax: `key group ${POLICY_SYNTAX} IDS count id [id ...]`,
  arity: -6,
  keys: firstKey,
  writes: true,
  run(db, args) {
    const group = findGroup(db, args.bytes(), args.bytes());
    const { policy, block } = readDeleteOptions(args);
    if (!group) return noneFound(block);
    const list = new PendingList(group);
    const outcomes = readIdBlock(args, block).map((id) => {
      if (!list.remove(id)) return NOT_FOUND;
      return deleteUnder(policy, group.stream, id) === STILL_NEEDED ? STILL_NEEDED : DELETED;
    });
    group.stream.saveIfChanged();
    return outcomes;
  },
});
