/**
 * A group's pending list: the entries that have been delivered and not acknowledged, under three indexes.
 *
 *   PENDING  ID                                    -> | owner | delivery time | deliveries | serial |
 *   OWNED    owner, ID                             -> nothing
 *   WAITING  owned u8, delivery time u48, serial u48 -> ID
 *
 * The last is Redis's order for XREADGROUP CLAIM: released entries, then the longest idle, with ties in the
 * order of their deliveries.
 *
 * A policy adds two queues of that form, so that whatever is due is at the front of one (schedule.ts). With
 * backoff, DUE repeats WAITING by the time at which each is due. An entry that has had its last delivery is in
 * EXHAUSTED instead of either.
 */
import { EMPTY, prefixEnd } from "../../bytes/bytes.ts";
import { ByteReader } from "../../bytes/reader.ts";
import type { Integer } from "../../numbers/integer.ts";
import type { Value } from "../../storage/cells.ts";
import type { Store } from "../../storage/store.ts";
import type { Group } from "./group.ts";
import { MAX_ID, type StreamId, ZERO_ID } from "./id.ts";
import { IdIndex } from "./id-index.ts";
import { GROUP_PART, ORDINAL_BYTES, readId, readWide, writeId, writer, writeWide } from "./layout.ts";
import { delayAfter, NO_BACKOFF } from "./policy.ts";

/** The owner of an entry that XNACK has released. Its delivery time is 0. */
export const NOBODY = 0;

export interface Delivery {
  /** A consumer's number, or `NOBODY`. */
  readonly owner: number;
  readonly deliveredAt: number;
  readonly deliveries: Integer;
}

export interface Pending extends Delivery {
  readonly id: StreamId;
  readonly serial: number;
}

export interface Change {
  readonly id: StreamId;
  readonly old: Pending | undefined;
  readonly delivery: Delivery;
}

/** A pending entry that a walk has reached, with its body. */
export interface Due {
  readonly pending: Pending;
  readonly body: Value;
}

function decode(id: StreamId, record: Uint8Array): Pending {
  const reader = new ByteReader(record);
  return {
    id,
    owner: reader.varint(),
    deliveredAt: reader.varint(),
    deliveries: readWide(reader),
    serial: reader.varint(),
  };
}

export class PendingList {
  readonly ids: IdIndex;
  private readonly group: Group;
  private readonly store: Store;

  constructor(group: Group) {
    this.group = group;
    this.store = group.stream.store;
    this.ids = new IdIndex(this.store, group.key(GROUP_PART.pending));
  }

  ownedBy(owner: number): IdIndex {
    return new IdIndex(this.store, this.group.beginKey(GROUP_PART.owned).varint(owner).take());
  }

  get(id: StreamId): Pending | undefined {
    const record = this.ids.get(id);
    return record && decode(id, record);
  }

  /** By ID, of one owner or of all. */
  *range(from: StreamId = ZERO_ID, to: StreamId = MAX_ID, owner?: number): Generator<Pending> {
    const index = owner === undefined ? this.ids : this.ownedBy(owner);
    for (const cursor = index.scan(from, to); cursor.next(); ) {
      const id = index.idAt(cursor);
      yield owner === undefined ? decode(id, cursor.value()) : (this.get(id) as Pending);
    }
  }

  /**
   * The deliveries up to a time whose entries still exist, longest idle first, without any made during the
   * walk. With `prunes` the others leave the queue, though they stay pending, so that polls pass them only once.
   */
  *queue(deliveredBy: number, prunes: boolean): Generator<Due> {
    if (deliveredBy < 0) return;
    const { store, group } = this;
    const { entries, header } = group.stream;
    const end = this.queueKey(GROUP_PART.waiting, true, deliveredBy, group.lastSerial + 1);
    const cursor = store.scan(group.key(GROUP_PART.waiting), end);
    let firstGone: Uint8Array | undefined;
    while (cursor.next()) {
      const id = readId(new ByteReader(cursor.value()));
      const body = store.find(entries.key(id));
      // After XSETID, an ID above the last may yet get an entry.
      if (!body && !header.lastId.isBefore(id)) {
        if (prunes) firstGone ??= cursor.key;
        continue;
      }
      if (firstGone) store.deleteRange(firstGone, cursor.key);
      firstGone = undefined;
      if (body) yield { pending: this.get(id) as Pending, body };
    }
    if (firstGone) store.deleteRange(firstGone, end);
  }

