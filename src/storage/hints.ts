/**
 * Where keys were last found, by their hash, so that using one again needs no descent. A hint is only a guess:
 * the tree checks that the frame is still one of its leaves, and then searches that leaf.
 *
 *   hint = | 5 bits of the hash | index in the leaf, 11 bits | frame, 16 bits |
 *
 * A hash has two places, the newer hint first.
 */

/** About as many as a leaf has short keys. They take a sixteenth as much memory as the pool. */
const HINTS_PER_FRAME = 128;
const CHECK_SHIFT = 27;
const INDEX_SHIFT = 16;
const INDEX_MASK = 0x7ff;
const FRAME_MASK = 0xffff;

export const frameIn = (hint: number): number => hint & FRAME_MASK;
export const indexIn = (hint: number): number => (hint >> INDEX_SHIFT) & INDEX_MASK;

export class Hints {
  private readonly table: Int32Array;
  private readonly placeMask: number;
  private lastStamp = 0;

  constructor(frames: number) {
    const length = 2 ** Math.round(Math.log2(frames * HINTS_PER_FRAME));
    this.table = new Int32Array(length);
    this.placeMask = length - 2;
  }

  /** A number for a tree to put on its leaves' frames. A frame loses it when the pool takes it back. */
  newStamp(): number {
    return ++this.lastStamp;
  }

  /** Loads a hash's place, with no branch that would have to wait for it. */
  touch(hash: number): number {
    return this.table[hash & this.placeMask];
  }

  /** A hint whose frame is 0 stands for none. */
  recall(hash: number): number {
    const { table } = this;
    const place = hash & this.placeMask;
    if ((table[place] ^ hash) >> CHECK_SHIFT === 0) return table[place];
    return (table[place + 1] ^ hash) >> CHECK_SHIFT === 0 ? table[place + 1] : 0;
  }

  note(hash: number, frame: number, index: number): void {
    const { table } = this;
    const place = hash & this.placeMask;
    if ((table[place] ^ hash) >> CHECK_SHIFT !== 0) table[place + 1] = table[place];
    table[place] = ((hash >> CHECK_SHIFT) << CHECK_SHIFT) | (index << INDEX_SHIFT) | frame;
  }
}
