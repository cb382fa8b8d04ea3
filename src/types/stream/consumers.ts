/**
 * A group's consumers, each stored as:
 *
 *   | number | seen time | active time, or 0 if it has never been given an entry |
 *
 * Redis updates the seen time at every poll, which here would be a billed row. So a poll that gets nothing is
 * noted in memory, and stored only once a minute. After an eviction the seen time may be that much too early.
 */
import { prefixEnd, toText } from "../../bytes/bytes.ts";
import { ByteReader } from "../../bytes/reader.ts";
import type { Store } from "../../storage/store.ts";
import type { Group } from "./group.ts";
import { GROUP_PART, writer } from "./layout.ts";

const UNSTORED_POLL_MILLISECONDS = 60_000;
/** Consumers of one shard whose last poll is kept in memory. Past this, all are forgotten. */
const REMEMBERED_POLLS_MAX = 20_000;

/** A time left over from a deleted consumer is harmless: it is earlier than any successor's own. */
const pollsByStore = new WeakMap<Store, Map<string, number>>();

export interface Consumer {
  readonly name: Uint8Array;
  readonly number: number;
  seenAt: number;
  activeAt: number;
}

function decode(name: Uint8Array, record: Uint8Array): Consumer {
  const reader = new ByteReader(record);
  return { name, number: reader.varint(), seenAt: reader.varint(), activeAt: reader.varint() };
}

export class Consumers {
  private readonly group: Group;
  private readonly store: Store;

  constructor(group: Group) {
    this.group = group;
    this.store = group.stream.store;
  }

  get size(): number {
    const start = this.group.key(GROUP_PART.consumers);
    return this.store.count(start, prefixEnd(start));
  }

  /** In the order of their names. */
  *all(): Generator<Consumer> {
    const start = this.group.key(GROUP_PART.consumers);
    for (const cursor = this.store.scan(start, prefixEnd(start)); cursor.next(); ) {
      yield decode(cursor.suffix(start.length), cursor.value());
    }
  }

  find(name: Uint8Array): Consumer | undefined {
    const record = this.store.get(this.group.key(GROUP_PART.consumers, name));
    return record && decode(name, record);
  }

  nameOf(number: number): Uint8Array {
    return this.store.get(this.nameKey(number)) as Uint8Array;
  }

  /** The name must be free. The caller saves the group. */
  create(name: Uint8Array): Consumer {
    const consumer = { name, number: this.group.nextSerial(), seenAt: this.group.stream.now, activeAt: 0 };
    this.store.put(this.nameKey(consumer.number), name);
    this.save(consumer);
    return consumer;
  }

  findOrCreate(name: Uint8Array): Consumer {
    return this.find(name) ?? this.create(name);
  }

  /** Its pending entries must have been removed. */
  delete(consumer: Consumer): void {
    this.store.delete(this.group.key(GROUP_PART.consumers, consumer.name));
    this.store.delete(this.nameKey(consumer.number));
  }

  /** Notes that a consumer has asked for entries, and whether it has become the owner of any. */
  noteVisit(consumer: Consumer, wasActive: boolean): void {
    const { now } = this.group.stream;
    if (wasActive || now - consumer.seenAt >= UNSTORED_POLL_MILLISECONDS) {
      consumer.seenAt = now;
      if (wasActive) consumer.activeAt = now;
      this.save(consumer);
      return;
    }
    let polls = pollsByStore.get(this.store);
    if (!polls || polls.size >= REMEMBERED_POLLS_MAX) {
      polls = new Map();
      pollsByStore.set(this.store, polls);
    }
    polls.set(toText(this.nameKey(consumer.number)), now);
  }

  seenAt(consumer: Consumer): number {
    const polledAt = pollsByStore.get(this.store)?.get(toText(this.nameKey(consumer.number)));
    return Math.max(consumer.seenAt, polledAt ?? 0);
  }

  private nameKey(number: number): Uint8Array {
    return this.group.beginKey(GROUP_PART.names).varint(number).take();
  }

  save({ name, number, seenAt, activeAt }: Consumer): void {
    const key = this.group.key(GROUP_PART.consumers, name);
    this.store.put(key, writer.varint(number).varint(seenAt).varint(activeAt).take());
  }
}
