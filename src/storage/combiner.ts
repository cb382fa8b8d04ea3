/** Bitwise operations over whole strings, a chunk at a time, visiting only chunks that some source has. */

import { copyInto } from "../bytes/bytes.ts";
import { EFFORT, spend } from "../effort.ts";
import type { Heap } from "../kernels/heap.ts";
import { type BitSource, type ChunkReader, listBits, lowestIndex, openSources } from "./bit-source.ts";
import {
  CHUNK_BITS,
  CHUNK_BYTES,
  POSITION_BYTES,
  plainBits,
  RESULT_ADDRESS,
  SPARSE_POSITIONS_MAX,
  spareAddress,
} from "./chunk.ts";
import type { Pager } from "./pager.ts";
import { TOUCHES, touchesForPositions } from "./replay-cost.ts";
import type { TreeReader } from "./tree-reader.ts";

/** The journal stores an operator by its place in this list. */
export const BIT_OPERATORS = ["AND", "OR", "XOR", "NOT", "DIFF", "DIFF1", "ANDOR", "ONE", "ATLEAST"] as const;
export type BitOperator = (typeof BIT_OPERATORS)[number];

export interface BitRule {
  readonly operator: BitOperator;
  /** For ATLEAST, how many sources must have a bit: from 1 to one more than there are. Otherwise 0. */
  readonly threshold: number;
}

export interface Combination extends BitRule {
  readonly sources: readonly BitSource[];
  /** The result's length in bytes. */
  readonly length: number;
}

/** Reading this many chunks side by side gets twice the bandwidth from memory that two at a time do. */
const FOLD_WIDTH = 8;
const SOURCE_SPARE = spareAddress(0);
const TALLY_SPARE = spareAddress(1);
/** The counters of ATLEAST take up to fourteen chunks from here, which lets them count to 16,384. */
const COUNTER_PLANES = spareAddress(1);
const ADDRESS_LIST = spareAddress(FOLD_WIDTH);

type FoldOperator = "AND" | "OR" | "XOR";

/** Goes through a combination's chunks in order. */
export class Combiner {
  index = -1;
  private readonly pager: Pager;
  private readonly heap: Heap;
  private readonly operator: BitOperator;
  /** A chunk that fewer sources have is all zeros in the result, and is not read. */
  private readonly threshold: number;
  private readonly length: number;
  private readonly readers: readonly ChunkReader[];
  /** It starts with the `count` readers that have the current chunk. */
  private readonly present: ChunkReader[] = [];
  private count = 0;
  private readonly addresses: number[] = [];

  constructor(tree: TreeReader, { operator, threshold, sources, length }: Combination) {
    this.pager = tree.pager;
    this.heap = tree.pager.heap;
    this.operator = operator;
    this.threshold = operator === "AND" ? sources.length : threshold;
    this.length = length;
    this.readers = openSources(tree, sources);
  }

  get isFinished(): boolean {
    return this.index * CHUNK_BYTES >= this.length;
  }

  /** Moves to the next chunk that may have ones. */
  next(): boolean {
    const { present, readers } = this;
    for (let place = 0; place < this.count; place++) present[place].advance();
    const index = this.operator === "NOT" ? this.index + 1 : lowestIndex(readers);
    this.index = index;
    this.count = 0;
    for (const reader of readers) if (reader.index === index) present[this.count++] = reader;
    return !this.isFinished;
  }

  /** The chunk as a list of positions in the work area, if it is a fold of short lists. That saves laying them out. */
  mergePositions(): Uint8Array | undefined {
    const { operator, present, count } = this;
    if ((operator !== "AND" && operator !== "OR" && operator !== "XOR") || count < this.threshold)
      return undefined;
    let room = SPARSE_POSITIONS_MAX * POSITION_BYTES;
    for (let place = 0; place < count; place++) {
      room -= present[place].positions?.length ?? Infinity;
      if (room < 0) return undefined;
    }
    const { bytes, kernels } = this.heap;
    let merged = RESULT_ADDRESS;
    let length = 0;
    for (let place = 0; place < count; place++) {
      const positions = present[place].positions as Uint8Array;
      const target = merged === RESULT_ADDRESS ? TALLY_SPARE : RESULT_ADDRESS;
      const keepsLone = operator !== "AND" || place === 0;
      spend(EFFORT.page + length + positions.length);
      this.pager.touches += touchesForPositions(length + positions.length);
      copyInto(positions, bytes, SOURCE_SPARE);
      length = kernels.mergePositions(
        target,
        merged,
        length,
        SOURCE_SPARE,
        positions.length,
        keepsLone,
        operator !== "XOR",
      );
      merged = target;
    }
    return bytes.subarray(merged, merged + length);
  }

