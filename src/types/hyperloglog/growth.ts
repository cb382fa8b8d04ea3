/**
 * Adding to a sketch only ever raises registers, so a union that had the sketch needs only the raises since.
 *
 * They are noted for dense sketches that some remembered union has. Any other change to a sketch's pages, an undo
 * included, shows in their revisions and ends its growth, so no other write needs to know of this.
 */
import type { Overflow } from "../../storage/overflow.ts";
import type { Frame } from "../../storage/pool.ts";
import { rankOf, registerOf } from "./draft.ts";
import { HEADER_BYTES, raiseDense, registerOffset } from "./format.ts";

/** A union that is further behind merges the sketch again. With this many, all growths take about 1 MB at most. */
const RECENT_RAISES = 32;

const byFirstFrame = new WeakMap<Frame, Growth>();

export class Growth {
  raises = 0;
  /** The first raise from which all were noted one by one. */
  private notedFrom = 0;
  /** A ring of their hashes. */
  private recent: number[] | undefined = undefined;
  private readonly first: Frame;
  private readonly second: Frame;
  private firstRevision: number;
  private secondRevision: number;

  private constructor(first: Frame, second: Frame) {
    this.first = first;
    this.second = second;
    this.firstRevision = first.revision;
    this.secondRevision = second.revision;
  }

  /** Of the dense sketch in these pages, if it is being followed. */
  static find(pages: Overflow): Growth | undefined {
    const growth = byFirstFrame.get(pages.frame(0));
    return growth?.isUnbroken && growth.second === pages.frame(1) ? growth : undefined;
  }

  static follow(pages: Overflow): Growth {
    let growth = Growth.find(pages);
    if (!growth) {
      growth = new Growth(pages.frame(0), pages.frame(1));
      byFirstFrame.set(growth.first, growth);
    }
    return growth;
  }

  get isUnbroken(): boolean {
    return this.first.revision === this.firstRevision && this.second.revision === this.secondRevision;
  }

  /** Reading many other pages may have given its frames to those. */
  liesIn(pages: Overflow): boolean {
    return this.first === pages.frame(0) && this.second === pages.frame(1);
  }

  /** To be called just after a write that did nothing but raise one register, or with no hash, any number. */
  note(hash: number | undefined): void {
    if (hash === undefined) {
      this.notedFrom = this.raises + 1;
    } else {
      this.recent ??= new Array(RECENT_RAISES).fill(0);
      this.recent[this.raises % RECENT_RAISES] = hash;
    }
    this.raises++;
    this.firstRevision = this.first.revision;
    this.secondRevision = this.second.revision;
  }

  /** Makes the raises from the one numbered `from` on in a dense body. Returns false if it no longer has them all. */
  repeatIn(body: Uint8Array, from: number): boolean {
    if (from < this.notedFrom || from < this.raises - RECENT_RAISES) return false;
    for (let raise = from; raise < this.raises; raise++) {
      const hash = (this.recent as number[])[raise % RECENT_RAISES];
      raiseDense(body, registerOffset(registerOf(hash)) - HEADER_BYTES, registerOf(hash), rankOf(hash));
    }
    return true;
  }
}
