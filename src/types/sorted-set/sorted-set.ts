/** A sorted set as commands see it. indexes.ts gives the stored form. */
import { compare, readUint } from "../../bytes/bytes.ts";
import type { Integer } from "../../numbers/integer.ts";
import { ReplyError } from "../../protocol/errors.ts";
import { NO_EXPIRY, NO_FIELD, SAME_EXPIRY } from "../hash/fields.ts";
import type { Keyspace } from "../keyspace.ts";
import { checkMemberSize } from "../member-size.ts";
import { resumeScan } from "../scan-cursors.ts";
import { scanPart } from "../scan-part.ts";
import type { Slot } from "../slot.ts";
import { type AddOptions, admits } from "./add-options.ts";
import { ExpiringIndexes } from "./expiring-indexes.ts";
import { HEADER_BYTES, header, Indexes, SIZE_BYTES, SMALL_SET_MEMBERS_MAX, staysSmall } from "./indexes.ts";
import {
  EMPTY_SPAN,
  firstRunBetween,
  type MemberRange,
  type ScoreRange,
  type Span,
  spanBetween,
} from "./ranges.ts";
import { withoutNegativeZero } from "./scores.ts";
import { type Entry, NO_ENTRIES, type Walk } from "./walks.ts";

/** Throws WRONGTYPE for another type. An absent key reads as empty, and the first member creates it. */
export function openSortedSet(db: Keyspace, key: Uint8Array): SortedSet {
  return new SortedSet(db, db.slot(key));
}

export class SortedSet {
  /** Like all else here, it leaves out members that have expired. */
  size = 0;
  isSmall = true;
  private readonly db: Keyspace;
  private readonly slot: Slot;
  private indexes: Indexes | undefined = undefined;
  /** The same object, if a member has an expiry time or is being given one. */
  private expiring: ExpiringIndexes | undefined = undefined;

  constructor(db: Keyspace, slot: Slot) {
    this.db = db;
    this.slot = slot;
    if (!slot.holds("zset") || !slot.collection) return;
    const { head } = slot.record;
    this.size = readUint(head, slot.payloadOffset, SIZE_BYTES);
    this.isSmall = head[slot.payloadOffset + SIZE_BYTES] === 1;
    if (slot.payloadLength === HEADER_BYTES) {
      this.indexes = new Indexes(db.store, slot.collection);
    } else {
      const expiringCount = readUint(slot.payload(), HEADER_BYTES, SIZE_BYTES);
      this.indexes = this.expiring = new ExpiringIndexes(db, slot, slot.collection, expiringCount);
      this.size -= this.expiring.expiredCount;
    }
  }

  get all(): Span {
    return { start: 0, end: this.size };
  }

  get hasExpiries(): boolean {
    return this.expiring !== undefined;
  }

  score(member: Uint8Array): number | undefined {
    return this.indexes?.scoreAt(this.indexes.memberKey(member));
  }

  /** The rank of a member that has `score`. */
  rank(member: Uint8Array, score: number): number {
    return this.indexes?.countBelow(this.indexes.scoreKey(score, member)) ?? 0;
  }

  /** A time, `NO_EXPIRY` or `NO_FIELD`. */
  expiryOf(member: Uint8Array): number {
    const { expiring } = this;
    if (expiring) return expiring.expiryAt(expiring.memberKey(member));
    return this.score(member) === undefined ? NO_FIELD : NO_EXPIRY;
  }

  /** An upper bound: it includes expired members that have not been reclaimed. */
  countScores(range: ScoreRange): number {
    const { indexes } = this;
    return indexes ? this.db.store.count(lowEdge(indexes, range), highEdge(indexes, range)) : 0;
  }

  /** Walks a range of scores without counting ranks. It passes any expired members one by one. */
  walkScores(range: ScoreRange, reverse = false, count = Infinity): Walk {
    const { indexes } = this;
    return indexes?.walk(lowEdge(indexes, range), highEdge(indexes, range), reverse, count) ?? NO_ENTRIES;
  }

