/**
 * Union, intersection and difference. Each streams its result in order of member, and holds no more than one
 * member of each source.
 */
import { compare, equal } from "../../bytes/bytes.ts";
import { Merge } from "./merge.ts";
import type { Entry, Walk } from "./walks.ts";

/** All that the algebra asks of a key. */
export interface Source {
  readonly size: number;
  score(member: Uint8Array): number | undefined;
  /** In the order of the members' bytes. */
  walkMembers(): Walk;
}

export const AGGREGATES = ["SUM", "MIN", "MAX", "COUNT"] as const;
export type Aggregate = (typeof AGGREGATES)[number];

export interface Input {
  readonly source: Source;
  weight: number;
}

export type Operation = (inputs: readonly Input[], aggregate: Aggregate) => Iterable<Entry>;

/** Redis takes the smallest source first, and a sum of floats depends on the order. */
function smallestFirst(inputs: readonly Input[]): Input[] {
  return inputs.toSorted((left, right) => left.source.size - right.source.size);
}

/** Infinity times zero, and infinity less infinity, count as 0. */
function zeroIfNaN(score: number): number {
  return Number.isNaN(score) ? 0 : score;
}

function weigh(aggregate: Aggregate, score: number, weight: number): number {
  return aggregate === "COUNT" ? weight : score * weight;
}

function accumulate(aggregate: Aggregate, total: number, score: number): number {
  if (aggregate === "SUM" || aggregate === "COUNT") return zeroIfNaN(total + score);
  // Math.min and Math.max would spread a NaN, and tell -0 from 0.
  const wins = aggregate === "MIN" ? score < total : score > total;
  return wins ? score : total;
}

function merged(inputs: readonly Input[]): Merge {
  return new Merge(inputs.map(({ source }) => source.walkMembers()));
}

export const union: Operation = function* (unordered, aggregate) {
  const inputs = smallestFirst(unordered);
  const merge = merged(inputs);
  const take = (): number => {
    const score = zeroIfNaN(weigh(aggregate, merge.current.score, inputs[merge.index].weight));
    merge.advance();
    return score;
  };
  while (!merge.done) {
    const { member } = merge.current;
    let total = take();
    while (!merge.done && equal(merge.current.member, member)) total = accumulate(aggregate, total, take());
    yield { member, score: total };
  }
};

/** Looks the smallest source's members up in the others, so that their size hardly matters. */
export const intersection: Operation = function* (inputs, aggregate) {
  const [first, ...others] = smallestFirst(inputs);
  for (const walk = first.source.walkMembers(); walk.next(); ) {
    const { member } = walk;
    let total = zeroIfNaN(weigh(aggregate, walk.score, first.weight));
    const inAll = others.every(({ source, weight }) => {
      const score = source.score(member);
      // Unlike a union, Redis lets a NaN through here: it resets a sum, and MIN and MAX pass over it.
      if (score !== undefined) total = accumulate(aggregate, total, weigh(aggregate, score, weight));
      return score !== undefined;
    });
    if (inAll) yield { member, score: total };
  }
};

/** Sources larger than the first are searched and the rest are merged, so none costs more than the smaller. */
export const difference: Operation = function* ([{ source: first }, ...others]) {
  const searched = others.filter(({ source }) => source.size > first.size);
  const merge = merged(others.filter(({ source }) => source.size <= first.size));
  for (const walk = first.walkMembers(); walk.next(); ) {
    const { member } = walk;
    while (!merge.done && compare(merge.current.member, member) < 0) merge.advance();
    if (!merge.done && equal(merge.current.member, member)) continue;
    if (searched.some(({ source }) => source.score(member) !== undefined)) continue;
    yield { member, score: walk.score };
  }
};
