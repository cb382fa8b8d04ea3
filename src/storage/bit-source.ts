/** Steps through the chunks of a string that is a source of a bitwise operation. */

import { prefixEnd, readUint } from "../bytes/bytes.ts";
import { EFFORT, spend } from "../effort.ts";
import { readValue, type Value } from "./cells.ts";
import { CHUNK_BYTES, chunkKey, plainBits } from "./chunk.ts";
import { Node } from "./node.ts";
import { firstPageOf } from "./overflow.ts";
import type { Pager } from "./pager.ts";
import type { Path } from "./path.ts";
import type { TreeReader } from "./tree-reader.ts";

/** Where a string's bits are: chunks under the prefix `key`, or else the entry at `key` from `offset` on. */
export interface BitSource {
  readonly key: Uint8Array;
  readonly chunked: boolean;
  readonly offset: number;
}

/** Above every chunk's index. */
export const FINISHED = 65_536;

/** Chunks that all the readers of one operation list ahead. A sparse one may take 2 KiB. */
const LISTED_CHUNKS_MAX = 2048;

export interface ChunkReader {
  /** The chunk that it stands on, or `FINISHED`. Chunks of zeros may be passed over. */
  readonly index: number;
  advance(): void;
  /** If the chunk is not in memory, loads it and those that follow. Addresses from `bits` may not survive this. */
  load?(): void;
  /** The address of the chunk as plain bits, laid out in `spare` if they are not stored that way. */
  bits(spare: number): number;
}

class InlineReader implements ChunkReader {
  index = -1;
  private readonly pager: Pager;
  private readonly entry: Value | undefined;
  private readonly offset: number;

  constructor(tree: TreeReader, { key, offset }: BitSource) {
    this.pager = tree.pager;
    this.entry = tree.find(key);
    this.offset = offset;
  }

  advance(): void {
    if (this.offset + ++this.index * CHUNK_BYTES >= (this.entry?.length ?? 0)) this.index = FINISHED;
  }

  bits(spare: number): number {
    const { heap } = this.pager;
    const entry = this.entry as Value;
    const start = this.offset + this.index * CHUNK_BYTES;
    plainBits(heap, undefined, spare);
    entry.copyTo(start, Math.min(start + CHUNK_BYTES, entry.length), heap.bytes, spare);
    return spare;
  }
}

/**
 * Lists many chunks of a leaf at once, a dense one as no more than its page's number. A cursor's step would
 * cost as much as combining the chunk, which pushes the tree out of the processor's cache each time.
 */
class StoredReader implements ChunkReader {
  index = -1;
  private readonly tree: TreeReader;
  private readonly prefix: Uint8Array;
  private readonly listedMax: number;
  private readonly readAhead: number;
  private unlisted: number;
  private indexes: number[] = [];
  private chunks: (number | Value)[] = [];
  private position = -1;

  constructor(tree: TreeReader, prefix: Uint8Array, readers: number) {
    this.tree = tree;
    this.prefix = prefix;
    this.listedMax = Math.ceil(LISTED_CHUNKS_MAX / readers);
    this.readAhead = tree.pager.readAheadFor(readers);
    this.unlisted = tree.rank(prefixEnd(prefix)) - tree.rank(prefix);
  }

  advance(): void {
    if (++this.position === this.indexes.length && this.unlisted > 0) this.listMore();
    this.index = this.position < this.indexes.length ? this.indexes[this.position] : FINISHED;
  }

  load(): void {
    const { pager } = this.tree;
    const chunk = this.chunks[this.position];
    if (typeof chunk !== "number" || pager.isResident(chunk)) return;
    const coming = this.chunks.slice(this.position, this.position + this.readAhead);
    pager.loadAhead(coming.filter((each) => typeof each === "number"));
  }

  bits(spare: number): number {
    const { pager } = this.tree;
    const chunk = this.chunks[this.position];
    spend(EFFORT.page);
    return typeof chunk === "number" ? pager.read(chunk).address : plainBits(pager.heap, chunk, spare);
  }

  private listMore(): void {
    const { pager } = this.tree;
    const { bytes } = pager.heap;
    const { leaf, index: first } = this.tree.nearest(chunkKey(this.prefix, this.index + 1), 1, true) as Path;
    const node = new Node(pager.heap, pager.read(leaf).address);
    const count = Math.min(node.count - first, this.unlisted, this.listedMax);
    this.indexes = [];
    this.chunks = [];
    for (let cell = first; cell < first + count; cell++) {
      const keyAddress = node.valueAddress(cell) + node.valueLength(cell);
      this.indexes.push(readUint(bytes, keyAddress + this.prefix.length, 2));
      this.chunks.push(
        node.valueOverflows(cell) ? firstPageOf(bytes, keyAddress) : readValue(pager, node, cell),
      );
    }
    this.position = 0;
    this.unlisted -= count;
  }
}

/** Readers that stand on their first chunks. The tree may be written to meanwhile, but not the sources. */
export function openSources(tree: TreeReader, sources: readonly BitSource[]): ChunkReader[] {
  return sources.map((source) => {
    const reader = source.chunked
      ? new StoredReader(tree, source.key, sources.length)
      : new InlineReader(tree, source);
    reader.advance();
    return reader;
  });
}

/** The first chunk that any of the readers stands on, or `FINISHED`. */
export function lowestIndex(readers: readonly ChunkReader[]): number {
  spend(readers.length);
  let index = FINISHED;
  for (const reader of readers) index = Math.min(index, reader.index);
  return index;
}
