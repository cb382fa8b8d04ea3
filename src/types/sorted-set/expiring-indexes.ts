/**
 * The indexes of a set in which some members expire. To the form in indexes.ts they add:
 *
 *   payload        | ... | members that have a time, u32 |     both counts include those that have expired
 *   member index   0, member           -> score, time u48
 *   score index    1, score, member    -> one byte for a score of -0, time u48
 *   time index     2, time u48, member -> nothing
 *
 * A time is the last Unix millisecond in which the member exists. A member without one is stored as in any set.
 * When every member has one, the latest is the record's deadline (slot.ts), at which the key is gone.
 *
 * An expired member stays until a write reclaims it. Every method here passes over it, and ranks leave it out.
 */
import { allocate, concat, copyInto, EMPTY, readUint, uintBytes, writeUint } from "../../bytes/bytes.ts";
import type { Cursor } from "../../storage/cursor.ts";
import type { Collection } from "../collection.ts";
import { NO_EXPIRY, NO_FIELD, SAME_EXPIRY, TIME_BYTES } from "../hash/fields.ts";
import type { Keyspace } from "../keyspace.ts";
import { Memos } from "../memos.ts";
import type { Slot } from "../slot.ts";
import { Indexes } from "./indexes.ts";
import { LiveRanks } from "./live-ranks.ts";
import { readScore, SCORE_BYTES, scoreMark, writeScore } from "./scores.ts";
import { MemberWalk, ScoreWalk } from "./walks.ts";

const TIMES = 2;

/** Expired members that a write reclaims, besides two for each member that it gives a first time. */
const RECLAIMED_MEMBERS_BASE = 16;

/**
 * A write also reclaims this share of all that wait. Ranks and pops pay for every one of them, so at a fixed number
 * for each write, clearing a backlog would take time in proportion to its square.
 */
const BACKLOG_SHARE = 1 / 32;
/** Bounds that share. A member counts once more for each `BACKLOG_MEMBER_BYTES` of its length. */
const BACKLOG_MEMBERS_MAX = 1024;
const BACKLOG_MEMBER_BYTES = 256;

/** Entries that can be walked in the time that it takes to find the rank of one member. */
const STEPS_PER_LOOKUP = 16;

/** Where the expired members stood at some time. */
interface Survey {
  readonly ranks: LiveRanks;
  readonly now: number;
  readonly expiredCount: number;
}

/** Every change to a set with times rewrites its record. A survey takes 64 KiB at most. */
const surveys = new Memos<Survey>(16);

/** The time that ends a value of either index, after `offset` bytes or one more. */
function timeIn(value: Uint8Array, offset: number): number {
  return value.length < offset + TIME_BYTES
    ? NO_EXPIRY
    : readUint(value, value.length - TIME_BYTES, TIME_BYTES);
}

function hasPassed(time: number, now: number): boolean {
  return time !== NO_EXPIRY && time < now;
}

/** Moves to the next entry of either index that has not expired. */
function nextLive(cursor: Cursor, timeOffset: number, now: number): boolean {
  while (cursor.next()) if (!hasPassed(timeIn(cursor.value(), timeOffset), now)) return true;
  return false;
}

class LiveMemberWalk extends MemberWalk {
  now = 0;

  protected override step(): boolean {
    return nextLive(this.cursor, SCORE_BYTES, this.now);
  }
}

class LiveScoreWalk extends ScoreWalk {
  now = 0;

  protected override step(): boolean {
    return nextLive(this.cursor, 0, this.now);
  }
}

export class ExpiringIndexes extends Indexes {
  /** Members that have a time, whether or not it has passed. */
  expiringCount: number;
  expiredCount: number;
  /** Since the last `reclaim`. */
  hasChanged = false;
  private readonly slot: Slot;
  private readonly now: number;
  private countAtLastReclaim: number;
  /** Until the next change. */
  private knownRanks: LiveRanks | undefined = undefined;

