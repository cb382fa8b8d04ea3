import { Double, type Reply } from "../../protocol/reply.ts";
import type { Walk } from "../../types/sorted-set/indexes.ts";

/** A flat array of members, each followed by its score if asked. */
export function* entriesReply(walk: Walk, withScores: boolean): Iterable<Reply> {
  while (walk.next()) {
    yield walk.member;
    if (withScores) yield new Double(walk.score);
  }
}