  /** Returns the chunk's count of ones. Unless that is 0, its bits are at `target`. */
  compute(target: number): number {
    const { heap, operator, present, count, threshold } = this;
    const { bytes, kernels } = heap;
    if (count < threshold) return 0;
    switch (operator) {
      case "AND":
      case "OR":
      case "XOR":
        return this.fold(operator, 0, target);
      case "NOT":
        bytes.fill(0, target, target + CHUNK_BYTES);
        bytes.fill(0xff, target, target + Math.min(this.length - this.index * CHUNK_BYTES, CHUNK_BYTES));
        if (count > 0) kernels.maskChunk(target, present[0].bits(SOURCE_SPARE), 0, -1);
        break;
      case "ONE":
        this.countPasses(count);
        plainBits(heap, undefined, target);
        plainBits(heap, undefined, TALLY_SPARE);
        for (let place = 0; place < count; place++)
          kernels.tallyChunk(target, TALLY_SPARE, present[place].bits(SOURCE_SPARE));
        kernels.maskChunk(target, TALLY_SPARE, 0, -1);
        break;
      case "ATLEAST":
        if (threshold === 1 || threshold === count)
          return this.fold(threshold === 1 ? "OR" : "AND", 0, target);
        this.keepFrequent(target);
        break;
      default:
        if (!this.setFirstAgainstOthers(target)) return 0;
    }
    return kernels.countOnes(target, CHUNK_BYTES);
  }

  /**
   * Folds the present chunks from `first` on, and returns the count of ones. It reads no further once an AND is
   * empty or an OR is full.
   */
  private fold(operator: FoldOperator, first: number, target: number): number {
    const { present, count, addresses } = this;
    const { bytes, view, kernels } = this.heap;
    if (first + 1 === count) {
      const address = present[first].bits(target);
      if (address !== target) bytes.copyWithin(target, address, address + CHUNK_BYTES);
      return kernels.countOnes(target, CHUNK_BYTES);
    }
    for (let start = first, listed = 0; ; start += FOLD_WIDTH, listed = 1) {
      const end = Math.min(start + FOLD_WIDTH, count);
      listBits(this.pager, present, start, end, addresses);
      view.setUint32(ADDRESS_LIST, target, true);
      for (let place = 0; start + place < end; place++)
        view.setUint32(ADDRESS_LIST + 4 * listed++, addresses[place], true);
      let ones: number;
      if (operator === "AND") ones = kernels.andChunks(target, ADDRESS_LIST, listed);
      else if (operator === "OR") ones = kernels.orChunks(target, ADDRESS_LIST, listed);
      else ones = kernels.xorChunks(target, ADDRESS_LIST, listed);
      if (end === count || (operator === "AND" && ones === 0) || (operator === "OR" && ones === CHUNK_BITS))
        return ones;
    }
  }

  /** Each position has a binary counter, a bit in each plane, which starts so as to overflow at the threshold. */
  private keepFrequent(target: number): void {
    const { heap, present, count, threshold } = this;
    const planes = 32 - Math.clz32(threshold - 1);
    const start = 2 ** planes - threshold;
    for (let plane = 0; plane < planes; plane++) {
      const address = COUNTER_PLANES + plane * CHUNK_BYTES;
      heap.bytes.fill((start >> plane) & 1 ? 0xff : 0, address, address + CHUNK_BYTES);
    }
    plainBits(heap, undefined, target);
    this.countPasses(count * planes);
    for (let place = 0; place < count; place++)
      heap.kernels.addChunk(COUNTER_PLANES, planes, target, present[place].bits(SOURCE_SPARE));
  }

  private countPasses(passes: number): void {
    spend(passes * EFFORT.chunkPass);
    this.pager.touches += passes * TOUCHES.chunkPass;
  }

  /** DIFF is the first source without the others, DIFF1 the others without it, and ANDOR what they share. */
  private setFirstAgainstOthers(target: number): boolean {
    const { heap, operator, present, count } = this;
    const first = present[0] === this.readers[0] ? present[0] : undefined;
    const others = first ? count - 1 : count;
    if ((!first && operator !== "DIFF1") || (others === 0 && operator !== "DIFF")) return false;
    if (others > 0) this.fold("OR", count - others, target);
    else plainBits(heap, undefined, target);
    if (!first) return true;
    heap.kernels.maskChunk(
      target,
      first.bits(SOURCE_SPARE),
      operator === "DIFF" ? -1 : 0,
      operator === "DIFF1" ? -1 : 0,
    );
    return true;
  }
}
