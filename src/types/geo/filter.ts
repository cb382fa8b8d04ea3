/**
 * The places whose members are in some keys and not in others.
 *
 * Asking the keys about each place is quick when most pass, and looking up each member of the smallest key is
 * quick when that has few. Which holds around a given point cannot be known beforehand. So a search begins the
 * first way, and changes to the second once it has wasted about as much as that costs. Both give the same entries
 * for any range of scores, so the change does not show.
 */
import { EMPTY } from "../../bytes/bytes.ts";
import { MIB } from "../../limits.ts";
import { openFields } from "../hash/hash.ts";
import type { Keyspace } from "../keyspace.ts";
import { StoredSet } from "../set/set.ts";
import { EntryBuffer } from "../sorted-set/entry-buffer.ts";
import type { ScoreRange } from "../sorted-set/ranges.ts";
import { SortedSet } from "../sorted-set/sorted-set.ts";
import type { Walk } from "../sorted-set/walks.ts";
import type { Places } from "./matches.ts";

/** Members that can be looked up in the time that it takes to reach a place and turn it down. */
const LOOKUPS_PER_REFUSAL = 2;
/** Past this, the places that pass are not held, and the search goes on asking. */
const LISTED_BYTES_MAX = 8 * MIB;

/** The members of a set or a sorted set, or the fields of a hash. */
export interface Roster {
  readonly size: number;
  has(member: Uint8Array): boolean;
  members(): Iterable<Uint8Array>;
}

export function rosterOf(set: SortedSet): Roster {
  return {
    size: set.size,
    has: (member) => set.score(member) !== undefined,
    *members() {
      for (const walk = set.walkMembers(); walk.next(); ) yield walk.member;
    },
  };
}

/** Throws WRONGTYPE for another type. An absent key reads as empty. */
export function openRoster(db: Keyspace, key: Uint8Array): Roster {
  const slot = db.slot(key);
  if (slot.type === "set") return new StoredSet(db, slot);
  if (slot.type !== "hash") return rosterOf(new SortedSet(db, slot));
  const fields = openFields(db, key);
  return {
    size: fields.size,
    has: (member) => fields.valueLength(member) !== undefined,
    members: () => fields.list("fields"),
  };
}

/** Places in memory, in a sorted set's order. */
class ListedPlaces {
  readonly size: number;
  private readonly entries: EntryBuffer;
  private readonly order: Uint32Array;

  constructor(entries: EntryBuffer) {
    this.size = entries.count;
    this.entries = entries;
    this.order = entries.sorted(
      (left, right) => entries.scoreAt(left) - entries.scoreAt(right) || entries.compareMembers(left, right),
    );
  }

  countScores({ min, max }: ScoreRange): number {
    return this.countBelow(max) - this.countBelow(min);
  }

  walkScores({ min, max }: ScoreRange): Walk {
    return this.entries.walk(this.order.subarray(this.countBelow(min), this.countBelow(max)));
  }

  private countBelow(score: number): number {
    let low = 0;
    for (let high = this.size; low < high; ) {
      const middle = (low + high) >> 1;
      if (this.entries.scoreAt(this.order[middle]) < score) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

export class FilteredPlaces implements Places {
  readonly isSmall: boolean;
  readonly size: number;
  private readonly set: SortedSet;
  /** Smallest first. */
  private readonly required: readonly Roster[];
  private readonly excluded: readonly Roster[];
  /** How many more places may be turned down before those that pass are listed. */
  private patience: number;
  private listed: ListedPlaces | undefined = undefined;

  constructor(set: SortedSet, required: readonly Roster[], excluded: readonly Roster[]) {
    this.isSmall = set.isSmall;
    this.size = set.size;
    this.set = set;
    this.required = required.toSorted((left, right) => left.size - right.size);
    this.excluded = excluded;
    this.patience = (this.required[0]?.size ?? Infinity) / LOOKUPS_PER_REFUSAL;
  }

  countScores(range: ScoreRange): number {
    return (this.list() ?? this.set).countScores(range);
  }

  walkScores(range: ScoreRange): Walk {
    return this.list()?.walkScores(range) ?? this.passing(this.set.walkScores(range));
  }

  private passes(member: Uint8Array, firstRequired: number): boolean {
    const { required, excluded } = this;
    for (let index = firstRequired; index < required.length; index++)
      if (!required[index].has(member)) return false;
    for (const roster of excluded) if (roster.has(member)) return false;
    return true;
  }

  private passing(all: Walk): Walk {
    const walk = {
      member: EMPTY,
      score: 0,
      next: (): boolean => {
        for (; all.next(); this.patience--) {
          walk.member = all.member;
          walk.score = all.score;
          if (this.passes(walk.member, 0)) return true;
        }
        return false;
      },
    };
    return walk;
  }

  /** The places that pass, once it is time to list them, if they fit. */
  private list(): ListedPlaces | undefined {
    if (this.patience > 0) return this.listed;
    this.patience = Infinity;
    const entries = new EntryBuffer();
    for (const member of this.required[0].members()) {
      const score = this.set.score(member);
      if (score !== undefined && this.passes(member, 1)) entries.add(member, score);
      if (entries.bytes > LISTED_BYTES_MAX) return undefined;
    }
    this.listed = new ListedPlaces(entries);
    return this.listed;
  }
}
