/** How long replaying an epoch's journal would take. The clock stands still in production, so we count. */
import type { Pager } from "./pager.ts";

/** What replay spends on each thing, in microseconds. */
const COST = { record: 3, effect: 1.2, byte: 0.005, pageLoad: 25, pageTouch: 0.4 };

/** A small effect's own descent, which is in its price already. */
const TOUCHES_PER_EFFECT = 8;

/** Work that uses no page is added to a pager's `touches` as the number that take as long. */
export const TOUCHES = {
  /** Filling, copying or combining a chunk's plain bits in the work area. */
  chunkPass: 3,
  copyingPositions: 2,
  listingOnes: 12,
  unpackingRegisters: 12,
  packingRegisters: 36,
};

/** For merging or laying out a list of positions. */
export const touchesForPositions = (bytes: number): number => 1 + (bytes >> 6);

export class ReplayCost {
  records = 0;
  private readonly pager: Pager;
  private withoutLoads = 0;

  constructor(pager: Pager) {
    this.pager = pager;
  }

  get microseconds(): number {
    return this.withoutLoads + this.pager.neededByReplay.size * COST.pageLoad;
  }

  /** What the epoch adds when it is replayed after the one before, whose pages are then in memory. */
  get addedMicroseconds(): number {
    return this.withoutLoads + this.pager.storedAndNeeded * COST.pageLoad;
  }

  restart(): void {
    this.records = 0;
    this.withoutLoads = 0;
  }

  countRecord(bytes: number, effects: number): void {
    this.records++;
    this.withoutLoads += COST.record + effects * COST.effect + bytes * COST.byte;
  }

  /** Applies an effect whose cost is not bounded by its size in the journal, and counts what it takes. */
  countBulk<Result>(apply: () => Result): Result {
    const { pager } = this;
    const { touches, loads } = pager;
    const needed = pager.neededByReplay.size;
    pager.readingForEffect = true;
    const result = apply();
    pager.readingForEffect = false;
    const reloads = Math.max(0, pager.loads - loads - (pager.neededByReplay.size - needed));
    this.withoutLoads += (pager.touches - touches) * COST.pageTouch + reloads * COST.pageLoad;
    return result;
  }

  /** `replay` applies a stored record, and returns how many effects it held. */
  countReplay(bytes: number, replay: () => number): void {
    const { pager } = this;
    const { touches } = pager;
    pager.readingForEffect = true;
    const effects = replay();
    pager.readingForEffect = false;
    this.withoutLoads += Math.max(0, pager.touches - touches - TOUCHES_PER_EFFECT * effects) * COST.pageTouch;
    this.countRecord(bytes, effects);
  }
}
