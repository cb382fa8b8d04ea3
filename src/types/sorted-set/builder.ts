import type { Keyspace } from "../keyspace.ts";
import { directoryKey } from "../layout.ts";
import { type Entry, header, Indexes, staysSmall, withoutNegativeZero } from "./indexes.ts";

/**
 * Builds a sorted set of any size apart from every key, and then gives it to its destination. Until then the
 * destination is untouched, so it may be a source. Make every check before the first `add`.
 */
export class SortedSetBuilder {
  private readonly db: Keyspace;
  private readonly treeKey: Uint8Array;
  /** Entries wait here for as long as the set may turn out small. */
  private readonly held: Entry[] = [];
  private indexes: Indexes | undefined = undefined;
  private size = 0;

  constructor(db: Keyspace, destination: Uint8Array) {
    this.db = db;
    this.treeKey = directoryKey(destination);
  }

  /** Each member may come only once. */
  add(member: Uint8Array, score: number): void {
    this.size++;
    if (!this.indexes && staysSmall(this.size, member)) {
      this.held.push({ member, score });
      return;
    }
    this.indexes ??= this.writeHeld(false);
    this.indexes.put(this.indexes.memberKey(member), member, score);
  }

  /** Replaces the destination and its expiry, or deletes it if nothing was added. Returns the size. */
  finish(): number {
    const { db, size, treeKey } = this;
    if (size === 0) {
      db.slotAt(treeKey).delete();
    } else {
      const { collection } = this.indexes ?? this.writeHeld(true);
      db.slotAt(treeKey).replace("zset", header(size, !this.indexes), collection);
    }
    return size;
  }

  private writeHeld(isSmall: boolean): Indexes {
    const indexes = new Indexes(this.db.store, this.db.newCollection());
    for (const { member, score } of this.held) {
      indexes.put(indexes.memberKey(member), member, isSmall ? withoutNegativeZero(score) : score);
    }
    return indexes;
  }
}
