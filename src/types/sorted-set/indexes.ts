/**
 * A sorted set is a header in its key's record, and two parts of a collection.
 *
 *   payload        | size u32 | 1 while the set is small, else 0 |
 *   member index   0, member          -> score
 *   score index    1, score, member   -> nothing, or one byte for a score of -0
 *
 * A set is small until it first has more than 128 members or one of more than 64 bytes. Redis keeps such a set
 * in a list, which shows: ZSCAN returns all of it in order, and a score of -0 is stored as 0.
 *
 * scores.ts gives the form of a score. expiring-indexes.ts adds to this form while any member has an expiry time.
 */
import { allocate, compare, copyInto, EMPTY, successor, writeUint } from "../../bytes/bytes.ts";
import type { Cursor } from "../../storage/cursor.ts";
import type { Store } from "../../storage/store.ts";
import type { Collection } from "../collection.ts";
import {
  isMarked,
  readScore,
  SCORE_BYTES,
  scoreBytes,
  scoreMark,
  withoutNegativeZero,
  writeScore,
} from "./scores.ts";
import { type Entry, MemberWalk, ScoreWalk } from "./walks.ts";

export const SMALL_SET_MEMBERS_MAX = 128;
export const SIZE_BYTES = 4;
export const HEADER_BYTES = SIZE_BYTES + 1;

const SMALL_MEMBER_BYTES_MAX = 64;
const MEMBERS = 0;
const SCORES = 1;

/** Below this many members, or this share of a set, a range is deleted member by member. */
const BULK_MEMBERS_MIN = 256;
const SWEPT_SHARE_MIN = 1 / 8;
/** A member index that is written in no order must fit the cache. */
const REBUILT_MEMBERS_MAX = 500_000;

/** Whether a small set is still small once `member` has brought it to `size`. */
export function staysSmall(size: number, member: Uint8Array): boolean {
  return size <= SMALL_SET_MEMBERS_MAX && member.length <= SMALL_MEMBER_BYTES_MAX;
}

export function header(size: number, isSmall: boolean, expiringCount = 0): Uint8Array {
  const payload = allocate(expiringCount > 0 ? HEADER_BYTES + SIZE_BYTES : HEADER_BYTES);
  if (expiringCount > 0) writeUint(payload, HEADER_BYTES, SIZE_BYTES, expiringCount);
  writeUint(payload, 0, SIZE_BYTES, size);
  payload[SIZE_BYTES] = isSmall ? 1 : 0;
  return payload;
}

/** The two indexes of one set, kept in step. Ranks count from 0 in order of score. */
export class Indexes {
  readonly collection: Collection;
  protected readonly store: Store;
  /** The store's rank of the lowest score, until the next change. */
  protected knownBase: number | undefined = undefined;

  constructor(store: Store, collection: Collection) {
    this.store = store;
    this.collection = collection;
  }

  /** Without a member, where the member index starts. */
  memberKey(member: Uint8Array = EMPTY): Uint8Array {
    return this.collection.key(MEMBERS, member);
  }

  get membersEnd(): Uint8Array {
    return this.collection.key(MEMBERS + 1);
  }

  get scoresEnd(): Uint8Array {
    return this.collection.key(SCORES + 1);
  }

  scoreKey(score: number, member: Uint8Array): Uint8Array {
    const { collection } = this;
    const key = collection.blankKey(SCORES, SCORE_BYTES + member.length);
    writeScore(key, collection.suffixOffset, withoutNegativeZero(score));
    copyInto(member, key, collection.suffixOffset + SCORE_BYTES);
    return key;
  }

  /** The place in the score index just before all the entries with `score`, or just after them. */
  scoreEdge(score: number, after: boolean): Uint8Array {
    const key = this.scoreKey(score, EMPTY);
    // One is added to the last byte, with carry. Even infinity's bytes are not all 0xff.
    for (let index = key.length - 1; after && key[index]++ === 0xff; ) index--;
    return key;
  }

  scoreAt(memberKey: Uint8Array): number | undefined {
    return this.store.decode(memberKey, readScore);
  }

  /** `old` is the score that the member has, if it has one. */
  put(memberKey: Uint8Array, member: Uint8Array, score: number, old?: number): void {
    this.putInMemberIndex(memberKey, score);
    if (old !== undefined) this.store.delete(this.scoreKey(old, member));
    this.putInScoreIndex(member, score);
  }

