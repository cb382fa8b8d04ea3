/** Steps through the chunks of a string that is a source of a bitwise operation. */

import { prefixEnd, readUint } from "../bytes/bytes.ts";
import { EFFORT, spend } from "../effort.ts";
import { MIB } from "../limits.ts";
import { readValue, type Value } from "./cells.ts";
import { CHUNK_BYTES, chunkKey, plainBits, spareAddress } from "./chunk.ts";
import { Node } from "./node.ts";
import { firstPageOf } from "./overflow.ts";
import type { Pager } from "./pager.ts";
import type { Path } from "./path.ts";
import { TOUCHES, touchesForPositions } from "./replay-cost.ts";
import type { TreeReader } from "./tree-reader.ts";

/** Where a string's bits are: chunks under the prefix `key`, or else the entry at `key` from `offset` on. */
export interface BitSource {
  readonly key: Uint8Array;
  readonly chunked: boolean;
  readonly offset: number;
}

/** Above every chunk's index. */
export const FINISHED = 65_536;

/** What all the readers of one operation hold of the chunks ahead, and what one takes beside its positions. */
const LISTED_BYTES_MAX = 2 * MIB;
const DENSE_ENTRY_BYTES = 16;
const SPARSE_ENTRY_BYTES = 160;

/**
 * An operation on more than the pool holds keeps no more than this share of it. The rest of its pages pass through a
 * few frames. Otherwise each page would push out one that the next run needs sooner, and none would ever be found.
 */
const KEPT_SHARE_MAX = 0.8;

export interface ChunkReader {
  /** The chunk that it stands on, or `FINISHED`. Chunks of zeros may be passed over. */
  readonly index: number;
  /** The chunk, if it is stored as a list of positions. */
  readonly positions: Uint8Array | undefined;
  advance(): void;
  /**
   * The address of the chunk as plain bits, laid out in `spare` if they are not stored that way. It is good until
   * a page is next loaded or allocated.
   */
  bits(spare: number): number;
  /** As `bits`, but slower, and good for as long as the address of any page that has just been read. */
  lastingBits(spare: number): number;
}

/** What the readers of one operation share. */
interface Pass {
  readonly readers: number;
  chunks: number;
  pagesRead: number;
}

const newPass = (readers: number): Pass => ({ readers, chunks: 0, pagesRead: 0 });

class InlineReader implements ChunkReader {
  index = -1;
  readonly positions = undefined;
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
    this.pager.touches += 2 * TOUCHES.chunkPass;
    plainBits(heap, undefined, spare);
    entry.copyTo(start, Math.min(start + CHUNK_BYTES, entry.length), heap.bytes, spare);
    return spare;
  }

  lastingBits(spare: number): number {
    return this.bits(spare);
  }
}

/**
 * Lists many chunks of a leaf at once, a dense one as no more than its page's number. A cursor's step would
 * cost as much as combining the chunk, which pushes the tree out of the processor's cache each time.
 */
export class StoredReader implements ChunkReader {
  index = -1;
  private readonly tree: TreeReader;
  private readonly prefix: Uint8Array;
  private readonly pass: Pass;
  private unlisted: number;
  private readonly indexes: number[] = [];
  private readonly chunks: (number | Value)[] = [];
  private position = -1;
  private lastPage = 0;
  /** Pages that it has loaded and will not leave in memory. */
  private passing: number[] = [];

  constructor(tree: TreeReader, prefix: Uint8Array, pass: Pass = newPass(1)) {
    this.tree = tree;
    this.prefix = prefix;
    this.pass = pass;
    this.unlisted = tree.count(prefix, prefixEnd(prefix));
    pass.chunks += this.unlisted;
  }

  /** The chunk's own page, if it is dense. */
  get page(): number | undefined {
    const chunk = this.chunks[this.position];
    return typeof chunk === "number" ? chunk : undefined;
  }

  get positions(): Uint8Array | undefined {
    const chunk = this.chunks[this.position];
    return typeof chunk === "number" || chunk.length === 0 ? undefined : chunk.head;
  }

