/**
 * Leaves that have been cut off the tree and are not yet free. A leaf must be read to find its overflow pages, so
 * a large deletion reads only branches, and later checkpoints free the leaves as fast as new data needs them.
 *
 * Only a checkpoint's pages wait here. Those never change, and could not be used again before the next one anyway.
 * The journal says nothing of them: replaying a deletion discards its leaves again.
 *
 * While there are any, a checkpoint's set of pages has this before it. Page 0 is in no set, so a set starts even.
 *
 *   | 01 | overflow pages, varint | the set of leaves, sized |
 */
import { ByteReader } from "../bytes/reader.ts";
import { ByteWriter } from "../bytes/writer.ts";
import { freeOverflows, overflowsOf } from "./cells.ts";
import { Node } from "./node.ts";
import { PageSet } from "./page-set.ts";
import type { Pager } from "./pager.ts";
import { UnreadableDataError } from "./rows.ts";

const HAS_DISCARDS = 1;

/** Uses of pages after which a deletion stops freeing leaves. One of less than a megabyte leaves none behind. */
const TOUCHES_AT_ONCE = 512;

/** Leaves that are read to judge how many overflow pages the others have. */
const SAMPLES = 64;

/** One deletion's progress. */
export interface Cut {
  readonly lastTouch: number;
  /** Entries from one sample to the next, and those that are left until the next. */
  readonly stride: number;
  untilSample: number;
  pagesPerEntry: number;
}

export class Discards {
  leaves = new PageSet();
  /** An estimate, which is exact when all entries are alike. */
  private overflowPages = 0;
  private readonly pager: Pager;

  constructor(pager: Pager) {
    this.pager = pager;
  }

  /** The set of pages in a checkpoint's contents. */
  static usedPagesIn(contents: Uint8Array): Uint8Array {
    if (contents[0] !== HAS_DISCARDS) return contents;
    const reader = new ByteReader(contents, 1);
    reader.varint();
    reader.sized();
    return contents.subarray(reader.offset);
  }

  /** The pages in use that hold nothing. */
  get pageCount(): number {
    return this.leaves.size + Math.round(this.overflowPages);
  }

  load(contents: Uint8Array): void {
    if (contents[0] !== HAS_DISCARDS) return;
    const reader = new ByteReader(contents, 1);
    this.overflowPages = reader.varint();
    this.leaves = new PageSet(reader.sized());
  }

  /** A checkpoint's contents. */
  save(): Uint8Array {
    const usedPages = this.pager.numbers.used.bits;
    if (this.leaves.size === 0) return usedPages.slice();
    const writer = new ByteWriter().byte(HAS_DISCARDS).varint(Math.round(this.overflowPages));
    return writer.sized(this.leaves.bits).bytes(usedPages).view();
  }

  clear(): void {
    this.leaves = new PageSet();
    this.overflowPages = 0;
  }

  begin(entries: number): Cut {
    const lastTouch = this.pager.touches + TOUCHES_AT_ONCE;
    return { lastTouch, stride: entries / SAMPLES, untilSample: 0, pagesPerEntry: 0 };
  }

  /** Takes a whole subtree. */
  add(cut: Cut, page: number, level: number, entries: number): void {
    if (level === 0) {
      this.addLeaf(cut, page, entries);
      return;
    }
    const node = this.node(page);
    const children = Array.from({ length: node.count }, (_, at) => [node.child(at), node.childEntries(at)]);
    this.free(page);
    for (const [child, childEntries] of children) this.add(cut, child, level - 1, childEntries);
  }

  /** Frees leaves until about so many pages have been freed. */
  reclaim(pages: number): void {
    const { pager, leaves } = this;
    const goal = pager.usedCount - pages;
    for (let leaf = 0; leaves.size > 0 && pager.usedCount > goal; leaf++) {
      if (!leaves.has(leaf)) continue;
      const before = pager.usedCount;
      this.freeWhatIsSound(leaf);
      leaves.delete(leaf);
      this.overflowPages = Math.max(0, this.overflowPages - (before - pager.usedCount - 1));
    }
    if (leaves.size === 0) this.clear();
  }

  /** Frees one node now, with its overflow pages. */
  free(page: number): void {
    freeOverflows(this.pager, page, 0, this.node(page).count);
    this.pager.free(page);
  }

  /** Damage to deleted data must not fail every checkpoint. Overflow pages that it hides stay in use for good. */
  private freeWhatIsSound(leaf: number): void {
    try {
      this.free(leaf);
    } catch (error) {
      if (!(error instanceof UnreadableDataError)) throw error;
      this.pager.free(leaf);
    }
  }

  private addLeaf(cut: Cut, page: number, entries: number): void {
    const { pager } = this;
    if (pager.touches < cut.lastTouch || !pager.isCheckpointed(page)) {
      this.free(page);
      return;
    }
    cut.untilSample -= entries;
    if (cut.untilSample < 0) {
      const overflows = overflowsOf(pager, page, 0, entries);
      cut.pagesPerEntry = overflows.reduce((sum, overflow) => sum + overflow.pageCount, 0) / entries;
      cut.untilSample += cut.stride;
    }
    pager.forget(page);
    this.leaves.add(page);
    this.overflowPages += cut.pagesPerEntry * entries;
  }

  private node(page: number): Node {
    return new Node(this.pager.heap, this.pager.read(page).address);
  }
}
