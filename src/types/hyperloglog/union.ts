import type { Heap } from "../../kernels/heap.ts";
import type { Integer } from "../../numbers/integer.ts";
import { PAGE_BYTES } from "../../storage/pool.ts";
import type { Draft } from "./draft.ts";
import { estimate } from "./estimate.ts";
import { DENSE_BODY_BYTES, RANKS, REGISTERS } from "./format.ts";
import { PLANES_ADDRESS, REGISTERS_ADDRESS, SCRATCH_ADDRESS, UNION_END } from "./work-area.ts";

/** A dense body where it is stored: it starts a few bytes into one page, and ends in another. */
export interface PagedBody {
  readonly pages: { pageAddress(index: number): number };
  readonly offset: number;
}

const BODIES_PER_PASS = 4;

/** The kernel works in blocks. The one that crosses from the first page to the second is copied together. */
const BLOCK_BYTES = 48;
const SEAM_START = PAGE_BYTES - (PAGE_BYTES % BLOCK_BYTES);
const SEAM_END = SEAM_START + BLOCK_BYTES;

/** The highest rank of each register over some sketches. It lives in the work area, so there is one at a time. */
export class Union {
  /** Whether any of the sketches was dense. */
  hasDense = false;
  private readonly heap: Heap;
  private waiting: PagedBody[] = [];
  private hasPlanes = false;

  constructor(heap: Heap) {
    this.heap = heap;
    heap.bytes.fill(0, REGISTERS_ADDRESS, REGISTERS_ADDRESS + REGISTERS);
  }

  addDraft(draft: Draft): void {
    this.hasDense ||= draft.isDense;
    draft.mergeInto(REGISTERS_ADDRESS);
  }

  addPaged(body: PagedBody): void {
    this.hasDense = true;
    if (this.waiting.push(body) === BODIES_PER_PASS) this.mergeWaiting();
  }

  /** A view of the registers, a byte each, at `REGISTERS_ADDRESS`. */
  registers(): Uint8Array {
    const { bytes, kernels } = this.heap;
    if (this.waiting.length > 0) this.mergeWaiting();
    if (this.hasPlanes) {
      kernels.joinPlanes(PLANES_ADDRESS);
      kernels.mergeDense(REGISTERS_ADDRESS, PLANES_ADDRESS);
      this.hasPlanes = false;
    }
    return bytes.subarray(REGISTERS_ADDRESS, REGISTERS_ADDRESS + REGISTERS);
  }

  count(): Integer {
    const { bytes, kernels } = this.heap;
    kernels.countRanks(SCRATCH_ADDRESS, this.registers().byteOffset);
    return estimate(new Uint32Array(bytes.buffer, SCRATCH_ADDRESS, RANKS));
  }

  /** Addresses are taken only now, since looking up a key may push any page out of memory. */
  private mergeWaiting(): void {
    const { bytes } = this.heap;
    if (!this.hasPlanes) bytes.fill(0, PLANES_ADDRESS, UNION_END);
    this.hasPlanes = true;
    const starts: number[] = [];
    const seams: number[] = [];
    const rests: number[] = [];
    for (const { pages, offset } of this.waiting) {
      const first = pages.pageAddress(0);
      const second = pages.pageAddress(1);
      const seam = SCRATCH_ADDRESS + seams.length * 2 * BLOCK_BYTES;
      const inFirst = PAGE_BYTES - SEAM_START - offset;
      bytes.copyWithin(seam, first + PAGE_BYTES - inFirst, first + PAGE_BYTES);
      bytes.copyWithin(seam + inFirst, second, second + BLOCK_BYTES - inFirst);
      starts.push(first + offset);
      seams.push(seam);
      rests.push(second + BLOCK_BYTES - inFirst);
    }
    this.mergeStretch(0, SEAM_START, starts);
    this.mergeStretch(SEAM_START, SEAM_END, seams);
    this.mergeStretch(SEAM_END, DENSE_BODY_BYTES, rests);
    this.waiting = [];
  }

  /** A pass that is short of bodies repeats the first, which changes no maximum. */
  private mergeStretch(start: number, end: number, [a, b = a, c = a, d = a]: number[]): void {
    this.heap.kernels.mergeFourDense(PLANES_ADDRESS + start, end - start, a, b, c, d);
  }
}
