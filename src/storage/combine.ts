/** Bitwise operations over whole strings, a chunk at a time, visiting only chunks that some source has. */
import { prefixEnd } from "../bytes/bytes.ts";
import type { Heap } from "../kernels/heap.ts";
import type { Value } from "./cells.ts";
import {
  CHUNK_BYTES,
  chunkIndex,
  chunkKey,
  encodeChunk,
  plainBits,
  RESULT_ADDRESS,
  SPARE_ADDRESSES,
} from "./chunk.ts";
import { Cursor } from "./cursor.ts";
import type { Tree } from "./tree.ts";
import type { TreeReader } from "./tree-reader.ts";

/** The journal stores an operator by its place in this list. */
export const BIT_OPERATORS = ["AND", "OR", "XOR", "NOT", "DIFF", "DIFF1", "ANDOR", "ONE"] as const;
export type BitOperator = (typeof BIT_OPERATORS)[number];

/** Where a string's bits are: chunks under the prefix `key`, or else the entry at `key` from `offset` on. */
export interface BitSource {
  readonly key: Uint8Array;
  readonly chunked: boolean;
  readonly offset: number;
}

export interface Combination {
  readonly operator: BitOperator;
  readonly sources: readonly BitSource[];
  /** The result's length in bytes. */
  readonly length: number;
}

const [SOURCE_SPARE, FIRST_SPARE, TALLY_SPARE] = SPARE_ADDRESSES;
const FINISHED = Number.POSITIVE_INFINITY;

/** Steps through the chunks that one source has. */
class SourceReader {
  index = -1;
  private readonly heap: Heap;
  private readonly cursor: Cursor | undefined;
  private readonly entry: Value | undefined;
  private readonly offset: number;

  constructor(tree: TreeReader, { key, chunked, offset }: BitSource) {
    this.heap = tree.pager.heap;
    this.cursor = chunked ? new Cursor(tree, key, prefixEnd(key)) : undefined;
    this.entry = chunked ? undefined : tree.find(key);
    this.offset = offset;
    this.advance();
  }

  advance(): void {
    if (this.cursor) this.index = this.cursor.next() ? chunkIndex(this.cursor.key) : FINISHED;
    else if (this.offset + ++this.index * CHUNK_BYTES >= (this.entry?.length ?? 0)) this.index = FINISHED;
  }

  /** The address of chunk `index` as plain bits, laid out in `spare` if they are not stored that way. */
  bits(index: number, spare: number): number {
    const { heap, entry } = this;
    const address = plainBits(heap, index === this.index ? this.cursor?.storedValue() : undefined, spare);
    if (entry && index === this.index) {
      const start = this.offset + index * CHUNK_BYTES;
      entry.copyTo(start, Math.min(start + CHUNK_BYTES, entry.length), heap.bytes, address);
    }
    return address;
  }
}

type ChunkKernel = (target: number, left: number, right: number) => void;

/** Folds chunk `index` of the readers, and returns where the result is: at `RESULT_ADDRESS` if several. */
function fold(kernel: ChunkKernel, readers: SourceReader[], index: number): number {
  let address = readers[0].bits(index, RESULT_ADDRESS);
  for (let next = 1; next < readers.length; next++) {
    kernel(RESULT_ADDRESS, address, readers[next].bits(index, SOURCE_SPARE));
    address = RESULT_ADDRESS;
  }
  return address;
}

/** Computes one chunk, given the readers that have it. Returns its address, or 0 when it must be all zeros. */
function combineChunk(
  heap: Heap,
  operator: BitOperator,
  readers: SourceReader[],
  present: SourceReader[],
  index: number,
): number {
  const { andChunks, orChunks, xorChunks, andNotChunks, tallyChunk } = heap.kernels;
  const [first] = readers;
  switch (operator) {
    case "AND":
      return present.length === readers.length ? fold(andChunks, present, index) : 0;
    case "OR":
      return fold(orChunks, present, index);
    case "XOR":
      return fold(xorChunks, present, index);
    case "NOT":
      heap.bytes.fill(0xff, RESULT_ADDRESS, RESULT_ADDRESS + CHUNK_BYTES);
      andNotChunks(RESULT_ADDRESS, RESULT_ADDRESS, first.bits(index, SOURCE_SPARE));
      return RESULT_ADDRESS;
    case "ONE":
      plainBits(heap, undefined, RESULT_ADDRESS);
      plainBits(heap, undefined, TALLY_SPARE);
      for (const reader of present) tallyChunk(RESULT_ADDRESS, TALLY_SPARE, reader.bits(index, SOURCE_SPARE));
      andNotChunks(RESULT_ADDRESS, RESULT_ADDRESS, TALLY_SPARE);
      return RESULT_ADDRESS;
    default: {
      const others = present.filter((reader) => reader !== first);
      if (others.length === 0) return operator === "DIFF" ? first.bits(index, RESULT_ADDRESS) : 0;
      if (first.index !== index && operator !== "DIFF1") return 0;
      const union = fold(orChunks, others, index);
      const own = first.bits(index, FIRST_SPARE);
      if (operator === "ANDOR") andChunks(RESULT_ADDRESS, own, union);
      else if (operator === "DIFF") andNotChunks(RESULT_ADDRESS, own, union);
      else andNotChunks(RESULT_ADDRESS, union, own);
      return RESULT_ADDRESS;
    }
  }
}

/** Calls `visit` for each chunk of the result that has ones, with its bits at `RESULT_ADDRESS`. */
export function visitCombination(
  tree: TreeReader,
  { operator, sources, length }: Combination,
  visit: (index: number, ones: number) => void,
): void {
  const { heap } = tree.pager;
  const readers = sources.map((source) => new SourceReader(tree, source));
  for (let index = 0; ; index++) {
    if (operator !== "NOT")
      index = readers.reduce((least, reader) => Math.min(least, reader.index), FINISHED);
    const bytes = Math.min(length - index * CHUNK_BYTES, CHUNK_BYTES);
    if (bytes <= 0) return;
    const present = readers.filter((reader) => reader.index === index);
    const address = combineChunk(heap, operator, readers, present, index);
    if (address !== 0) {
      if (address !== RESULT_ADDRESS) heap.bytes.copyWithin(RESULT_ADDRESS, address, address + CHUNK_BYTES);
      if (bytes < CHUNK_BYTES) heap.bytes.fill(0, RESULT_ADDRESS + bytes, RESULT_ADDRESS + CHUNK_BYTES);
      const ones = heap.kernels.countOnes(RESULT_ADDRESS, bytes);
      if (ones > 0) visit(index, ones);
    }
    for (const reader of present) reader.advance();
  }
}

/** Stores a combination as chunks under an unused prefix, and returns its count of ones. */
export function storeCombination(tree: Tree, prefix: Uint8Array, combination: Combination): number {
  let total = 0;
  visitCombination(tree, combination, (index, ones) => {
    tree.put(chunkKey(prefix, index), encodeChunk(tree.pager.heap, ones));
    total += ones;
  });
  return total;
}
