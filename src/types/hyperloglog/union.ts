import type { Heap } from "../../kernels/heap.ts";
import type { Integer } from "../../numbers/integer.ts";
import type { Value } from "../../storage/cells.ts";
import { PAGE_BYTES } from "../../storage/pool.ts";
import type { Draft } from "./draft.ts";
import { estimate } from "./estimate.ts";
import { DENSE_BODY_BYTES, RANKS, REGISTERS } from "./format.ts";
import { DRAFT_ADDRESS, PLANES_ADDRESS, REGISTERS_ADDRESS, SCRATCH_ADDRESS } from "./work-area.ts";

/** A dense body where it is stored: it starts a few bytes into one page, and ends in another. */
export interface PagedBody<Pages = { pageAddress(index: number): number }> {
  readonly pages: Pages;
  readonly offset: number;
}

const BODIES_PER_PASS = 4;

/** With no draft in use, its room stands in for pages. */
const BODY_IN_DRAFT: PagedBody = {
  pages: { pageAddress: (index) => DRAFT_ADDRESS + index * PAGE_BYTES },
  offset: 0,
};

/** The highest rank of each register over some sketches. It lives in the work area, so there is one at a time. */
export class Union {
  /** Whether any of the sketches was dense. */
  hasDense = false;
  private readonly heap: Heap;

  constructor(heap: Heap) {
    this.heap = heap;
    heap.bytes.fill(0, REGISTERS_ADDRESS, REGISTERS_ADDRESS + REGISTERS);
  }

  addDraft(draft: Draft): void {
    this.hasDense ||= draft.isDense;
    draft.mergeInto(REGISTERS_ADDRESS);
  }

  /** Merges one or more dense bodies in their pages, and any `other`. Returns a view of their maxima, as a dense body. */
  addPaged(paged: readonly PagedBody[], other?: Uint8Array): Uint8Array {
    const { bytes, view, kernels } = this.heap;
    const bodies = other ? [...paged, BODY_IN_DRAFT] : paged;
    if (other) bytes.set(other, DRAFT_ADDRESS);
    bytes.fill(0, PLANES_ADDRESS, SCRATCH_ADDRESS);
    for (let first = 0; first < bodies.length; first += BODIES_PER_PASS) {
      for (let index = 0; index < BODIES_PER_PASS; index++) {
        // A pass that is short of bodies repeats the last, which changes no maximum.
        const { pages, offset } = bodies[Math.min(first + index, bodies.length - 1)];
        view.setUint32(SCRATCH_ADDRESS + 8 * index, pages.pageAddress(0) + offset, true);
        view.setUint32(SCRATCH_ADDRESS + 8 * index + 4, pages.pageAddress(1), true);
      }
      kernels.mergeFourDense(PLANES_ADDRESS, SCRATCH_ADDRESS);
    }
    kernels.joinPlanes(PLANES_ADDRESS);
    this.mergeFirstPlane();
    return bytes.subarray(PLANES_ADDRESS, PLANES_ADDRESS + DENSE_BODY_BYTES);
  }

  /** Adds the dense body that a value has from an offset on. */
  addStored(value: Value, offset: number): void {
    value.copyTo(offset, offset + DENSE_BODY_BYTES, this.heap.bytes, PLANES_ADDRESS);
    this.mergeFirstPlane();
  }

  addDenseBody(body: Uint8Array): void {
    this.heap.bytes.set(body, PLANES_ADDRESS);
    this.mergeFirstPlane();
  }

  /** Adds what `registers` gave for an earlier union. */
  addRegisters(registers: Uint8Array): void {
    this.heap.bytes.set(registers, PLANES_ADDRESS);
    this.heap.kernels.mergeUnpacked(REGISTERS_ADDRESS, PLANES_ADDRESS);
  }

  /** A view of the registers, a byte each, at `REGISTERS_ADDRESS`. */
  registers(): Uint8Array {
    return this.heap.bytes.subarray(REGISTERS_ADDRESS, REGISTERS_ADDRESS + REGISTERS);
  }

  count(): Integer {
    return estimate(this.rankCounts());
  }

  /** A view of the number of registers at each rank. */
  rankCounts(): Uint32Array {
    const { bytes, kernels } = this.heap;
    kernels.countRanks(SCRATCH_ADDRESS, this.registers().byteOffset);
    return new Uint32Array(bytes.buffer, SCRATCH_ADDRESS, RANKS);
  }

  private mergeFirstPlane(): void {
    this.hasDense = true;
    this.heap.kernels.mergeDense(REGISTERS_ADDRESS, PLANES_ADDRESS);
  }
}