  spanOfScores(range: ScoreRange): Span {
    const { indexes } = this;
    if (!indexes) return EMPTY_SPAN;
    const start = range.min === -Infinity && !range.excludesMin ? 0 : indexes.rankOf(lowEdge(indexes, range));
    const reachesTop = range.max === Infinity && !range.excludesMax;
    return spanBetween(start, reachesTop ? this.size : indexes.rankOf(highEdge(indexes, range)));
  }

  /**
   * Meant for a set whose scores are all equal, so that both indexes have the same order. Redis leaves any other
   * case unspecified. For a small set this finds the same range as Redis even then.
   */
  spanOfMembers({ from, to }: MemberRange, reverse: boolean): Span {
    const { indexes, size } = this;
    if (!indexes || !from || (to && compare(from, to) >= 0)) return EMPTY_SPAN;
    if (this.isSmall && this.entryAt(0).score !== this.entryAt(size - 1).score) {
      const members: Uint8Array[] = [];
      for (const walk = this.walk(this.all); walk.next(); ) members.push(walk.member);
      return firstRunBetween(members, from, to, reverse);
    }
    return spanBetween(indexes.membersBelow(from, size), to ? indexes.membersBelow(to, size) : size);
  }

  walk({ start, end }: Span, reverse = false): Walk {
    if (!this.indexes || start === end) return NO_ENTRIES;
    if (!reverse) return this.indexes.walkUp(start, end - start);
    return this.indexes.walkDown(end < this.size ? end : undefined, end - start);
  }

  /** Walks the whole set in the order of its members' bytes. */
  walkMembers(): Walk {
    return this.indexes?.walkMembers() ?? NO_ENTRIES;
  }

  /** `rank` must be below `size`. */
  entryAt(rank: number): Entry {
    return (this.indexes as Indexes).entryAt(rank);
  }

  /** Visits about `count` entries from where `handle` left off, and returns the next handle, or 0 at the end. */
  scan(handle: Integer, count: number, visit: (entry: Entry) => void): number {
    const { db, indexes } = this;
    if (!indexes || this.isSmall) {
      for (const walk = this.walk(this.all); walk.next(); ) visit(walk);
      return 0;
    }
    const walk = indexes.walkMembers(resumeScan(db, handle, indexes.memberKey(), indexes.membersEnd));
    return scanPart(db, walk, count, visit);
  }

  /**
   * Gives each member its score and `expiry`, as far as the options allow, and returns ZADD's count. `expiry` is
   * `NO_EXPIRY`, `SAME_EXPIRY` or a time. One that has come removes the members instead.
   */
  add(
    scores: readonly number[],
    memberAt: (index: number) => Uint8Array,
    options: AddOptions,
    expiry: number = NO_EXPIRY,
  ): number {
    for (let index = 0; index < scores.length; index++) checkMemberSize(memberAt(index).length);
    if (!this.indexes && options.onlyExisting) return 0;
    if (expiry >= 0 && expiry <= this.db.now) {
      const admitted = [...scores.keys()].filter((index) =>
        admits(options, this.score(memberAt(index)), scores[index]),
      );
      this.remove(admitted.length, (index) => memberAt(admitted[index]));
      return 0;
    }
    const indexes = expiry >= 0 ? this.expiringIndexes() : this.writableIndexes();
    const { size, isSmall } = this;
    if (scores.length > SMALL_SET_MEMBERS_MAX) this.isSmall = false;
    let changed = 0;
    for (let index = 0; index < scores.length; index++) {
      const score = scores[index];
      const member = memberAt(index);
      const memberKey = indexes.memberKey(member);
      const old = indexes.scoreAt(memberKey);
      if (!admits(options, old, score)) continue;
      this.put(indexes, memberKey, member, score, old, expiry);
      if (score !== old) changed++;
    }
    if (this.size !== size || (changed > 0 && this.isSmall !== isSmall)) this.saveHeader();
    else this.save();
    return options.countsChanged ? changed : this.size - size;
  }

