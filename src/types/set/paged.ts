/** The form of a large set, which set.ts lays out. */
import { EMPTY, successor, uintBytes } from "../../bytes/bytes.ts";
import type { Integer } from "../../numbers/integer.ts";
import type { Entries } from "../../storage/tree.ts";
import type { Collection } from "../collection.ts";
import type { Keyspace } from "../keyspace.ts";
import { resumeScan } from "../scan-cursors.ts";
import { scanPart } from "../scan-part.ts";
import type { Span } from "../sorted-set/ranges.ts";
import { type Entry, MemberWalk, type Walk } from "../sorted-set/walks.ts";

/** What each member scores where a set stands in for a sorted set. */
export const MEMBER_SCORE = 1;
export const SIZE_BYTES = 4;

const MEMBERS = 0;

class PagedWalk extends MemberWalk {
  override get score(): number {
    return MEMBER_SCORE;
  }
}

/** Ranks and walks follow the order of the members' bytes. */
export class Paged {
  readonly collection: Collection;
  size: number;
  private readonly db: Keyspace;
  /** The store's rank of the first member. */
  private base: number | undefined = undefined;

  constructor(db: Keyspace, collection: Collection, size: number) {
    this.db = db;
    this.collection = collection;
    this.size = size;
  }

  get payload(): Uint8Array {
    return uintBytes(this.size, SIZE_BYTES);
  }

  has(member: Uint8Array): boolean {
    return this.db.store.has(this.collection.key(MEMBERS, member));
  }

  /** `rank` must be below `size`, and nothing outside this set may have changed since the first call. */
  at(rank: number): Uint8Array {
    const { store } = this.db;
    this.base ??= store.rank(this.collection.prefix);
    return store.keyAt(this.base + rank).subarray(this.collection.suffixOffset);
  }

  add(member: Uint8Array): boolean {
    const added = this.db.store.add(this.collection.key(MEMBERS, member), EMPTY);
    if (added) this.size++;
    return added;
  }

  /** None of them may be in the set yet. */
  addDistinct(members: Iterator<Uint8Array>): void {
    const entries: Entries = {
      key: EMPTY,
      value: EMPTY,
      next: () => {
        const { done, value } = members.next();
        if (done) return false;
        entries.key = this.collection.key(MEMBERS, value);
        this.size++;
        return true;
      },
    };
    this.db.store.putAll(entries);
  }

  delete(member: Uint8Array): boolean {
    const deleted = this.db.store.delete(this.collection.key(MEMBERS, member));
    if (deleted) this.size--;
    return deleted;
  }

  *members(): Generator<Uint8Array> {
    const { suffixOffset } = this.collection;
    for (const cursor = this.db.store.scan(...this.bounds); cursor.next(); )
      yield cursor.suffix(suffixOffset);
  }

  *range({ start, end }: Span, reverse: boolean): Iterable<Uint8Array> {
    if (start === end) return;
    const { collection } = this;
    const from = collection.key(MEMBERS, this.at(start));
    const to = successor(collection.key(MEMBERS, this.at(end - 1)));
    for (const cursor = this.db.store.scan(from, to, reverse); cursor.next(); )
      yield cursor.suffix(collection.suffixOffset);
  }

  walkMembers(): Walk {
    return new PagedWalk(this.db.store.scan(...this.bounds), this.collection.suffixOffset);
  }

  scan(handle: Integer, count: number, visit: (entry: Entry) => void): number {
    const { db } = this;
    const walk = new PagedWalk(resumeScan(db, handle, ...this.bounds), this.collection.suffixOffset);
    return scanPart(db, walk, count, visit);
  }

  private get bounds(): [from: Uint8Array, to: Uint8Array] {
    return [this.collection.key(MEMBERS), this.collection.key(MEMBERS + 1)];
  }
}
