/** What a split asks of the shards that it has locked. */
import { compare } from "../../bytes/bytes.ts";
import { ByteReader } from "../../bytes/reader.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import { BOUNDARY_BYTES_MAX } from "../../limits.ts";
import { type KeyRange, type Run, routingKey, runsOf, userKey } from "../../types/layout.ts";
import { Slot } from "../../types/slot.ts";
import type { Split } from "../shard-map.ts";
import type { Context } from "../spanning/operations.ts";
import { heaviestOf, sampleKeys } from "./cut.ts";

/** Leaves of a key that are read to judge its size. */
const MEASURED_LEAVES = 256;

/** A key counts as at least this many bytes, for the time that moving it takes. */
const KEY_COST_BYTES = 512;

export const splitOperations = {
  /** A key or tag moves in one transaction, so a split leaves in place the side with the largest, if that is large. */
  prefersMovingLower({ runner: { db }, settings }: Context, goal: Uint8Array): boolean {
    const largeBytes = settings.largeKeyBytes;
    if (db.store.storedBytes <= largeBytes) return false;
    const heaviest = heaviestOf(sampleKeys(db));
    return heaviest !== undefined && heaviest.weight > largeBytes && compare(heaviest.low, goal) >= 0;
  },

  /** Where the boundary is once the next slice has left a shard that owns `range`. It never cuts a tag. */
  nextBoundary(
    { runner: { db }, settings }: Context,
    range: KeyRange,
    { goal, takesLower }: Split,
  ): Uint8Array {
    const leaving = takesLower ? { start: range.start, end: goal } : { start: goal, end: range.end };
    const walks = runsOf(leaving)
      .map(({ from, to }) => db.store.scan(from, to, !takesLower))
      .filter((cursor) => cursor.next());
    const routingOf = ({ key }: { key: Uint8Array }): Uint8Array => routingKey(userKey(key));
    const direction = takesLower ? 1 : -1;
    for (let bytes = 0, previous = goal; walks.length > 0; ) {
      const [next] = walks.sort((left, right) => direction * compare(routingOf(left), routingOf(right)));
      const start = routingOf(next).slice(0, BOUNDARY_BYTES_MAX);
      // A boundary is the start of the keys above it.
      const boundary = takesLower ? start : previous;
      if (bytes >= settings.sliceBytes && compare(boundary, leaving.start) > 0) return boundary;
      bytes += Math.max(
        new Slot(db, next.key, next.storedValue()).estimateBytes(MEASURED_LEAVES),
        KEY_COST_BYTES,
      );
      previous = start;
      if (!next.next()) walks.shift();
    }
    return goal;
  },

  /** A slice's worth of a range's keys, expired ones included. */
  someKeys({ runner: { store }, settings }: Context, range: KeyRange): Uint8Array[] {
    const keys: Uint8Array[] = [];
    let bytes = 0;
    for (const { from, to } of runsOf(range)) {
      for (const cursor = store.scan(from, to); bytes < settings.sliceBytes && cursor.next(); ) {
        keys.push(userKey(cursor.key).slice());
        bytes += cursor.key.length + KEY_COST_BYTES;
      }
    }
    return keys;
  },

  receiptRuns: ({ runner }: Context, range: KeyRange): Run[] => runner.db.receipts.runsIn(range),

  /** A slice of a run's entries, as sized keys and values, and what is left of the run. */
  readEntries({ runner: { store }, settings }: Context, { from, to }: Run) {
    const writer = new ByteWriter();
    for (const cursor = store.scan(from, to); cursor.next(); ) {
      if (writer.length >= settings.sliceBytes)
        return { entries: writer.takeOwned(), rest: { from: cursor.key.slice(), to } };
      writer.sized(cursor.key).sized(cursor.value());
    }
    return { entries: writer.takeOwned(), rest: undefined };
  },

  putEntries({ runner: { store } }: Context, entries: Uint8Array): void {
    for (const reader = new ByteReader(entries); !reader.done; ) store.put(reader.sized(), reader.sized());
  },

  deleteEntries({ runner: { store } }: Context, { from, to }: Run): void {
    store.deleteRange(from, to);
  },

  storeMap({ runner, membership }: Context, map: Uint8Array): void {
    membership.store(map);
    // Clients that wait for keys which have moved must follow them.
    runner.hooks.signal([]);
  },
};