  /** Records a delivery or a release. `old` is what `get` gives for the ID. The caller saves the group. */
  set(id: StreamId, old: Pending | undefined, delivery: Delivery): void {
    this.setAll([{ id, old, delivery }]);
  }

  /** As `set` for each, with distinct IDs. It goes index by index, so that neighbours share a search of the tree. */
  setAll(changes: readonly Change[]): void {
    const { store } = this;
    const made = changes.map(({ id, delivery: { owner, deliveredAt, deliveries } }): Pending => {
      const serial = this.group.nextSerial();
      writer.varint(owner).varint(deliveredAt);
      writeWide(deliveries);
      const record = writer.varint(serial).take();
      store.put(this.ids.key(id), record);
      return { id, owner, deliveredAt, deliveries, serial };
    });
    for (const { old, delivery } of changes) if (old && old.owner !== delivery.owner) this.disown(old);
    for (const { id, old, delivery } of changes)
      if (old?.owner !== delivery.owner) store.add(this.ownedBy(delivery.owner).key(id), EMPTY);
    for (const { old } of changes) if (old) this.dequeue(old);
    for (const pending of made) this.enqueue(pending);
  }

  /** Returns whether the ID was pending. */
  remove(id: StreamId): boolean {
    const key = this.ids.key(id);
    const record = this.store.get(key);
    if (!record) return false;
    const pending = decode(id, record);
    this.store.delete(key);
    this.disown(pending);
    this.dequeue(pending);
    return true;
  }

  /** Returns how many there were. */
  removeOwnedBy(owner: number): number {
    const { prefix, size } = this.ownedBy(owner);
    if (size === 0) return 0;
    if (size === this.ids.size) {
      this.deleteUnder(this.ids.prefix);
      this.clearQueues();
    } else {
      for (const pending of this.range(ZERO_ID, MAX_ID, owner)) {
        this.store.delete(this.ids.key(pending.id));
        this.dequeue(pending);
      }
    }
    this.deleteUnder(prefix);
    return size;
  }

  enqueue(pending: Pending): void {
    writeId(pending.id);
    const value = writer.take();
    for (const key of this.placesOf(pending)) this.store.add(key, value);
  }

  /** False once `queue` has pruned it. */
  isQueued(pending: Pending): boolean {
    return this.store.has(this.placesOf(pending)[0]);
  }

  /** Builds the queues anew, for a policy that has changed. */
  requeue(): void {
    this.clearQueues();
    for (const pending of this.range()) this.enqueue(pending);
  }

  queueKey(part: number, isOwned: boolean, time: number, serial: number): Uint8Array {
    return this.group
      .beginKey(part)
      .byte(isOwned ? 1 : 0)
      .uint(time, ORDINAL_BYTES)
      .uint(serial, ORDINAL_BYTES)
      .take();
  }

  /** Its keys in the queues. */
  placesOf({ owner, deliveredAt, deliveries, serial }: Pending): Uint8Array[] {
    const { policy } = this.group;
    const isOwned = owner !== NOBODY;
    if (policy && deliveries >= policy.maxDeliveries) {
      return [this.queueKey(GROUP_PART.exhausted, isOwned, deliveredAt, serial)];
    }
    const waiting = this.queueKey(GROUP_PART.waiting, isOwned, deliveredAt, serial);
    if (!policy || policy.backoff === NO_BACKOFF) return [waiting];
    const dueAt = isOwned ? deliveredAt + delayAfter(policy, Number(deliveries)) : 0;
    return [waiting, this.queueKey(GROUP_PART.due, isOwned, dueAt, serial)];
  }

  private dequeue(pending: Pending): void {
    for (const key of this.placesOf(pending)) this.store.delete(key);
  }

  private clearQueues(): void {
    this.store.deleteRange(this.group.key(GROUP_PART.waiting), this.group.key(GROUP_PART.exhausted + 1));
  }

  private disown({ id, owner }: Pending): void {
    this.store.delete(this.ownedBy(owner).key(id));
  }

  private deleteUnder(prefix: Uint8Array): void {
    this.store.deleteRange(prefix, prefixEnd(prefix));
  }
}
