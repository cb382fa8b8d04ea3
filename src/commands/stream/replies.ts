import type { Reply } from "../../protocol/reply.ts";
import { unpackBody } from "../../types/stream/body.ts";
import type { StreamId } from "../../types/stream/id.ts";
import type { Stream } from "../../types/stream/stream.ts";

export function entryReply(id: StreamId, body: Uint8Array): Reply[] {
  return [id.toString(), unpackBody(body)];
}

/** Up to `count` entries of a range that includes both its ends. */
export function* rangeReply(
  { entries }: Stream,
  from: StreamId,
  to: StreamId,
  count: number,
  reverse = false,
): Generator<Reply> {
  const cursor = entries.scan(from, to, reverse);
  for (let left = count; left > 0 && cursor.next(); left--) {
    yield entryReply(entries.idAt(cursor), cursor.value());
  }
}

/** The replies for up to `count` items, passing over those that have none. */
export function* limited<Item>(
  items: Iterable<Item>,
  count: number,
  toReply: (item: Item) => Reply | undefined,
): Generator<Reply> {
  let left = count;
  if (left <= 0) return;
  for (const item of items) {
    const reply = toReply(item);
    if (reply === undefined) continue;
    yield reply;
    if (--left === 0) return;
  }
}
