/**
 * A shard's numbered pages, loaded on first use.
 *
 * A page of a checkpoint is never overwritten. To change one, `shadow` gives its frame a new number,
 * and the old row stays as it is until the next checkpoint frees it. So a dirty page may be written out at
 * any moment, and any work can be undone by going back to the checkpoint.
 *
 * `freeze` starts a checkpoint that is written bit by bit. Its dirty pages are then owed: each stays in a frame,
 * as it was at that moment, until it has been written, even if the tree has changed or freed it.
 */
import { EFFORT, effort } from "../effort.ts";
import type { Heap } from "../kernels/heap.ts";
import type { Counts } from "../usage/counters.ts";
import { PageNumbers } from "./page-numbers.ts";
import { restorePage, rowOf } from "./page-rows.ts";
import { PageSet } from "./page-set.ts";
import { type Frame, PAGE_BYTES, type Pool, type Tenant } from "./pool.ts";
import { PAGES_PER_QUERY, type Rows } from "./rows.ts";

export class Pager {
  readonly heap: Heap;
  readonly pool: Pool;
  readonly numbers: PageNumbers;
  /** Whether a dirty page that was not owed has been written out since the checkpoint. */
  spilled = false;
  /** Pages read from SQLite. */
  loads = 0;
  /** Pages used, whether or not they were in memory, and other work in the same unit (replay-cost.ts). */
  touches = 0;
  /** The frozen pages that replaying the journal since they froze would have to load. */
  neededByReplay = new PageSet();
  /** How many of those the checkpoint in force had too. */
  storedAndNeeded = 0;
  /** Set while the pages being read serve a journaled effect. */
  readingForEffect = false;

  private readonly tenant: Tenant;
  private readonly rows: Rows;
  private readonly counts: Counts;
  private owed = new Set<number>();

  constructor(pool: Pool, tenant: Tenant, rows: Rows, usedPages: Uint8Array) {
    this.heap = pool.heap;
    this.pool = pool;
    this.tenant = tenant;
    this.rows = rows;
    this.counts = rows.meter.counts;
    this.numbers = new PageNumbers(usedPages);
    // What an earlier pager left in memory is still good if it belongs to the checkpoint.
    for (const frame of tenant.frames()) if (!this.isCheckpointed(frame.page)) pool.release(frame);
  }

  get usedCount(): number {
    return this.numbers.used.size;
  }

  get owedCount(): number {
    return this.owed.size;
  }

  read(page: number): Frame {
    this.touches++;
    if (this.readingForEffect && this.isCheckpointed(page)) this.need(page);
    const frame = this.tenant.frameOf(page);
    if (frame !== undefined) {
      this.counts.cacheHits++;
      this.pool.touch(frame);
      return frame;
    }
    this.rows.readPages([page], this.install);
    return this.tenant.frameOf(page) as Frame;
  }

  isResident(page: number): boolean {
    return this.tenant.frameOf(page) !== undefined;
  }

  /** Where a page is, if it is in memory. This does not make it recent, so the next load may evict it. */
  addressOf(page: number): number | undefined {
    this.touches++;
    return this.tenant.addressOf(page);
  }

  /** How many pages each of some readers may load ahead without pushing out the others'. */
  readAheadFor(readers: number): number {
    return Math.min(Math.floor(this.pool.capacity / 8 / readers), PAGES_PER_QUERY);
  }

  /** Loads pages that will soon be read, in one query, which costs little more than half of one each. */
  loadAhead(pages: readonly number[]): void {
    const absent = pages.filter((page) => !this.isResident(page));
    if (absent.length > 1) this.rows.readPages(absent, this.install);
  }

  /** The frame of a page from `allocate` or `shadow`, about to be changed. */
  edit(page: number): Frame {
    const frame = this.read(page);
    this.pool.setDirty(frame, true);
    frame.revision++;
    return frame;
  }

