/** What a stream's groups still need of its entries, for the ACKED and DELREF forms of deleting. */
import { Group } from "./group.ts";
import type { StreamId } from "./id.ts";
import { PendingList } from "./pending.ts";
import type { Stream } from "./stream.ts";

/** KEEPREF leaves pending lists alone, DELREF clears the entry from them, and ACKED spares what is needed. */
export type ReferencePolicy = "KEEPREF" | "DELREF" | "ACKED";

/** The least ID from `from` on that some group has pending or has yet to read. */
export function firstNeeded(stream: Stream, from: StreamId): StreamId | undefined {
  let least: StreamId | undefined;
  for (const group of Group.all(stream)) {
    if (group.lastId.isBefore(from)) return from;
    const needed = new PendingList(group).ids.first(from, group.lastId) ?? group.lastId.next();
    if (needed && (!least || needed.isBefore(least))) least = needed;
  }
  return least;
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
