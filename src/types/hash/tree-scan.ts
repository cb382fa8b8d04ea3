/**
 * HSCAN over a hash in the tree. A field changes part when it gains or loses an expiry, so both parts are walked
 * together, in the order of their fields, and a scan misses none that moves meanwhile.
 */
import { compare, EMPTY, prefixEnd, readUint, sharedPrefixLength } from "../../bytes/bytes.ts";
import { SCAN_BYTES_MAX, SCAN_VISITS_MIN } from "../../limits.ts";
import type { Cursor } from "../../storage/cursor.ts";
import type { Collection } from "../collection.ts";
import type { Keyspace } from "../keyspace.ts";
import { resumeScan, suspendScan } from "../scan-cursors.ts";
import { EXPIRING, PERMANENT, type ScanRequest, TIME_BYTES } from "./fields.ts";

export function scanTree(
  db: Keyspace,
  collection: Collection,
  hasExpiring: boolean,
  { handle, count, match, columns }: ScanRequest,
  found: Uint8Array[],
): number {
  const { suffixOffset } = collection;
  const advance = (cursor: Cursor): Uint8Array | undefined =>
    cursor.next() ? cursor.suffix(suffixOffset) : undefined;
  const prefix = match?.prefix ?? EMPTY;
  const from = collection.key(PERMANENT, prefix);
  const permanent = resumeScan(db, handle, from, prefixEnd(from));
  const expiring = db.store.scan(
    collection.key(EXPIRING, permanent.key.subarray(suffixOffset)),
    prefixEnd(collection.key(EXPIRING, prefix)),
  );
  let nextPermanent = advance(permanent);
  let nextExpiring = hasExpiring ? advance(expiring) : undefined;
  let previous = EMPTY;
  for (let visits = 0, taken = 0, bytes = 0; ; visits++) {
    const expires =
      nextExpiring !== undefined && (!nextPermanent || compare(nextExpiring, nextPermanent) < 0);
    const field = expires ? nextExpiring : nextPermanent;
    if (!field) return 0;
    const stored = (expires ? expiring : permanent).storedValue();
    const isLive = !expires || readUint(stored.head, 0, TIME_BYTES) >= db.now;
    const isWanted = isLive && (!match || match.matches(field));
    bytes += field.length + (isWanted && columns !== "fields" ? stored.length : 0);
    // An entry past the allowance waits for the next call, where it may have the whole reply to itself.
    if (
      taken === count ||
      visits === Math.max(count, SCAN_VISITS_MIN) ||
      (visits > 0 && bytes > SCAN_BYTES_MAX)
    ) {
      // The position is stored, and a field may be long: keep just enough to tell it from the last.
      return suspendScan(
        db,
        collection.key(PERMANENT, field.subarray(0, sharedPrefixLength(previous, field) + 1)),
      );
    }
    if (isWanted) {
      taken++;
      if (columns !== "values") found.push(field);
      if (columns !== "fields") found.push(stored.read(expires ? TIME_BYTES : 0));
    }
    previous = field;
    if (expires) nextExpiring = advance(expiring);
    else nextPermanent = advance(permanent);
  }
}
