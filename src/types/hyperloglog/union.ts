import type { Heap } from "../../kernels/heap.ts";
import type { Integer } from "../../numbers/integer.ts";
import { mergeGroup, type PagedBody } from "./dense-group.ts";
import type { Draft } from "./draft.ts";
import { estimate } from "./estimate.ts";
import { RANKS, REGISTERS } from "./format.ts";
import { REGISTERS_ADDRESS, SCRATCH_ADDRESS } from "./work-area.ts";

/** Small enough that merging one group again is cheap, and large enough that combining the groups is too. */
const GROUP_BODIES = 32;

/** The highest rank of each register over some sketches. It lives in the work area, so there is one at a time. */
export class Union {
  /** Whether any of the sketches was dense. */
  hasDense = false;
  private readonly heap: Heap;
  private waiting: PagedBody[] = [];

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
    if (this.waiting.push(body) === GROUP_BODIES) this.mergeWaiting();
  }

  /** A view of the registers, a byte each, at `REGISTERS_ADDRESS`. */
  registers(): Uint8Array {
    if (this.waiting.length > 0) this.mergeWaiting();
    return this.heap.bytes.subarray(REGISTERS_ADDRESS, REGISTERS_ADDRESS + REGISTERS);
  }

  count(): Integer {
    const { bytes, kernels } = this.heap;
    kernels.countRanks(SCRATCH_ADDRESS, this.registers().byteOffset);
    return estimate(new Uint32Array(bytes.buffer, SCRATCH_ADDRESS, RANKS));
  }

  private mergeWaiting(): void {
    this.heap.kernels.mergeDense(REGISTERS_ADDRESS, mergeGroup(this.heap, this.waiting));
    this.waiting = [];
  }
}
