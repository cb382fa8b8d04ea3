import { copyOf, copyRange } from "../../bytes/bytes.ts";
import { EFFORT, effort } from "../../effort.ts";
import type { Heap } from "../../kernels/heap.ts";
import {
  corruptSketch,
  DENSE,
  DENSE_BODY_BYTES,
  ENCODING_OFFSET,
  HEADER_BYTES,
  RANKS,
  REGISTER_BITS,
  REGISTERS,
  raiseDense,
  registerOffset,
  SPARSE_BODY_GROWTH_MAX,
} from "./format.ts";
import {
  DRAFT_ADDRESS,
  ORIGINAL_ADDRESS,
  PLANES_ADDRESS,
  SCRATCH_ADDRESS,
  SCRATCH_BYTES,
} from "./work-area.ts";

const BODY_ADDRESS = DRAFT_ADDRESS + HEADER_BYTES;
const OUTGROWN = -2;

/** What an element does to a sketch: a register and a rank, in one number. */
export function hashElement({ bytes, kernels }: Heap, element: Uint8Array): number {
  effort.steps += EFFORT.comparison;
  for (let start = 0; ; start += SCRATCH_BYTES) {
    const end = Math.min(start + SCRATCH_BYTES, element.length);
    copyRange(element, start, end, bytes, SCRATCH_ADDRESS);
    const hash = kernels.hashElement(SCRATCH_ADDRESS, end - start, start, element.length);
    if (end === element.length) return hash;
  }
}

export const registerOf = (hash: number): number => hash >> REGISTER_BITS;
export const rankOf = (hash: number): number => hash & (RANKS - 1);

/** `removed` bytes at `offset` give way to `inserted`. */
export interface Change {
  readonly offset: number;
  readonly removed: number;
  readonly inserted: Uint8Array;
}

/** A sketch in the work area, where it can be changed many times and stored once. There is one at a time. */
export class Draft {
  private readonly heap: Heap;
  private readonly originalLength: number;
  private length: number;

  /** Takes the `length` bytes that the caller has put at `DRAFT_ADDRESS`. */
  constructor(heap: Heap, length: number) {
    this.heap = heap;
    this.length = length;
    this.originalLength = length;
    heap.bytes[DRAFT_ADDRESS + length] = 0;
    heap.bytes.copyWithin(ORIGINAL_ADDRESS, DRAFT_ADDRESS, DRAFT_ADDRESS + length);
  }

  static of(heap: Heap, sketch: Uint8Array): Draft {
    heap.bytes.set(sketch, DRAFT_ADDRESS);
    return new Draft(heap, sketch.length);
  }

  get isDense(): boolean {
    return this.heap.bytes[DRAFT_ADDRESS + ENCODING_OFFSET] === DENSE;
  }

  /** A view. */
  get body(): Uint8Array {
    return this.heap.bytes.subarray(BODY_ADDRESS, DRAFT_ADDRESS + this.length);
  }

  bytes(end: number = this.length): Uint8Array {
    return copyOf(this.heap.bytes, DRAFT_ADDRESS, DRAFT_ADDRESS + end);
  }

  /** The one stretch that holds every change so far. Its bytes are a view of the draft. */
  change(): Change | undefined {
    const { length, originalLength } = this;
    const { bytes, kernels } = this.heap;
    const shorter = Math.min(length, originalLength);
    const offset = kernels.sharedStart(DRAFT_ADDRESS, ORIGINAL_ADDRESS, shorter);
    if (offset === length && offset === originalLength) return undefined;
    const kept = kernels.sharedEnd(
      DRAFT_ADDRESS + length,
      ORIGINAL_ADDRESS + originalLength,
      shorter - offset,
    );
    const inserted = bytes.subarray(DRAFT_ADDRESS + offset, DRAFT_ADDRESS + length - kept);
    return { offset, removed: originalLength - kept - offset, inserted };
  }

  raise(register: number, rank: number): void {
    const { bytes, kernels } = this.heap;
    if (!this.isDense) {
      const length = this.length - HEADER_BYTES;
      effort.steps += length >> 2;
      const result = kernels.raiseSparse(BODY_ADDRESS, length, SPARSE_BODY_GROWTH_MAX, register, rank);
      if (result >= 0) {
        this.length = HEADER_BYTES + result;
        return;
      }
      if (result !== OUTGROWN) throw corruptSketch();
      this.makeDense();
    }
    raiseDense(bytes, DRAFT_ADDRESS + registerOffset(register), register, rank);
  }

  /** Takes the unpacked registers at an address in their order, which decides the runs of a sparse result. */
  raiseAll(registers: number): void {
    const { bytes, kernels } = this.heap;
    for (let register = 0; register < REGISTERS; register++) {
      const bit = kernels.findBit(registers, register * 8, REGISTERS * 8 - 1, 1);
      if (bit < 0) return;
      register = bit >> 3;
      this.raise(register, bytes[registers + register]);
    }
  }

  makeDense(): void {
    this.heap.bytes.fill(0, PLANES_ADDRESS, PLANES_ADDRESS + REGISTERS);
    this.mergeInto(PLANES_ADDRESS);
    this.pack(PLANES_ADDRESS);
  }

  /** Raises the unpacked registers at an address to this sketch's. */
  mergeInto(registers: number): void {
    const { kernels } = this.heap;
    if (this.isDense) kernels.mergeDense(registers, BODY_ADDRESS);
    else if (!kernels.mergeSparse(registers, BODY_ADDRESS, this.length - HEADER_BYTES)) throw corruptSketch();
  }

  /** Becomes the dense sketch of the unpacked registers at an address. */
  pack(registers: number): void {
    this.heap.kernels.packRegisters(BODY_ADDRESS, registers);
    this.heap.bytes[DRAFT_ADDRESS + ENCODING_OFFSET] = DENSE;
    this.length = HEADER_BYTES + DENSE_BODY_BYTES;
  }
}
