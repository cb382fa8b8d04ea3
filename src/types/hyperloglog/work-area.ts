/** How sketches share the heap's work area. Each part leaves room for kernels to read a little past it. */
import { WORK_ADDRESS } from "../../kernels/heap.ts";
import { KIB } from "../../limits.ts";

/** A whole sketch being changed or read, and a copy of it from before the changes. */
export const DRAFT_ADDRESS = WORK_ADDRESS;
export const ORIGINAL_ADDRESS = DRAFT_ADDRESS + 33 * KIB;

/** What a union keeps from one sketch to the next: unpacked registers, then the planes of `mergeFourDense`. */
export const REGISTERS_ADDRESS = ORIGINAL_ADDRESS + 33 * KIB;
export const PLANES_ADDRESS = REGISTERS_ADDRESS + 16 * KIB;
export const UNION_END = PLANES_ADDRESS + 37 * KIB;

/** For one step at a time. No draft is changed while planes are in use, so they lend their room. */
export const DRAFT_SCRATCH_ADDRESS = PLANES_ADDRESS;
export const SCRATCH_ADDRESS = UNION_END;
export const SCRATCH_BYTES = 8 * KIB;
