/** How the algebra asks other sources about the members of the first, which come in the order of their bytes. */
import { compare, EMPTY } from "../../bytes/bytes.ts";
import { Merge } from "./merge.ts";
import type { Walk } from "./walks.ts";

/** A source is walked, rather than searched, while it is at most this many times as large as the first. */
const WALKED_RATIO_MAX = 2;
/** Each walk holds a member, and few members get as far as the later sources of an intersection. */
const WALKED_SOURCES_MAX = 4;

export interface Lookup {
  score(member: Uint8Array): number | undefined;
}

/** All that the algebra asks of a key. */
export interface Source extends Lookup {
  readonly size: number;
  /** In the order of the members' bytes. */
  walkMembers(): Walk;
}

/** Answers for members that are asked in order, by keeping a walk level with them. */
class Follower implements Lookup {
  private readonly walk: Walk;
  private hasEntry: boolean;

  constructor(walk: Walk) {
    this.walk = walk;
    this.hasEntry = walk.next();
  }

  score(member: Uint8Array): number | undefined {
    for (const { walk } = this; this.hasEntry; this.hasEntry = walk.next()) {
      const order = compare(walk.member, member);
      if (order >= 0) return order === 0 ? walk.score : undefined;
    }
    return undefined;
  }
}

/** The members of several sources in order, with repeats and without their scores. */
class MergedWalk implements Walk {
  member: Uint8Array = EMPTY;
  readonly score = 0;
  private readonly merge: Merge;
  private hasBegun = false;

  constructor(sources: readonly Source[]) {
    this.merge = new Merge(sources.map((source) => source.walkMembers()));
  }

  next(): boolean {
    const { merge } = this;
    if (this.hasBegun) merge.advance();
    this.hasBegun = true;
    if (!merge.done) this.member = merge.current.member;
    return !merge.done;
  }
}

function isWorthWalking(source: Source, first: Source): boolean {
  return source.size <= WALKED_RATIO_MAX * first.size;
}

/** One for each of the others, so that their size hardly matters. */
export function lookupsInEach(first: Source, others: readonly Source[]): Lookup[] {
  return others.map((source, index) =>
    index < WALKED_SOURCES_MAX && isWorthWalking(source, first) ? new Follower(source.walkMembers()) : source,
  );
}

/** Some that together have the members of the others. The small ones are merged, so none costs much more than the smaller. */
export function lookupsInAny(first: Source, others: readonly Source[]): Lookup[] {
  const walked = others.filter((source) => isWorthWalking(source, first));
  const searched = others.filter((source) => !isWorthWalking(source, first));
  return [new Follower(walked.length === 1 ? walked[0].walkMembers() : new MergedWalk(walked)), ...searched];
}

export function isInAll(lookups: readonly Lookup[], member: Uint8Array): boolean {
  for (const lookup of lookups) if (lookup.score(member) === undefined) return false;
  return true;
}

export function isInNone(lookups: readonly Lookup[], member: Uint8Array): boolean {
  for (const lookup of lookups) if (lookup.score(member) !== undefined) return false;
  return true;
}