  putInMemberIndex(memberKey: Uint8Array, score: number): void {
    this.store.put(memberKey, scoreBytes(score));
  }

  putInScoreIndex(member: Uint8Array, score: number): void {
    this.store.add(this.scoreKey(score, member), scoreMark(score));
    this.knownBase = undefined;
  }

  /** Returns whether the member was there. */
  delete(member: Uint8Array): boolean {
    const memberKey = this.memberKey(member);
    const score = this.scoreAt(memberKey);
    if (score === undefined) return false;
    this.store.delete(memberKey);
    this.store.delete(this.scoreKey(score, member));
    this.knownBase = undefined;
    return true;
  }

  /** Deletes `count` entries from rank `start` on: at least one, and not all. */
  deleteRanks(start: number, count: number): void {
    const { store } = this;
    if (count >= BULK_MEMBERS_MIN && this.deleteInBulk(start, count)) return;
    const walk = this.walkUp(start, count);
    const from = walk.cursor.key;
    while (walk.next()) store.delete(this.memberKey(walk.member));
    if (count === 1) store.delete(walk.cursor.key);
    else store.deleteRange(from, successor(walk.cursor.key));
    this.knownBase = undefined;
  }

  /** The number of entries before a place in the score index. */
  rankOf(scoreKey: Uint8Array): number {
    const { base } = this;
    return this.store.rank(scoreKey) - base;
  }

  /** As `rankOf`, and quicker for a command that needs no other rank. */
  countBelow(scoreKey: Uint8Array): number {
    return this.store.count(this.collection.key(SCORES), scoreKey);
  }

  /** The number of members whose bytes sort before `member`, in a set of `size`. */
  membersBelow(member: Uint8Array, size: number): number {
    return this.store.rank(this.memberKey(member)) - (this.base - size);
  }

  walk(from: Uint8Array, to: Uint8Array, reverse = false, count = Infinity): ScoreWalk {
    return new ScoreWalk(this.store.scan(from, to, reverse), this.collection.suffixOffset, count);
  }

  walkUp(start: number, count: number): ScoreWalk {
    const from = start === 0 ? this.collection.key(SCORES) : this.keyAt(start);
    return this.walk(from, this.scoresEnd, false, count);
  }

  /** Walks down from the rank before `end`, or without one from the top. */
  walkDown(end: number | undefined, count: number): ScoreWalk {
    const to = end === undefined ? this.scoresEnd : this.keyAt(end);
    return this.walk(this.collection.key(SCORES), to, true, count);
  }

  walkMembers(cursor: Cursor = this.store.scan(this.memberKey(), this.membersEnd)): MemberWalk {
    return new MemberWalk(cursor, this.collection.suffixOffset);
  }

  entryAt(rank: number): Entry {
    const key = this.keyAt(rank);
    const offset = this.collection.suffixOffset;
    const score = readScore(key, offset);
    const negativeZero = score === 0 && this.store.decode(key, isMarked);
    return { member: key.subarray(offset + SCORE_BYTES), score: negativeZero ? -0 : score };
  }

  /**
   * The score index loses one range, but the members lie all over theirs. If few stay, that is built afresh. If many
   * go, it is read once in order, which loads no page twice. Returns false if one by one is the cheapest.
   */
  private deleteInBulk(start: number, count: number): boolean {
    const { store } = this;
    const size = this.rankOf(this.scoresEnd);
    const kept = size - count;
    if (count < size * SWEPT_SHARE_MIN) return false;
    const from = this.keyAt(start);
    const to = successor(this.keyAt(start + count - 1));
    store.deleteRange(from, to);
    if (kept <= Math.min(count, REBUILT_MEMBERS_MAX)) {
      store.deleteRange(this.memberKey(), this.membersEnd);
      for (const walk = this.walkUp(0, kept); walk.next(); )
        this.putInMemberIndex(this.memberKey(walk.member), walk.score);
    } else {
      for (const walk = this.walkMembers(); walk.next(); ) {
        const key = this.scoreKey(walk.score, walk.member);
        if (compare(from, key) <= 0 && compare(key, to) < 0) store.delete(walk.cursor.key);
      }
    }
    this.knownBase = undefined;
    return true;
  }

  private get base(): number {
    this.knownBase ??= this.store.rank(this.collection.key(SCORES));
    return this.knownBase;
  }

  protected keyAt(rank: number): Uint8Array {
    return this.store.keyAt(this.base + rank);
  }
}
