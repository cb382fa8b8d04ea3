/** What the walks of a search share, and the walk in Redis's unsorted order. */
import { EFFORT, spend } from "../../effort.ts";
import type { ScoreRange } from "../sorted-set/ranges.ts";
import type { Entry, Walk } from "../sorted-set/walks.ts";
import type { Cell } from "./cell.ts";
import { leastDistance, quickDistance } from "./distance.ts";
import { positionOf } from "./geohash.ts";
import type { Shape } from "./shapes.ts";

/** What a search reads: a sorted set, or a part of one. Ranges come from `scoresBetween`. */
export interface Places {
  /** Whether it has so few members, and so short, that all may be held at once. */
  readonly isSmall: boolean;
  /** This and `countScores` may be too high. They only guide the search. */
  readonly size: number;
  countScores(range: ScoreRange): number;
  walkScores(range: ScoreRange): Walk;
}

/** A place inside the shape. */
export interface Match extends Entry {
  /** From the shape's centre. */
  readonly metres: number;
}

/** Up to here, measuring all of a cell's places costs less than ruling out some of its quarters. */
const MEASURED_PLACES_MAX = 64;

export function scoresBetween(start: number, end: number): ScoreRange {
  return { min: start, max: end, excludesMin: false, excludesMax: true };
}

/** The distance to a score's position, or undefined if that is outside the shape. */
export function measure(shape: Shape, score: number): number | undefined {
  const position = positionOf(score);
  if (!shape.mayContain(position)) return undefined;
  const metres = quickDistance(shape.centre, position);
  return shape.contains(position, metres) ? metres : undefined;
}

/** The first `count` matches, cell after cell, and by score within each. */
export function* matchesByCell(set: Places, shape: Shape, count: number): Generator<Match> {
  const stack = shape.cells().reverse();
  let left = count;
  for (let cell: Cell | undefined = stack.pop(); cell; cell = stack.pop()) {
    spend(EFFORT.geoCell);
    if (!shape.mayOverlap(cell, leastDistance(shape.centre, cell))) continue;
    const scores = scoresBetween(cell.start, cell.end);
    if (cell.canSplit && set.size > MEASURED_PLACES_MAX && set.countScores(scores) > MEASURED_PLACES_MAX) {
      for (let index = 3; index >= 0; index--) stack.push(cell.quarter(index));
      continue;
    }
    for (const walk = set.walkScores(scores); walk.next(); ) {
      const metres = measure(shape, walk.score);
      if (metres === undefined) continue;
      yield { member: walk.member, score: walk.score, metres };
      if (--left === 0) return;
    }
  }
}
