/** Streams in a backup: entries, recent idempotent IDs and counters, then each group with all that it holds. */
import { type BackupRecord, BadBackupError, check, KIND, type RecordWriter } from "../../backup/records.ts";
import { ByteReader } from "../../bytes/reader.ts";
import { BACKOFF_MAX, DELIVERIES_MAX, GROUP_NAME_BYTES_MAX, KEY_BYTES_MAX } from "../../limits.ts";
import { Consumers } from "../../types/stream/consumers.ts";
import { Group, UNKNOWN } from "../../types/stream/group.ts";
import { type StreamId, ZERO_ID } from "../../types/stream/id.ts";
import { Idempotency } from "../../types/stream/idempotency.ts";
import { GROUP_PART, readId } from "../../types/stream/layout.ts";
import { NOBODY, type Pending, PendingList } from "../../types/stream/pending.ts";
import { NO_BACKOFF, type Policy } from "../../types/stream/policy.ts";
import { Stream } from "../../types/stream/stream.ts";
import { IDEMPOTENCY_SETTINGS } from "../stream/add.ts";
import { parseId } from "../stream/ids.ts";
import { DELAY_MAX } from "../stream/policy.ts";
import type { Codec } from "./codec.ts";
import { oneRecord, type Section, treeSection } from "./sections.ts";

/** Of a time or a counter. It leaves room to grow in the six bytes that tree keys give them. */
const ORDINAL_MAX = 2 ** 47;

function* groupSections(group: Group): Generator<Section> {
  const { name, policy, stream } = group;
  const { store } = stream;
  const consumers = new Consumers(group);
  const list = new PendingList(group);
  const entriesRead = group.entriesRead === UNKNOWN ? undefined : group.entriesRead;
  const rules = policy ? [policy.retry, policy.backoff, policy.maxDelay] : [];
  const ending = policy?.deadLetterKey ? [policy.maxDeliveries, policy.deadLetterKey] : [];
  yield oneRecord((out) =>
    out.record(KIND.group, [name, String(group.lastId), entriesRead, ...rules, ...ending]),
  );

  const start = group.key(GROUP_PART.consumers);
  yield treeSection(store, start, ({ key }, out) => {
    const { name: consumer, seenAt, activeAt } = consumers.findOrCreate(key.subarray(start.length));
    out.record(KIND.consumer, [name, consumer, seenAt, activeAt || undefined]);
  });

  const write = ({ id, owner, deliveredAt, deliveries }: Pending, out: RecordWriter): void => {
    const delivery = owner === NOBODY ? [] : [consumers.nameOf(owner), deliveredAt];
    out.record(KIND.pending, [name, String(id), deliveries, ...delivery]);
  };
  // The queues come first, since they alone order the deliveries of one millisecond.
  for (const queue of [GROUP_PART.waiting, GROUP_PART.exhausted]) {
    yield treeSection(store, group.key(queue), (cursor, out) =>
      write(list.get(readId(new ByteReader(cursor.value()))) as Pending, out),
    );
  }
  yield treeSection(store, list.ids.prefix, ({ key }, out) => {
    const pending = list.get(list.ids.idOf(key)) as Pending;
    if (!list.isQueued(pending)) write(pending, out);
  });
}

function* streamSections(stream: Stream): Generator<Section> {
  const { store, entries, header } = stream;
  yield treeSection(store, entries.prefix, (cursor, out) =>
    out.record(KIND.entry, [String(entries.idAt(cursor))], cursor.value()),
  );
  const idempotency = new Idempotency(stream);
  yield treeSection(store, idempotency.inOrder, (cursor, out) => {
    const [producer, idempotentId] = [idempotency.producerAt(cursor.key), cursor.value()];
    const entryId = idempotency.find(producer, idempotentId);
    if (entryId) out.record(KIND.produced, [producer, idempotentId, String(entryId)]);
  });
  const { lastId, entriesAdded, maxDeletedId, idempotentAdds, duplicateAdds } = header;
  const counters = [String(lastId), entriesAdded, String(maxDeletedId), idempotentAdds, duplicateAdds];
  yield oneRecord((out) => out.record(KIND.counters, counters));
  for (const group of Group.all(stream)) yield* groupSections(group);
}

function idIn(item: BackupRecord): StreamId {
  const id = parseId(item.bytes());
  check(id, "a stream ID is malformed");
  return id;
}

