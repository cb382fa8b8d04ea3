/**
 * Union, intersection and difference. Each streams its result in order of member, and holds no more than one
 * member of each source.
 */
import { equal } from "../../bytes/bytes.ts";
import { isInNone, lookupsInAny, lookupsInEach, type Source } from "./lookups.ts";
import { Merge } from "./merge.ts";
import type { Entry } from "./walks.ts";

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

export const union: Operation = function* (unordered, aggregate) {
  const inputs = smallestFirst(unordered);
  const merge = new Merge(inputs.map(({ source }) => source.walkMembers()));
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

function sourcesOf(inputs: readonly Input[]): Source[] {
  return inputs.map(({ source }) => source);
}

export const intersection: Operation = function* (inputs, aggregate) {
  const [first, ...others] = smallestFirst(inputs);
  const lookups = lookupsInEach(first.source, sourcesOf(others));
  for (const walk = first.source.walkMembers(); walk.next(); ) {
    const { member } = walk;
    let total = zeroIfNaN(weigh(aggregate, walk.score, first.weight));
    let index = 0;
    for (; index < lookups.length; index++) {
      const score = lookups[index].score(member);
      if (score === undefined) break;
      // Unlike a union, Redis lets a NaN through here: it resets a sum, and MIN and MAX pass over it.
      total = accumulate(aggregate, total, weigh(aggregate, score, others[index].weight));
    }
    if (index === lookups.length) yield { member, score: total };
  }
};

export const difference: Operation = function* (inputs) {
  const [first, ...others] = sourcesOf(inputs);
  const lookups = lookupsInAny(first, others);
  for (const walk = first.walkMembers(); walk.next(); )
    if (isInNone(lookups, walk.member)) yield { member: walk.member, score: walk.score };
};
