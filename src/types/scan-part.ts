import { EMPTY, sharedPrefixLength } from "../bytes/bytes.ts";
import { SCAN_BYTES_MAX } from "../limits.ts";
import type { Keyspace } from "./keyspace.ts";
import { suspendScan } from "./scan-cursors.ts";
import type { Entry, MemberWalk } from "./sorted-set/walks.ts";

/**
 * One call's share of a scan over a collection: visits up to `count` entries of a walk that `resumeScan` opened.
 * Returns the handle for the next call, or 0 at the end.
 */
export function scanPart(
  db: Keyspace,
  walk: MemberWalk,
  count: number,
  visit: (entry: Entry) => void,
): number {
  let previous = EMPTY;
  for (let visited = 0, bytes = 0; walk.next(); visited++) {
    const { cursor, member } = walk;
    bytes += cursor.keyLength;
    if (visited === count || (visited > 0 && bytes > SCAN_BYTES_MAX)) {
      // The position is stored, and a member may be long: keep just enough to tell it from the last.
      const spared = member.length - sharedPrefixLength(previous, member) - 1;
      return suspendScan(db, spared > 0 ? cursor.key.subarray(0, -spared) : cursor.key);
    }
    visit(walk);
    previous = member;
  }
  return 0;
}
