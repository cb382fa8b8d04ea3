/** What is done with a bitwise combination of whole strings: it is counted, or stored. */

import { prefixEnd } from "../bytes/bytes.ts";
import { FINISHED, StoredReader } from "./bit-source.ts";
import {
  chunkKey,
  denseHead,
  encodeChunk,
  isDense,
  POSITION_BYTES,
  plainBits,
  RESULT_ADDRESS,
  setChunkIndex,
  setOnes,
} from "./chunk.ts";
import { type Combination, Combiner } from "./combiner.ts";
import type { Cell } from "./node.ts";
import { referToPage, setFirstPage } from "./overflow.ts";
import { TOUCHES } from "./replay-cost.ts";
import type { Tree } from "./tree.ts";
import type { TreeReader } from "./tree-reader.ts";

const WAITING_CHUNKS_MAX = 256;

/** A combination no longer than a chunk, as a view of the work area. */
export function computeCombination(tree: TreeReader, combination: Combination): Uint8Array {
  const { heap } = tree.pager;
  const combiner = new Combiner(tree, combination);
  if (!combiner.next() || combiner.compute(RESULT_ADDRESS) === 0) plainBits(heap, undefined, RESULT_ADDRESS);
  return heap.bytes.subarray(RESULT_ADDRESS, RESULT_ADDRESS + combination.length);
}

/** A combination's count of ones. No more than one chunk of it exists at a time. */
export function countCombination(tree: TreeReader, combination: Combination): number {
  let total = 0;
  for (const combiner = new Combiner(tree, combination); combiner.next(); ) {
    const positions = combiner.mergePositions();
    total += positions ? positions.length / POSITION_BYTES : combiner.compute(RESULT_ADDRESS);
  }
  return total;
}

/** Dense chunks that wait to be entered in the tree, which takes many together at a fraction of the cost. */
class DenseChunks {
  private readonly tree: Tree;
  private readonly cell: Cell;
  /** The index, count of ones and page of each. */
  private readonly waiting: number[] = [];

  constructor(tree: Tree, prefix: Uint8Array) {
    this.tree = tree;
    const value = referToPage(denseHead(0), 0);
    this.cell = { key: chunkKey(prefix, 0), keyOverflows: false, value, valueOverflows: true };
  }

  add(index: number, ones: number, page: number): void {
    if (this.waiting.push(index, ones, page) === 3 * WAITING_CHUNKS_MAX) this.enter();
  }

  enter(): void {
    const { cell, waiting } = this;
    this.tree.insertRun(waiting.length / 3, (place) => {
      setChunkIndex(cell.key, waiting[3 * place]);
      setOnes(cell.value, waiting[3 * place + 1]);
      setFirstPage(cell.value, waiting[3 * place + 2]);
      return cell;
    });
    waiting.length = 0;
  }
}

/** Stores the chunks from the one that the combiner stands on, and returns their count of ones. */
function storeRest(tree: Tree, prefix: Uint8Array, combiner: Combiner): number {
  const { pager } = tree;
  const dense = new DenseChunks(tree, prefix);
  let total = 0;
  // Each chunk is computed in a new page, which a dense one keeps, so that its bits are written once.
  let page = pager.allocate().page;
  for (; !combiner.isFinished; combiner.next()) {
    const positions = combiner.mergePositions();
    const ones = positions ? positions.length / POSITION_BYTES : combiner.compute(pager.edit(page).address);
    total += ones;
    if (isDense(ones)) {
      dense.add(combiner.index, ones, page);
      page = pager.allocate().page;
    } else if (ones > 0) {
      if (!positions) pager.touches += TOUCHES.listingOnes;
      const value = positions ?? encodeChunk(pager.heap, pager.read(page).address, ones);
      dense.enter();
      tree.put(chunkKey(prefix, combiner.index), value);
    }
  }
  dense.enter();
  pager.free(page);
  return total;
}

/** Stores a combination as chunks under a prefix that has no entries, and returns its count of ones. */
export function storeCombination(tree: Tree, prefix: Uint8Array, combination: Combination): number {
  const combiner = new Combiner(tree, combination);
  combiner.next();
  return storeRest(tree, prefix, combiner);
}

/**
 * The same in place of another string's chunks, which must not be a source. While the old and the new are dense at the
 * same indexes, as when a result is worked out again, the new take the pages and entries of the old.
 */
export function replaceCombination(tree: Tree, prefix: Uint8Array, combination: Combination): number {
  const { pager } = tree;
  const combiner = new Combiner(tree, combination);
  const old = new StoredReader(tree, prefix);
  const counts: number[] = [];
  let total = 0;
  for (old.advance(); combiner.next() && combiner.index === old.index; old.advance()) {
    const { page } = old;
    if (page === undefined || pager.isCheckpointed(page) || !pager.isResident(page)) break;
    const ones = combiner.compute(pager.edit(page).address);
    if (!isDense(ones)) break;
    counts.push(ones);
    total += ones;
  }
  if (old.index < FINISHED) tree.deleteRange(chunkKey(prefix, old.index), prefixEnd(prefix));
  tree.editHeads(prefix, counts.length, (address, place) =>
    setOnes(pager.heap.bytes, counts[place], address),
  );
  return total + storeRest(tree, prefix, combiner);
}
