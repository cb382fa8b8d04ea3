/**
 * Merges dense sketches in the pages where they are stored, and remembers the results of recent groups.
 *
 * Counts over many days are asked again and again while few of the days change, and merging is bound by the speed
 * of memory. A result is known by the frames that it came from and their revisions, which fix every byte of its
 * sketches. So no write needs to invalidate it, and keys, expiry, undoing and shards play no part.
 */
import type { Heap } from "../../kernels/heap.ts";
import type { Frame } from "../../storage/pool.ts";
import { DENSE_BODY_BYTES } from "./format.ts";
import { PLANES_ADDRESS, SCRATCH_ADDRESS } from "./work-area.ts";

/** A dense body where it is stored: it starts a few bytes into one page, and ends in another. */
export interface PagedBody {
  readonly pages: { frame(index: number): Frame };
  readonly offset: number;
}

interface Remembered {
  readonly stamps: readonly number[];
  readonly body: Uint8Array;
}

const BODIES_PER_PASS = 4;
/** Fewer are merged again about as fast as they are recognized. */
const REMEMBERED_BODIES_MIN = 8;
/** At 12 KiB each. In groups of 32, they cover more sketches than a 60 MB pool holds. */
const REMEMBERED_GROUPS_MAX = 128;

/** By the address of the group's first body, oldest first. */
const rememberedByHeap = new WeakMap<Heap, Map<number, Remembered>>();

function stampsOf(bodies: readonly PagedBody[]): number[] {
  const stamps: number[] = [];
  for (const { pages, offset } of bodies) {
    const first = pages.frame(0);
    const second = pages.frame(1);
    stamps.push(first.address + offset, first.revision, second.address, second.revision);
  }
  return stamps;
}

function merge({ bytes, view, kernels }: Heap, bodies: readonly PagedBody[]): void {
  bytes.fill(0, PLANES_ADDRESS, SCRATCH_ADDRESS);
  for (let first = 0; first < bodies.length; first += BODIES_PER_PASS) {
    for (let index = 0; index < BODIES_PER_PASS; index++) {
      // A pass that is short of bodies repeats the last, which changes no maximum.
      const { pages, offset } = bodies[Math.min(first + index, bodies.length - 1)];
      view.setUint32(SCRATCH_ADDRESS + 8 * index, pages.frame(0).address + offset, true);
      view.setUint32(SCRATCH_ADDRESS + 8 * index + 4, pages.frame(1).address, true);
    }
    kernels.mergeFourDense(PLANES_ADDRESS, SCRATCH_ADDRESS);
  }
  kernels.joinPlanes(PLANES_ADDRESS);
}

function mergeOrRecall(heap: Heap, bodies: readonly PagedBody[]): void {
  const groups = rememberedByHeap.get(heap) ?? new Map<number, Remembered>();
  rememberedByHeap.set(heap, groups);
  const stamps = stampsOf(bodies);
  const known = groups.get(stamps[0]);
  if (
    known?.stamps.length === stamps.length &&
    known.stamps.every((stamp, index) => stamp === stamps[index])
  ) {
    heap.bytes.set(known.body, PLANES_ADDRESS);
    return;
  }
  merge(heap, bodies);
  const body = known?.body ?? new Uint8Array(DENSE_BODY_BYTES);
  body.set(heap.bytes.subarray(PLANES_ADDRESS, PLANES_ADDRESS + DENSE_BODY_BYTES));
  groups.set(stamps[0], { stamps, body });
  if (groups.size > REMEMBERED_GROUPS_MAX) groups.delete(groups.keys().next().value as number);
}

/** Returns the address of a dense body that holds the maxima of one or more. */
export function mergeGroup(heap: Heap, bodies: readonly PagedBody[]): number {
  if (bodies.length < REMEMBERED_BODIES_MIN) merge(heap, bodies);
  else mergeOrRecall(heap, bodies);
  return PLANES_ADDRESS;
}
