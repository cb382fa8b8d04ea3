/** What a stream's groups still need of its entries, for the ACKED and DELREF forms of deleting. */
import { Group } from "./group.ts";
import type { StreamId } from "./id.ts";
import { PendingList } from "./pending.ts";
import type { Stream } from "./stream.ts";

/** KEEPREF leaves pending lists alone, DELREF clears the entry from them, and ACKED spares what is needed. */
export type ReferencePolicy = "KEEPREF" | "DELREF" | "ACKED";

/** Tells, of IDs in rising order, which some group has pending or has yet to read. */
export class Needs {
  private readonly stream: Stream;
  /** The least needed ID from the last one asked about on, or undefined if there is none. */
  private next: StreamId | undefined = undefined;
  private isStarted = false;
  /** What follows `next` in the pending list that has it. Pending IDs come in runs, so this usually answers. */
  private following: Iterator<StreamId> | undefined = undefined;

  constructor(stream: Stream) {
    this.stream = stream;
  }

  has(id: StreamId): boolean {
    if (!this.isStarted || this.next?.isBefore(id)) {
      this.isStarted = true;
      this.next = this.following?.next().value;
      if (!this.next?.equals(id)) this.seek(id);
    }
    return this.next?.equals(id) === true;
  }

  private seek(from: StreamId): void {
    this.next = undefined;
    for (const group of Group.all(this.stream)) {
      const pending = new PendingList(group).ids.take(from, Infinity);
      const firstPending: StreamId | undefined = pending.next().value;
      const firstUnread = group.lastId.isBefore(from) ? from : group.lastId.next();
      for (const needed of [firstPending, firstUnread]) {
        if (!needed || (this.next && !needed.isBefore(this.next))) continue;
        this.next = needed;
        this.following = pending;
      }
      if (this.next?.equals(from)) return;
    }
  }
}

/** The last ID that every group has read. Undefined if there is no group. */
export function readByAll(stream: Stream): StreamId | undefined {
  let least: StreamId | undefined;
  for (const { lastId } of Group.all(stream)) if (!least || lastId.isBefore(least)) least = lastId;
  return least;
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
