import { MIB } from "../../limits.ts";
import type { Keyspace } from "../keyspace.ts";
import { EntryBuffer } from "./entry-buffer.ts";
import { IndexLoader, LOADED_MEMBER_BYTES_MAX } from "./index-loader.ts";
import { header, Indexes, SMALL_SET_MEMBERS_MAX, staysSmall } from "./indexes.ts";
import { byMember } from "./merge.ts";
import { scoreBytes, scoreMark, withoutNegativeZero } from "./scores.ts";
import type { Walk } from "./walks.ts";

/** Entries are sorted in batches of this size. */
const BATCH_BYTES = 4 * MIB;

interface Target {
  readonly indexes: Indexes;
  readonly members: IndexLoader;
  readonly scores: IndexLoader;
}

/**
 * Builds a sorted set of any size apart from every key, and then gives it to its destination. Until then the
 * destination is untouched, so it may be a source. Make every check before the first `add`.
 */
export class SortedSetBuilder {
  private readonly db: Keyspace;
  private readonly treeKey: Uint8Array;
  private batch = new EntryBuffer();
  private target: Target | undefined = undefined;
  private size = 0;
  private isSmall = true;

  constructor(db: Keyspace, destination: Uint8Array) {
    this.db = db;
    this.treeKey = db.slot(destination).treeKey;
  }

  /** Each member may come only once. */
  add(member: Uint8Array, score: number): void {
    this.size++;
    this.isSmall &&= staysSmall(this.size, member);
    if (member.length <= LOADED_MEMBER_BYTES_MAX) this.batch.add(member, score);
    else {
      const { indexes } = this.open();
      indexes.put(indexes.memberKey(member), member, score);
    }
    if (this.batch.bytes >= BATCH_BYTES) this.writeBatch();
  }

  /**
   * Adds a range as Redis copies one: into a set that is small, and so stores -0 as 0, until it has grown large
   * or unless `expectedSize` says that it will.
   */
  addRange(walk: Walk, expectedSize: number): void {
    this.isSmall &&= expectedSize <= SMALL_SET_MEMBERS_MAX;
    while (walk.next()) {
      const { member, score } = walk;
      this.add(
        member,
        this.isSmall && staysSmall(this.size + 1, member) ? withoutNegativeZero(score) : score,
      );
    }
  }

  /** Replaces the destination and its expiry, or deletes it if nothing was added. Returns the size. */
  finish(): number {
    const { db, size, treeKey } = this;
    if (size === 0) {
      db.slotAt(treeKey).delete();
    } else {
      const { indexes, members, scores } = this.open();
      if (this.batch.count > 0) this.writeBatch();
      members.finish();
      scores.finish();
      db.slotAt(treeKey).replace("zset", header(size, this.isSmall), indexes.collection);
    }
    return size;
  }

  private writeBatch(): void {
    const { members, scores } = this.open();
    members.add(this.batch.inMemberOrder());
    scores.add(this.batch.inScoreOrder());
    this.batch = new EntryBuffer();
  }

  private open(): Target {
    if (this.target) return this.target;
    const { db } = this;
    const indexes = new Indexes(db.store, db.newCollection());
    const stored = (score: number): number => (this.isSmall ? withoutNegativeZero(score) : score);
    const members = new IndexLoader(db, {
      order: byMember,
      key: ({ member }) => indexes.memberKey(member),
      value: ({ score }) => scoreBytes(stored(score)),
    });
    const scores = new IndexLoader(db, {
      order: (left, right) => left.score - right.score || byMember(left, right),
      key: ({ score, member }) => indexes.scoreKey(score, member),
      value: ({ score }) => scoreMark(stored(score)),
    });
    this.target = { indexes, members, scores };
    return this.target;
  }
}
