/** One SCAN call, as a series of runs of the directory, which need not all be on one shard. */
import { compare, EMPTY, startsWith } from "../../bytes/bytes.ts";
import { SCAN_BYTES_MAX, SCAN_VISITS_MIN } from "../../limits.ts";
import type { Integer } from "../../numbers/integer.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { runsWithKeyPrefix } from "../../types/directory.ts";
import type { Keyspace } from "../../types/keyspace.ts";
import { type Run, userKey, userKeyAt } from "../../types/layout.ts";
import { Slot } from "../../types/slot.ts";
import { readScanCursor, readScanOptions, type ScanOptions } from "../scan-options.ts";

export interface ScanProgress {
  /** The keys, each followed by its type under WITHTYPE. */
  readonly found: readonly (Uint8Array | string)[];
  readonly keysLeft: number;
  readonly visitsLeft: number;
  readonly bytesLeft: number;
  /** The tree key where the next call goes on, once this one has done enough. */
  readonly stoppedAt: Uint8Array | undefined;
}

export class KeyScan {
  readonly handle: Integer;
  private readonly options: ScanOptions;

  constructor(args: Arguments) {
    this.handle = readScanCursor(args);
    this.options = readScanOptions(args, "keys");
  }

  get start(): ScanProgress {
    const { count } = this.options;
    const visitsLeft = Math.max(count, SCAN_VISITS_MIN);
    return { found: [], keysLeft: count, visitsLeft, bytesLeft: SCAN_BYTES_MAX, stoppedAt: undefined };
  }

  /** What is left to visit. A position from another scan starts again, since no key may be missed. */
  runsFrom(position: Uint8Array | undefined, allowed: Keyspace["prefixes"]): Run[] {
    const runs = runsWithKeyPrefix(this.options.match?.prefix ?? EMPTY, allowed);
    if (!position) return runs;
    const index = runs.findIndex(({ from, to }) => compare(from, position) <= 0 && compare(position, to) < 0);
    if (index < 0) return runs;
    // Going on from another token's key would show how that key sorts among this one's.
    if (allowed && !allowed.some((prefix) => startsWith(userKey(position), prefix))) return runs;
    return [{ from: position, to: runs[index].to }, ...runs.slice(index + 1)];
  }

  visit(db: Keyspace, { from, to }: Run, before: ScanProgress): ScanProgress {
    const { match, type, withType } = this.options;
    const readsRecords = type !== undefined || withType || db.holdsExpiredKeys;
    const found = [...before.found];
    let { keysLeft, visitsLeft, bytesLeft, stoppedAt } = before;
    for (const cursor = db.store.scan(from, to); cursor.next(); ) {
      const key = userKeyAt(cursor);
      // Not even counted, or the number of calls would tell how many there are.
      if (!db.mayUse(key)) continue;
      if (keysLeft === 0 || visitsLeft-- === 0 || bytesLeft <= 0) {
        stoppedAt = cursor.key.slice();
        break;
      }
      bytesLeft -= key.length;
      if (match && !match.matches(key)) continue;
      const slot = readsRecords ? new Slot(db, cursor.key, cursor.storedValue()) : undefined;
      if (slot && (!slot.exists || (type !== undefined && type !== slot.type.toLowerCase()))) continue;
      // Copied, since a view would keep alive the records that were read into the same slab.
      found.push(slot ? key.slice() : key);
      if (slot && withType) found.push(slot.type);
      keysLeft--;
    }
    return { found, keysLeft, visitsLeft, bytesLeft, stoppedAt };
  }
}
