/** The journal's way to store a merge of dense sketches, whose registers are 16,384 fields of six bits. */
import { WORK_ADDRESS } from "../kernels/heap.ts";
import type { Value } from "./cells.ts";
import { TOUCHES } from "./replay-cost.ts";
import type { Tree } from "./tree.ts";

const REGISTERS = 16_384;
const PACKED_BYTES = (REGISTERS * 6) / 8;
const PACKED_ADDRESS = WORK_ADDRESS + REGISTERS;

/** Registers are the end of an entry's value, from `offset` on. */
export interface RegisterPlace {
  readonly key: Uint8Array;
  readonly offset: number;
}

/** Uses a source's pages as replay would, so that the cost of replay is counted. */
export function touchRegisters(tree: Tree, { key }: RegisterPlace): Value {
  const value = tree.find(key) as Value;
  value.overflow?.frame(0);
  value.overflow?.frame(1);
  tree.pager.touches += TOUCHES.unpackingRegisters;
  return value;
}

/** Replaces all of the target's value from its offset on. */
export function putRegisters(tree: Tree, { key, offset }: RegisterPlace, packed: Uint8Array): void {
  tree.pager.touches += TOUCHES.packingRegisters;
  tree.splice(key, offset, (tree.find(key) as Value).length - offset, packed);
}

/** The highest of each register over the sources, packed, as a view of the work area. */
export function mergeRegisters(tree: Tree, sources: readonly RegisterPlace[]): Uint8Array {
  const { bytes, kernels } = tree.pager.heap;
  bytes.fill(0, WORK_ADDRESS, PACKED_ADDRESS);
  for (const source of sources) {
    touchRegisters(tree, source).copyTo(source.offset, source.offset + PACKED_BYTES, bytes, PACKED_ADDRESS);
    kernels.mergeDense(WORK_ADDRESS, PACKED_ADDRESS);
  }
  kernels.packRegisters(PACKED_ADDRESS, WORK_ADDRESS);
  return bytes.subarray(PACKED_ADDRESS, PACKED_ADDRESS + PACKED_BYTES);
}
