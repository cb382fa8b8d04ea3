import { Double, type Reply, Shaped } from "../../protocol/reply.ts";
import type { Walk } from "../../types/sorted-set/walks.ts";

/** Members, each followed by its score if `withScores`. RESP3 pairs the two up. */
export function membersReply(items: Iterable<Reply>, withScores: boolean): Reply {
  return withScores ? new Shaped("pairs", items) : items;
}

function* itemsOf(walk: Walk, withScores: boolean): Iterable<Reply> {
  while (walk.next()) {
    yield walk.member;
    if (withScores) yield new Double(walk.score);
  }
}

export function entriesReply(walk: Walk, withScores: boolean): Reply {
  return membersReply(itemsOf(walk, withScores), withScores);
}