  /** Whether the page belongs to the newest checkpoint, which may not be written yet. */
  isCheckpointed(page: number): boolean {
    return this.numbers.frozen.has(page);
  }

  /** The number under which `page` may be edited. Whoever points to the page must store it. */
  shadow(page: number): number {
    if (!this.isCheckpointed(page)) return page;
    const frame = this.read(page);
    if (frame.dirty && this.pool.isCrowded) this.write(frame);
    const isOwed = frame.dirty;
    this.need(page);
    this.numbers.giveUp(page);
    this.tenant.remove(frame);
    this.tenant.add(frame, this.numbers.take());
    this.pool.setDirty(frame, true);
    // The tree keeps the frame, and with it its hints and its place in the processor's cache.
    if (isOwed) {
      const copy = this.dirtyFrame(page);
      copy.isNode = frame.isNode;
      this.heap.bytes.copyWithin(copy.address, frame.address, frame.address + PAGE_BYTES);
    }
    return frame.page;
  }

  /** A new page, of which the caller must write every byte: the frame may have held another shard's data. */
  allocate(): Frame {
    return this.dirtyFrame(this.numbers.take());
  }

  /** Ends what any witness or hint says of a page, and drops it from memory, unwritten, unless it is owed. */
  forget(page: number): void {
    const frame = this.tenant.frameOf(page);
    if (frame?.dirty && this.owed.has(page)) frame.disown();
    else if (frame) this.pool.release(frame);
  }

  free(page: number): void {
    this.forget(page);
    this.numbers.giveUp(page);
  }

  freeAll(): void {
    for (const { page } of this.tenant.frames()) this.forget(page);
    this.numbers.giveUpAll();
  }

  /** Writes every dirty page that is in use. A frozen checkpoint can no longer be finished. */
  spillAll(): void {
    this.spilled = true;
    this.owed.clear();
    for (const page of this.dirtyPages()) {
      const frame = this.tenant.frameOf(page) as Frame;
      if (this.numbers.used.has(page)) this.write(frame);
      else this.pool.release(frame);
    }
  }

  /** Makes the present pages those of the next checkpoint. */
  freeze(): void {
    this.numbers.freeze();
    this.owed = new Set(this.dirtyPages());
    this.neededByReplay = new PageSet();
    this.storedAndNeeded = 0;
    this.spilled = false;
  }

  /** Writes owed pages until no more than so many are left. */
  payDownTo(left: number): void {
    for (const page of this.owed) {
      if (this.owed.size <= left) return;
      const frame = this.tenant.frameOf(page) as Frame;
      this.write(frame);
      if (!this.numbers.used.has(page)) this.pool.release(frame);
    }
  }

  private dirtyPages(): Int32Array {
    const dirty = this.tenant.frames().filter((frame) => frame.dirty);
    return Int32Array.from(dirty, (frame) => frame.page).sort();
  }

  private dirtyFrame(page: number): Frame {
    const frame = this.pool.acquire(this.tenant, page, this.spill);
    this.pool.setDirty(frame, true);
    return frame;
  }

  private need(page: number): void {
    if (this.neededByReplay.has(page)) return;
    this.neededByReplay.add(page);
    if (this.numbers.stored.has(page)) this.storedAndNeeded++;
  }

  private write(frame: Frame): void {
    this.rows.writePage(frame.page, rowOf(this.heap, frame));
    this.pool.setDirty(frame, false);
    this.owed.delete(frame.page);
    effort.steps += EFFORT.pageWrite;
  }

  private readonly install = (page: number, row: Uint8Array): void => {
    restorePage(this.heap, row, this.pool.acquire(this.tenant, page, this.spill).address);
    if (this.readingForEffect && this.isCheckpointed(page)) this.need(page);
    this.loads++;
    effort.steps += EFFORT.pageLoad;
    this.counts.cacheMisses++;
  };

  private readonly spill = (frame: Frame): void => {
    this.spilled ||= !this.owed.has(frame.page);
    this.write(frame);
  };
}
