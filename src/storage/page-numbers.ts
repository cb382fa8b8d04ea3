/** Which of a shard's page numbers the tree uses, and which others are kept from it for a checkpoint's sake. */
import { PageSet } from "./page-set.ts";

/** Page 0 stands for "no page". */
const FIRST_PAGE = 1;

const HELD_CHECKPOINTS = 4;

export class PageNumbers {
  used: PageSet;
  /** The pages of the checkpoint in force. */
  stored: PageSet;
  /** The pages that must not change: those of a checkpoint that is being written, or else `stored`. */
  frozen: PageSet;
  /** The numbers that no new page may take. */
  reserved: PageSet;
  /** The highest that `gained` has been. Replay would need so many more dirty pages than at the last `freeze`. */
  mostGained = 0;
  /** Pages taken since then, less those given up that were not stored. */
  private gained = 0;
  /** The pages of pinned checkpoints (pins.ts), if there are any. */
  private pinned: PageSet | undefined = undefined;
  /** The pages of a checkpoint that is being verified, and the later checkpoints for which they are still kept. */
  private held: { readonly pages: PageSet; checkpointsLeft: number } | undefined = undefined;
  private lowestFree = FIRST_PAGE;

  constructor(storedPages: Uint8Array) {
    this.used = new PageSet(storedPages);
    this.stored = new PageSet(storedPages);
    this.frozen = this.stored;
    this.reserved = this.stored;
  }

  take(): number {
    const page = this.used.firstOutside(this.reserved, this.lowestFree);
    this.used.add(page);
    this.lowestFree = page + 1;
    if (++this.gained > this.mostGained) this.mostGained = this.gained;
    return page;
  }

  giveUp(page: number): void {
    this.used.delete(page);
    if (!this.stored.has(page)) this.gained--;
    if (page < this.lowestFree && !this.reserved.has(page)) this.lowestFree = page;
  }

  giveUpAll(): void {
    this.used = new PageSet();
    this.lowestFree = FIRST_PAGE;
  }

  /** Makes the pages in use those of the next checkpoint. */
  freeze(): void {
    this.frozen = new PageSet(this.used.bits);
    this.gained = this.mostGained = 0;
    this.reserve();
  }

  /** Notes that the frozen pages are the checkpoint in force. */
  noteCheckpoint(): void {
    this.stored = this.frozen;
    if (this.held && this.held.checkpointsLeft-- === 0) this.held = undefined;
    this.reserve();
  }

  /** Keeps new pages off the numbers in `pinned`, in place of any that it was given before. */
  pin(pinned: PageSet | undefined): void {
    this.pinned = pinned;
    this.reserve();
  }

  /** As a pin, in memory only, for pages that are reserved now. It lapses unless it is renewed. */
  hold(pages: PageSet | undefined): void {
    this.held = pages && { pages, checkpointsLeft: HELD_CHECKPOINTS };
  }

  isHolding(pages: PageSet): boolean {
    return this.held?.pages === pages;
  }

  private reserve(): void {
    const sets = new Set([this.stored, this.frozen, this.pinned, this.held?.pages]);
    const kept = [...sets].flatMap((set) => (set ? [set.bits] : []));
    this.reserved = kept.length > 1 ? PageSet.union(kept) : this.stored;
    this.lowestFree = FIRST_PAGE;
  }
}
