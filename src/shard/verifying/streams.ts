/** Checks a stream's entries, nodes, groups and pending lists against each other (types/stream/layout.ts). */
import { EMPTY, equal, prefixEnd } from "../../bytes/bytes.ts";
import { ByteReader } from "../../bytes/reader.ts";
import type { Cursor } from "../../storage/cursor.ts";
import { runWithPrefix } from "../../types/layout.ts";
import { Consumers } from "../../types/stream/consumers.ts";
import { Group } from "../../types/stream/group.ts";
import { GROUP_PART, PART, readId } from "../../types/stream/layout.ts";
import type { StreamNode } from "../../types/stream/nodes.ts";
import { NOBODY, type Pending, PendingList } from "../../types/stream/pending.ts";
import { Stream } from "../../types/stream/stream.ts";
import type { Demand, Part } from "./inspection.ts";
import type { Large, Visitor } from "./values.ts";

/** Entries that belong to no group are found by adding up the groups' own, which must be done in one slice. */
const SUMMED_GROUPS_MAX = 10_000;

const UNMATCHED = "a group's pending list differs from its indexes";

const countUnder = ({ store }: Stream, prefix: Uint8Array): number => store.count(prefix, prefixEnd(prefix));

const prefixOf = (group: Group): Uint8Array => group.key(0).subarray(0, -1);

function openGroup(group: Group, demand: Demand): Part {
  const { stream } = group;
  const list = new PendingList(group);
  const consumers = new Consumers(group);
  const prefix = prefixOf(group);
  demand(list.ids.size === countUnder(stream, group.key(GROUP_PART.owned)), UNMATCHED);
  demand(
    consumers.size === countUnder(stream, group.key(GROUP_PART.names)),
    "a group's consumers differ from their names",
  );

  const checkPending = (pending: Pending): void => {
    const { id, owner, serial } = pending;
    demand(list.ownedBy(owner).has(id) && serial <= group.lastSerial, UNMATCHED);
    demand(owner === NOBODY || consumers.nameOf(owner), "a pending entry's consumer is missing");
    // One whose entry is gone may have left its queue.
    if (stream.entries.has(id))
      demand(
        list.placesOf(pending).every((key) => stream.store.find(key)),
        UNMATCHED,
      );
  };
  const visit = (cursor: Cursor): undefined => {
    const { key } = cursor;
    const part = key[prefix.length];
    if (part === GROUP_PART.consumers) {
      const name = consumers.nameOf(new ByteReader(cursor.value()).varint()) ?? EMPTY;
      demand(equal(name, key.subarray(prefix.length + 1)), "a group's consumers differ from their names");
    } else if (part === GROUP_PART.pending) {
      checkPending(list.get(list.ids.idOf(key)) as Pending);
    } else if (part >= GROUP_PART.waiting) {
      const pending = list.get(readId(new ByteReader(cursor.value())));
      demand(pending && list.placesOf(pending).some((place) => equal(place, key)), UNMATCHED);
    }
  };
  return { ...runWithPrefix(prefix), visit };
}

function isBody(body: Uint8Array): boolean {
  const reader = new ByteReader(body);
  let items = 0;
  for (; !reader.done; items++) reader.offset = reader.varint() + reader.offset;
  return items % 2 === 0 && reader.offset === body.length;
}

export function checkStream({
  inspection,
  slot,
  reopen,
  collection,
  demand,
  count,
  isFirst,
}: Large): Visitor {
  const { db } = inspection;
  const stream = Stream.open(db, slot) as Stream;
  const { header, entries, nodes } = stream;
  demand(header.length === count(PART.entries), "its stored length differs from its entries");
  const [byId, byProducer, byExpiry] = [0, 1, 2].map((index) =>
    countUnder(stream, collection.key(PART.idempotency, Uint8Array.of(index))),
  );
  demand(byId === byProducer && byId === byExpiry, "its indexes of idempotent IDs differ");
  if (isFirst && Group.count(stream) <= SUMMED_GROUPS_MAX) {
    let grouped = 0;
    for (const group of Group.all(stream)) grouped += countUnder(stream, prefixOf(group));
    demand(grouped === count(PART.groupData), "it holds data of a group that is gone");
  }

  const reopenGroup = (name: Uint8Array): Part | undefined => {
    const current = reopen();
    const group = current.type === "stream" && Group.open(Stream.open(db, current) as Stream, name);
    return group ? openGroup(group, demand) : undefined;
  };
  let node: StreamNode | undefined;
  return (part, suffix, cursor) => {
    if (part === PART.groups) return inspection.walk(() => reopenGroup(suffix));
    if (part !== PART.entries) return void demand(part <= PART.idempotency, "it has a malformed entry");
    const id = entries.idAt(cursor);
    if (!node || node.lastId.isBefore(id)) node = header.lastNode && nodes.holding(id);
    demand(node && !node.lastId.isBefore(id), "an entry is in none of its nodes");
    demand(!header.lastId.isBefore(id), "an entry is past its last ID");
    return void demand(isBody(cursor.value()), "it has a malformed entry");
  };
}