  constructor({ store, now }: Keyspace, slot: Slot, collection: Collection, expiringCount: number) {
    super(store, collection);
    this.slot = slot;
    this.now = now;
    this.expiringCount = this.countAtLastReclaim = expiringCount;
    const anyExpired = expiringCount > 0 && this.scanExpired().next();
    this.expiredCount = anyExpired ? store.count(collection.key(TIMES), this.timeKey(now, EMPTY)) : 0;
  }

  /** For a set that has a member with a time. */
  get latestTime(): number {
    const { collection } = this;
    const cursor = this.store.scan(collection.key(TIMES), collection.key(TIMES + 1), true);
    cursor.next();
    return readUint(cursor.key, collection.suffixOffset, TIME_BYTES);
  }

  /** A time, `NO_EXPIRY` or `NO_FIELD`. */
  expiryAt(memberKey: Uint8Array): number {
    const value = this.liveValue(memberKey);
    return value ? timeIn(value, SCORE_BYTES) : NO_FIELD;
  }

  override scoreAt(memberKey: Uint8Array): number | undefined {
    const value = this.liveValue(memberKey);
    return value && readScore(value, 0);
  }

  /** `expiry` is a time to come, `NO_EXPIRY` or `SAME_EXPIRY`. */
  putExpiring(memberKey: Uint8Array, member: Uint8Array, score: number, expiry: number): void {
    const { store } = this;
    const old = store.get(memberKey);
    const oldTime = old ? timeIn(old, SCORE_BYTES) : NO_EXPIRY;
    const time = expiry !== SAME_EXPIRY ? expiry : hasPassed(oldTime, this.now) ? NO_EXPIRY : oldTime;
    if (old && time === oldTime && readScore(old, 0) === score) return;
    const timeBytes = time === NO_EXPIRY ? EMPTY : uintBytes(time, TIME_BYTES);
    const value = allocate(SCORE_BYTES + timeBytes.length);
    writeScore(value, 0, score);
    copyInto(timeBytes, value, SCORE_BYTES);
    store.put(memberKey, value);
    if (old) this.unindex(member, old);
    store.put(this.scoreKey(score, member), concat(scoreMark(score), timeBytes));
    if (time !== NO_EXPIRY) {
      store.put(this.timeKey(time, member), EMPTY);
      this.expiringCount++;
    }
    this.noteChange();
  }

  override delete(member: Uint8Array): boolean {
    const memberKey = this.memberKey(member);
    const value = this.liveValue(memberKey);
    if (value) this.remove(memberKey, member, value);
    return value !== undefined;
  }

  override deleteRanks(start: number, count: number): void {
    for (const walk = this.walkUp(start, count); walk.next(); ) this.delete(walk.member);
  }

  /** Deletes more expired members than the command has added expiring ones, so that they cannot pile up. */
  reclaim(): void {
    let allowance = RECLAIMED_MEMBERS_BASE + 2 * Math.max(0, this.expiringCount - this.countAtLastReclaim);
    if (this.expiredCount > 0) {
      let share = Math.min(this.expiredCount * BACKLOG_SHARE, BACKLOG_MEMBERS_MAX);
      for (const member of this.expiredMembers()) {
        const memberKey = this.memberKey(member);
        this.remove(memberKey, member, this.store.get(memberKey) as Uint8Array);
        if (--allowance > 0) continue;
        share -= 1 + Math.floor(member.length / BACKLOG_MEMBER_BYTES);
        if (share < 0) break;
      }
    }
    this.countAtLastReclaim = this.expiringCount;
    this.hasChanged = false;
  }

  override rankOf(scoreKey: Uint8Array): number {
    return this.liveRank(super.rankOf(scoreKey));
  }

  override countBelow(scoreKey: Uint8Array): number {
    return this.liveRank(super.countBelow(scoreKey));
  }

  override membersBelow(member: Uint8Array, size: number): number {
    return this.liveRank(super.membersBelow(member, size + this.expiredCount));
  }

  override walk(from: Uint8Array, to: Uint8Array, reverse = false, count = Infinity): ScoreWalk {
    if (this.expiredCount === 0) return super.walk(from, to, reverse, count);
    const walk = new LiveScoreWalk(this.store.scan(from, to, reverse), this.collection.suffixOffset, count);
    walk.now = this.now;
    return walk;
  }

