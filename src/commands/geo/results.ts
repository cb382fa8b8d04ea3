import { narrow } from "../../numbers/integer.ts";
import type { Reply } from "../../protocol/reply.ts";
import { preciseDistance } from "../../types/geo/distance.ts";
import { positionOf } from "../../types/geo/geohash.ts";
import { search } from "../../types/geo/search.ts";
import type { Keyspace } from "../../types/keyspace.ts";
import { SortedSetBuilder } from "../../types/sorted-set/builder.ts";
import type { SortedSet } from "../../types/sorted-set/sorted-set.ts";
import type { Query } from "./query.ts";
import { coordinatesReply, distanceReply, isNearRounding } from "./values.ts";

function hashReply(score: number): Reply {
  return score < 2 ** 53 ? Math.trunc(Math.abs(score)) : narrow(BigInt(score));
}

function preciseDistanceTo(score: number, { shape, metresPerUnit }: Query): number {
  return preciseDistance(shape.centre, positionOf(score)) / metresPerUnit;
}

function* list(set: SortedSet, query: Query): Iterable<Reply> {
  for (const { member, score, metres } of search(set, query.shape, query)) {
    if (!query.hasDetails) {
      yield member;
      continue;
    }
    const details: Reply[] = [member];
    if (query.withDistance) {
      const distance = metres / query.metresPerUnit;
      details.push(distanceReply(isNearRounding(distance) ? preciseDistanceTo(score, query) : distance));
    }
    if (query.withHash) details.push(hashReply(score));
    if (query.withCoordinates) details.push(coordinatesReply(score));
    yield details;
  }
}

function store(builder: SortedSetBuilder, set: SortedSet, query: Query): number {
  const { shape, storesDistance, any, count } = query;
  // The order matters only where it decides which places are stored.
  const selection = any || count >= set.size ? { order: undefined, count, any: true } : query;
  for (const { member, score } of search(set, shape, selection)) {
    builder.add(member, storesDistance ? preciseDistanceTo(score, query) : score);
  }
  return builder.finish();
}

/** The places that a query finds, or their number if it stores them. */
export function answer(db: Keyspace, set: SortedSet, query: Query): Reply {
  return query.destination
    ? store(new SortedSetBuilder(db, query.destination), set, query)
    : list(set, query);
}