  /** Returns the new score, or undefined if the options forbid the change. */
  increment(member: Uint8Array, amount: number, options: AddOptions): number | undefined {
    checkMemberSize(member.length);
    if (!this.indexes && options.onlyExisting) return undefined;
    const indexes = this.writableIndexes();
    const memberKey = indexes.memberKey(member);
    const old = indexes.scoreAt(memberKey);
    const score = old === undefined ? amount : old + amount;
    if (!admits(options, old, score)) return undefined;
    if (Number.isNaN(score)) throw new ReplyError("ERR resulting score is not a number (NaN)");
    this.put(indexes, memberKey, member, score, old, SAME_EXPIRY);
    if (old === undefined) this.saveHeader();
    else this.save();
    return score;
  }

  /** For a member that exists. `expiry` is a time to come, or `NO_EXPIRY`. End such changes with `save`. */
  setExpiry(member: Uint8Array, expiry: number): void {
    const indexes = this.expiringIndexes();
    const memberKey = indexes.memberKey(member);
    indexes.putExpiring(memberKey, member, indexes.scoreAt(memberKey) as number, expiry);
  }

  save(): void {
    if (this.expiring?.hasChanged) this.saveHeader();
  }

  /** Returns whether the member was there. */
  delete(member: Uint8Array): boolean {
    return this.remove(1, () => member) > 0;
  }

  /** Returns how many of the members were there. */
  remove(count: number, memberAt: (index: number) => Uint8Array): number {
    let removed = 0;
    for (let index = 0; index < count; index++) if (this.indexes?.delete(memberAt(index))) removed++;
    return this.shrink(removed);
  }

  /** Returns the number removed. */
  removeSpan({ start, end }: Span): number {
    const count = end - start;
    // A set that is emptied goes with its key, in one step.
    if (count > 0 && count < this.size) this.indexes?.deleteRanks(start, count);
    return this.shrink(count);
  }

  private writableIndexes(): Indexes {
    this.indexes ??= new Indexes(this.db.store, this.db.newCollection());
    return this.indexes;
  }

  private expiringIndexes(): ExpiringIndexes {
    this.expiring ??= new ExpiringIndexes(this.db, this.slot, this.writableIndexes().collection, 0);
    this.indexes = this.expiring;
    return this.expiring;
  }

  private put(
    indexes: Indexes,
    memberKey: Uint8Array,
    member: Uint8Array,
    score: number,
    old: number | undefined,
    expiry: number,
  ): void {
    if (score === old && !this.expiring) return;
    if (old === undefined) this.size++;
    this.isSmall &&= staysSmall(this.size, member);
    // 0 and -0 are equal, and neither replaces the other.
    const stored = score === old ? old : this.isSmall ? withoutNegativeZero(score) : score;
    if (this.expiring) this.expiring.putExpiring(memberKey, member, stored, expiry);
    else indexes.put(memberKey, member, stored, old);
  }

  private shrink(removed: number): number {
    if (removed === 0) return 0;
    this.size -= removed;
    if (this.size > 0) {
      this.saveHeader();
    } else {
      this.slot.delete();
      this.indexes = this.expiring = undefined;
    }
    return removed;
  }

  private saveHeader(): void {
    const { slot, expiring } = this;
    expiring?.reclaim();
    const stored = this.size + (expiring?.expiredCount ?? 0);
    const payload = header(stored, this.isSmall, expiring?.expiringCount);
    const deadline = expiring?.expiringCount === stored ? expiring.latestTime : undefined;
    slot.replace("zset", payload, this.indexes?.collection, slot.expiresAt, deadline);
  }
}

function lowEdge(indexes: Indexes, { min, excludesMin }: ScoreRange): Uint8Array {
  return indexes.scoreEdge(min, excludesMin === true);
}

function highEdge(indexes: Indexes, { max, excludesMax }: ScoreRange): Uint8Array {
  return indexes.scoreEdge(max, excludesMax !== true);
}
