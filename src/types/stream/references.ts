/** What a stream's groups still need of its entries, for the ACKED and DELREF forms of deleting. */
import { Group } from "./group.ts";
import type { StreamId } from "./id.ts";
import type { IdIndex } from "./id-index.ts";
import { PendingList } from "./pending.ts";
import type { Stream } from "./stream.ts";

/** KEEPREF leaves pending lists alone, DELREF clears the entry from them, and ACKED spares what is needed. */
export type ReferencePolicy = "KEEPREF" | "DELREF" | "ACKED";

/** Pending lists that `Needs` follows side by side. Any others are looked up again as their IDs come. */
const FOLLOWED_LISTS_MAX = 1000;

/** Follows one group's pending IDs upwards. */
class PendingWalk {
  /** Undefined past the last. */
  id: StreamId | undefined;
  private readonly ids: IdIndex;
  private rest: Iterator<StreamId>;

  constructor(group: Group, from: StreamId) {
    this.ids = new PendingList(group).ids;
    this.rest = this.ids.take(from, Infinity);
    this.id = this.rest.next().value;
  }

  /** Moves to the first pending ID from `id` on, which is usually one step away, and tells whether it is `id`. */
  reaches(id: StreamId): boolean {
    if (this.id?.isBefore(id)) this.id = this.rest.next().value;
    if (this.id?.isBefore(id)) {
      this.rest = this.ids.take(id, Infinity);
      this.id = this.rest.next().value;
    }
    return this.id?.equals(id) === true;
  }
}

/** Tells, of IDs that rise from `first`, which some group has pending or has yet to read. */
export class Needs {
  private readonly stream: Stream;
  private walks: PendingWalk[] = [];
  /** The least pending ID of the lists that are not followed. */
  private horizon: StreamId | undefined = undefined;
  /** The last ID that every group has read. */
  private lastRead: StreamId | undefined = undefined;

  constructor(stream: Stream, first: StreamId) {
    this.stream = stream;
    this.survey(first);
  }

  has(id: StreamId): boolean {
    if (this.isUnread(id) || this.walks.some((walk) => walk.reaches(id))) return true;
    if (!this.horizon?.isBefore(id)) return this.horizon?.equals(id) === true;
    this.survey(id);
    return this.has(id);
  }

  /** Whether some group has yet to read `id`, and so every later one. */
  isUnread(id: StreamId): boolean {
    return this.lastRead?.isBefore(id) === true;
  }

  private survey(from: StreamId): void {
    this.walks = [];
    this.horizon = undefined;
    for (const group of Group.all(this.stream)) {
      if (!this.lastRead || group.lastId.isBefore(this.lastRead)) this.lastRead = group.lastId;
      const walk = new PendingWalk(group, from);
      if (!walk.id) continue;
      if (this.walks.length < FOLLOWED_LISTS_MAX) this.walks.push(walk);
      else if (!this.horizon || walk.id.isBefore(this.horizon)) this.horizon = walk.id;
    }
  }
}

export function removeReferences(stream: Stream, id: StreamId): void {
  for (const group of Group.all(stream)) new PendingList(group).remove(id);
}

/** Clears the entries of a range from every pending list. IDs whose entries were deleted earlier stay. */
export function removeReferencesBetween(stream: Stream, from: StreamId, to: StreamId): void {
  for (const group of Group.all(stream)) {
    const list = new PendingList(group);
    for (const { id } of list.range(from, to)) if (stream.entries.has(id)) list.remove(id);
  }
}

/** Puts the pending IDs above `id` back in their queues, since entries may come to have those IDs again. */
export function requeueAbove(stream: Stream, id: StreamId): void {
  for (const group of Group.all(stream)) {
    const list = new PendingList(group);
    for (const pending of list.range(id.next())) list.enqueue(pending);
  }
}