  override walkMembers(cursor?: Cursor): MemberWalk {
    const all = super.walkMembers(cursor);
    if (this.expiredCount === 0) return all;
    const walk = new LiveMemberWalk(all.cursor, this.collection.suffixOffset);
    walk.now = this.now;
    return walk;
  }

  protected override keyAt(rank: number): Uint8Array {
    return super.keyAt(
      this.expiredCount === 0 ? rank : this.ranks.toStored(rank, (start) => this.livenessFrom(start)),
    );
  }

  private liveRank(stored: number): number {
    return this.expiredCount === 0 ? stored : this.ranks.toLive(stored, (start) => this.livenessFrom(start));
  }

  private get ranks(): LiveRanks {
    this.knownRanks ??= (
      this.hasChanged
        ? this.survey(undefined)
        : surveys.use(this.store, this.slot, (known) => this.survey(known))
    ).ranks;
    return this.knownRanks;
  }

  /** `known` is of the same entries. Only those that have expired since then are looked at. */
  private survey(known: Survey | undefined): Survey {
    const { now, expiredCount } = this;
    if (known?.expiredCount === expiredCount) return known;
    const size = super.rankOf(this.scoresEnd);
    // A transaction's time can be earlier than that of the last command.
    const earlier = known && known.expiredCount < expiredCount ? known : undefined;
    const ranks =
      (expiredCount - (earlier?.expiredCount ?? 0)) * STEPS_PER_LOOKUP < size
        ? new LiveRanks(size, this.ranksExpiredSince(earlier?.now ?? 0), earlier?.ranks)
        : new LiveRanks(size, this.walkExpiredRanks());
    return { ranks, now, expiredCount };
  }

  /** Whether each stored entry is live, from a rank on. */
  private *livenessFrom(start: number): Iterable<boolean> {
    for (const cursor = this.store.scan(super.keyAt(start), this.scoresEnd); cursor.next(); )
      yield !hasPassed(timeIn(cursor.value(), 0), this.now);
  }

  private *ranksExpiredSince(time: number): Iterable<number> {
    for (const member of this.expiredMembers(time))
      yield super.rankOf(this.scoreKey(super.scoreAt(this.memberKey(member)) as number, member));
  }

  private *walkExpiredRanks(): Iterable<number> {
    let rank = 0;
    for (const isLive of this.livenessFrom(0)) {
      if (!isLive) yield rank;
      rank++;
    }
  }

  private scanExpired(since = 0): Cursor {
    return this.store.scan(this.timeKey(since, EMPTY), this.timeKey(this.now, EMPTY));
  }

  private *expiredMembers(since = 0): Iterable<Uint8Array> {
    const offset = this.collection.suffixOffset + TIME_BYTES;
    for (const cursor = this.scanExpired(since); cursor.next(); ) yield cursor.suffix(offset);
  }

  private liveValue(memberKey: Uint8Array): Uint8Array | undefined {
    const value = this.store.get(memberKey);
    return value && !hasPassed(timeIn(value, SCORE_BYTES), this.now) ? value : undefined;
  }

  private timeKey(time: number, member: Uint8Array): Uint8Array {
    const { collection } = this;
    const key = collection.blankKey(TIMES, TIME_BYTES + member.length);
    writeUint(key, collection.suffixOffset, TIME_BYTES, time);
    copyInto(member, key, collection.suffixOffset + TIME_BYTES);
    return key;
  }

  private remove(memberKey: Uint8Array, member: Uint8Array, value: Uint8Array): void {
    this.store.delete(memberKey);
    this.unindex(member, value);
    this.noteChange();
  }

  /** Takes a member out of the score and time indexes, given its value in the member index. */
  private unindex(member: Uint8Array, value: Uint8Array): void {
    const time = timeIn(value, SCORE_BYTES);
    this.store.delete(this.scoreKey(readScore(value, 0), member));
    if (time === NO_EXPIRY) return;
    this.store.delete(this.timeKey(time, member));
    this.expiringCount--;
    if (time < this.now) this.expiredCount--;
  }

  private noteChange(): void {
    this.hasChanged = true;
    this.knownBase = this.knownRanks = undefined;
  }
}
