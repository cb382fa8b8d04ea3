import { ByteWriter } from "../../bytes/writer.ts";
import { REQUEST_BYTES_MAX } from "../../limits.ts";
import { droppedForMemory, requestTooLarge } from "../../protocol/errors.ts";
import { Holding, Pace } from "../../routing/holding.ts";
import type { Reservation } from "../../routing/reservation.ts";
import { SMALL_BYTES_MAX } from "../../shard/messages.ts";

/**
 * An oversized body is read and dropped up to here. A client that is cut off while sending sees a network
 * error instead of the refusal, and Upstash's clients then send it all again.
 */
const DISCARDED_BYTES_MAX = 8 * REQUEST_BYTES_MAX;

export async function readBody(
  request: Request,
  reservation: Reservation,
  bytesMax = REQUEST_BYTES_MAX,
): Promise<Uint8Array> {
  const declared = Number(request.headers.get("content-length") ?? Number.NaN);
  if (declared <= SMALL_BYTES_MAX || !request.body) return request.bytes();
  const reader = request.body.getReader();
  let isDropped = false;
  const holding = new Holding(() => {
    isDropped = true;
    reader.cancel().catch(() => undefined);
  });
  const body = new ByteWriter(0);
  const pace = new Pace();
  let received = 0;
  try {
    while (received <= DISCARDED_BYTES_MAX) {
      const { value: chunk } = await reader.read().catch((error) => {
        throw isDropped ? droppedForMemory() : error;
      });
      if (isDropped) throw droppedForMemory();
      if (!chunk) break;
      received += chunk.length;
      const expected = declared || received;
      if (expected > bytesMax) continue;
      pace.add(chunk.length);
      if (pace.hasMoved(expected)) await pace.excuse(reservation.reserve(expected, holding));
      if (body.buffer.length < declared) body.resize(declared);
      holding.set(body.bytes(chunk).buffer.length, pace.movedAt);
    }
  } finally {
    holding.set(0);
  }
  if (received > bytesMax) throw requestTooLarge();
  return body.view();
}
