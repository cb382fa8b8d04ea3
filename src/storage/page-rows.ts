/**
 * A page as SQLite holds it. Reading and writing a row costs by its bytes, and so does keeping it.
 *
 * A row of even length is the page itself, without its trailing zeros. One of odd length is a tree node (node.ts)
 * without its free space, and without what each key shares with the one before:
 *
 *   row    = | the node's header, as if it had no dead bytes | cell ... | 00, if that makes the length odd |
 *   cell   = | shared bytes u8 | key length | value length | value | the key after its shared bytes |
 *   length = | 0, 7 bits | or | 1, whether the field overflows, 14 bits |
 */
import { type Heap, PAGE_SCRATCH_ADDRESS } from "../kernels/heap.ts";
import { type Frame, PAGE_BYTES } from "./pool.ts";

/** It is good until the heap's page scratch is next used. */
export function rowOf({ bytes, kernels }: Heap, { address, isNode }: Frame): Uint8Array {
  if (!isNode) return bytes.subarray(address, address + kernels.lengthWithoutZeros(address, PAGE_BYTES));
  const length = kernels.nodeToRow(PAGE_SCRATCH_ADDRESS, address);
  return bytes.subarray(PAGE_SCRATCH_ADDRESS, PAGE_SCRATCH_ADDRESS + length);
}

/** Writes the whole page at an address, which must not be the page scratch. The row has passed its checksum. */
export function restorePage({ bytes, kernels }: Heap, row: Uint8Array, address: number): void {
  if (row.length % 2 === 1) {
    bytes.set(row, PAGE_SCRATCH_ADDRESS);
    kernels.rowToNode(address, PAGE_SCRATCH_ADDRESS);
    return;
  }
  bytes.set(row, address);
  if (row.length < PAGE_BYTES) bytes.fill(0, address + row.length, address + PAGE_BYTES);
}
