/**
 * Finding a key waits for memory several times, and each wait needs the one before. For a pipeline, the waits of many
 * keys can overlap, if they are all touched first. A command's first argument is taken for its key, since a wrong
 * guess only wastes a touch.
 */
import { WORK_ADDRESS } from "../kernels/heap.ts";
import { KIB } from "../limits.ts";
import type { Store } from "../storage/store.ts";
import { PLAIN_KEYS } from "../types/layout.ts";

/** What so many bytes of commands touch is still in the processor's cache when they run. */
const WINDOW_BYTES = 8 * KIB;
const WINDOW_BYTES_MIN = 256;
const HASHES_ADDRESS = WORK_ADDRESS + WINDOW_BYTES;

/** Readies the keys of the commands from `start` on, and returns where to do so again. */
export function lookAhead({ heap, shape }: Store, items: Uint8Array, start: number, end: number): number {
  const length = Math.min(end - start, WINDOW_BYTES);
  if (length < WINDOW_BYTES_MIN) return end;
  heap.bytes.set(items.subarray(start, start + length), WORK_ADDRESS);
  const count = heap.kernels.hashFirstArguments(
    HASHES_ADDRESS,
    WORK_ADDRESS,
    length,
    PLAIN_KEYS[0],
    shape.stamp,
  );
  shape.touchHinted(new Int32Array(heap.buffer, HASHES_ADDRESS, count));
  return start + length;
}