function nameIn(item: BackupRecord): Uint8Array {
  const name = item.bytes();
  check(name.length <= GROUP_NAME_BYTES_MAX, "a name in a stream is too long");
  return name;
}

/** Another machine's clock may be ahead, and nothing here can have happened yet. */
const pastTimeIn = (item: BackupRecord, { now }: Stream): number =>
  Math.min(Number(item.optionalInteger() ?? 0), now);

function policyIn(item: BackupRecord): Policy {
  const retry = item.number(0, DELAY_MAX);
  const backoff = item.number(NO_BACKOFF, BACKOFF_MAX * NO_BACKOFF);
  const delays = { retry, backoff, maxDelay: item.number(retry, DELAY_MAX) };
  if (item.done) return { ...delays, maxDeliveries: Infinity, deadLetterKey: undefined };
  const policy = { ...delays, maxDeliveries: item.number(1, DELIVERIES_MAX), deadLetterKey: item.bytes() };
  check(policy.deadLetterKey.length <= KEY_BYTES_MAX, "a dead-letter key is too long");
  return policy;
}

function groupIn(item: BackupRecord, stream: Stream): Group {
  const group = Group.open(stream, item.bytes());
  check(group, "an item names a group that has not come");
  return group;
}

const RESTORERS: Readonly<Record<number, (item: BackupRecord, stream: Stream) => void>> = {
  [KIND.entry](item, stream) {
    const id = idIn(item);
    const body = item.packed;
    check(stream.header.lastId.isBefore(id), "a stream's entries are out of order");
    do {
      item.advance();
      item.advance();
    } while (!item.done);
    stream.append(id, body);
  },

  [KIND.produced](item, stream) {
    new Idempotency(stream).remember(nameIn(item), nameIn(item), idIn(item));
  },

  [KIND.counters](item, { header }) {
    const lastId = idIn(item);
    header.entriesAdded = item.integer(header.length);
    header.maxDeletedId = idIn(item);
    check(!lastId.isBefore(header.lastId), "a stream's last ID is below an entry's");
    header.lastId = lastId;
    // It also numbers the idempotent IDs, so it must not go back.
    header.idempotentAdds = Math.max(header.idempotentAdds, item.number(0, ORDINAL_MAX));
    header.duplicateAdds = item.number(0, ORDINAL_MAX);
  },

  [KIND.group](item, stream) {
    const name = nameIn(item);
    check(!Group.open(stream, name), "a group comes twice");
    Group.create(stream, name, { lastId: idIn(item), entriesRead: item.optionalInteger() ?? UNKNOWN });
    if (item.done) return;
    const group = Group.open(stream, name) as Group;
    group.policy = policyIn(item);
    group.save();
  },

  [KIND.consumer](item, stream) {
    const group = groupIn(item, stream);
    const consumers = new Consumers(group);
    const consumer = consumers.findOrCreate(nameIn(item));
    consumers.save({ ...consumer, seenAt: pastTimeIn(item, stream), activeAt: pastTimeIn(item, stream) });
    group.save();
  },

  [KIND.pending](item, stream) {
    const group = groupIn(item, stream);
    const list = new PendingList(group);
    const id = idIn(item);
    check(!id.equals(ZERO_ID), "a stream ID is malformed");
    const deliveries = item.integer();
    const owner = item.done ? NOBODY : new Consumers(group).findOrCreate(nameIn(item)).number;
    const deliveredAt = owner === NOBODY ? 0 : pastTimeIn(item, stream);
    list.set(id, list.get(id), { owner, deliveredAt, deliveries });
    group.save();
  },
};

export const streamCodec: Codec = {
  dump(db, slot) {
    const stream = Stream.open(db, slot) as Stream;
    const head = IDEMPOTENCY_SETTINGS.map(({ field }) => stream.header[field]);
    return { head, sections: streamSections(stream) };
  },

  restore(db, key, head, items) {
    const slot = db.slot(key);
    const stream = Stream.open(db, slot) ?? Stream.create(db, slot);
    for (const { field, most } of slot.exists ? [] : IDEMPOTENCY_SETTINGS) {
      stream.header[field] = Number(head.optionalInteger(1, most) ?? stream.header[field]);
    }
    for (const item of items) {
      if (!(item.kind in RESTORERS)) throw new BadBackupError("an item does not fit its key's type");
      RESTORERS[item.kind](item, stream);
    }
    stream.save();
  },
};
