/** Walks over the indexes of a sorted set, which indexes.ts lays out. */
import { EMPTY } from "../../bytes/bytes.ts";
import type { Cursor } from "../../storage/cursor.ts";
import { isMarked, readScore, SCORE_BYTES } from "./scores.ts";

export interface Entry {
  readonly member: Uint8Array;
  readonly score: number;
}

/** Stands on one entry after another: `for (const walk = ...; walk.next(); ) use(walk.member, walk.score)`. */
export interface Walk extends Entry {
  next(): boolean;
  /** Copies the current entry out of the slab that it would keep alive, for a walk that may stand long. */
  detach?(): void;
}

export const NO_ENTRIES: Walk = { member: EMPTY, score: 0, next: () => false };

/** A walk in order of member. */
export class MemberWalk implements Walk {
  member: Uint8Array = EMPTY;
  readonly cursor: Cursor;
  private readonly offset: number;

  constructor(cursor: Cursor, offset: number) {
    this.cursor = cursor;
    this.offset = offset;
  }

  get score(): number {
    return this.cursor.decode(readScore);
  }

  next(): boolean {
    if (!this.step()) return false;
    this.member = this.cursor.suffix(this.offset);
    return true;
  }

  detach(): void {
    this.cursor.detach();
    this.member = this.cursor.suffix(this.offset);
  }

  protected step(): boolean {
    return this.cursor.next();
  }
}

/** A walk in order of score, of at most `remaining` entries. */
export class ScoreWalk implements Walk {
  score = 0;
  readonly cursor: Cursor;
  private readonly offset: number;
  private remaining: number;

  constructor(cursor: Cursor, offset: number, remaining: number) {
    this.cursor = cursor;
    this.offset = offset;
    this.remaining = remaining;
  }

  get member(): Uint8Array {
    return this.cursor.suffix(this.offset + SCORE_BYTES);
  }

  next(): boolean {
    const { cursor } = this;
    if (this.remaining-- <= 0 || !this.step()) return false;
    const score = readScore(cursor.keyBytes, cursor.keyStart + this.offset);
    this.score = score === 0 && cursor.decode(isMarked) ? -0 : score;
    return true;
  }

  protected step(): boolean {
    return this.cursor.next();
  }
}