  advance(): void {
    if (++this.position === this.indexes.length && this.unlisted > 0) this.listMore();
    this.index = this.position < this.indexes.length ? this.indexes[this.position] : FINISHED;
  }

  bits(spare: number): number {
    const { pager } = this.tree;
    const chunk = this.chunks[this.position];
    spend(EFFORT.page);
    if (typeof chunk !== "number") {
      spend(chunk.length);
      pager.touches += TOUCHES.chunkPass + touchesForPositions(chunk.length);
      return plainBits(pager.heap, chunk, spare);
    }
    if (chunk !== this.lastPage) this.pass.pagesRead++;
    this.lastPage = chunk;
    return pager.addressOf(chunk) ?? this.load(chunk);
  }

  lastingBits(spare: number): number {
    const chunk = this.chunks[this.position];
    return typeof chunk === "number" ? this.tree.pager.read(chunk).address : this.bits(spare);
  }

  /** Loads the current page, and those that follow it. */
  private load(page: number): number {
    const { pager } = this.tree;
    const { capacity } = pager.pool;
    const { readers, chunks, pagesRead } = this.pass;
    for (const passed of this.passing) pager.forget(passed);
    const end = Math.min(this.position + Math.max(pager.readAheadFor(readers), 1), this.indexes.length);
    const coming = this.chunks
      .slice(this.position, end)
      .filter((each): each is number => typeof each === "number" && !pager.isResident(each));
    if (chunks > capacity && pagesRead > capacity * KEPT_SHARE_MAX) this.passing = coming;
    pager.loadAhead(coming);
    return pager.read(page).address;
  }

  private listMore(): void {
    const { pager } = this.tree;
    const { bytes } = pager.heap;
    const { leaf, index: first } = this.tree.nearest(chunkKey(this.prefix, this.index + 1), 1, true) as Path;
    const node = new Node(pager.heap, pager.read(leaf).address);
    const end = Math.min(node.count, first + this.unlisted);
    let place = 0;
    for (
      let cell = first, room = LISTED_BYTES_MAX / this.pass.readers;
      cell < end && room > 0;
      place++, cell++
    ) {
      const keyAddress = node.valueAddress(cell) + node.valueLength(cell);
      const page = node.valueOverflows(cell) ? firstPageOf(bytes, keyAddress) : 0;
      this.indexes[place] = readUint(bytes, keyAddress + this.prefix.length, 2);
      this.chunks[place] = page || readValue(pager, node, cell);
      room -= page ? DENSE_ENTRY_BYTES : SPARSE_ENTRY_BYTES + node.valueLength(cell);
      if (!page) pager.touches += TOUCHES.copyingPositions;
      // Noting the use of pages together costs a fraction of what it does between two kernels.
      if (pager.isResident(page)) pager.read(page);
    }
    this.indexes.length = this.chunks.length = place;
    this.position = 0;
    this.unlisted -= place;
  }
}

/** Readers that stand on their first chunks. The tree may be written to meanwhile, but not the sources. */
export function openSources(tree: TreeReader, sources: readonly BitSource[]): ChunkReader[] {
  const pass = newPass(sources.length);
  return sources.map((source) => {
    const reader = source.chunked ? new StoredReader(tree, source.key, pass) : new InlineReader(tree, source);
    reader.advance();
    return reader;
  });
}

/** Gives the chunks of the readers from `start` up to `end` addresses that are all good at once. Each takes a spare. */
export function listBits(
  pager: Pager,
  readers: readonly ChunkReader[],
  start: number,
  end: number,
  addresses: number[],
): void {
  const { loads } = pager;
  for (let place = 0; start + place < end; place++)
    addresses[place] = readers[start + place].bits(spareAddress(place));
  if (pager.loads === loads) return;
  for (let place = 0; start + place < end; place++)
    addresses[place] = readers[start + place].lastingBits(spareAddress(place));
}

/** The first chunk that any of the readers stands on, or `FINISHED`. */
export function lowestIndex(readers: readonly ChunkReader[]): number {
  spend(readers.length);
  let index = FINISHED;
  for (const reader of readers) index = Math.min(index, reader.index);
  return index;
}
