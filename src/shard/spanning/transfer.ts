/** Copies keys from one shard to another, in slices. */
import { fromText, toText } from "../../bytes/bytes.ts";
import { KIB, SHARD_BYTES_MAX } from "../../limits.ts";
import { shardIsFull } from "../../protocol/errors.ts";
import type { Mark } from "../../storage/ledger.ts";
import { directoryKey } from "../../types/layout.ts";
import { outline, type Parcel, pack, unpack } from "../../types/parcel.ts";
import type { Context } from "./operations.ts";
import type { Transaction } from "./transaction.ts";

/** Keys named in one message. */
const LISTED_KEYS_MAX = 4096;

/** Keys this small come along with their size, which saves a call. */
const OFFERED_BYTES_MAX = 64 * KIB;

/** Leaves of a collection from which its size is judged. */
const MEASURED_LEAVES = 16;

/**
 *   borrowed   the copies serve one command, and are then dropped
 *   changed    they take the place of this shard's own keys
 *   adopted    the keys have moved here, unchanged
 */
export type Arrival = "borrowed" | "changed" | "adopted";

export interface Offer {
  readonly storedBytes: number;
  /** All of the keys, if they are small. */
  readonly parcel: Uint8Array | undefined;
  /** Stand-ins for the keys whose values are not needed. */
  readonly outlines: Uint8Array;
}

function deleteAll({ runner: { db } }: Context, keys: Iterable<Uint8Array>): void {
  for (const key of keys) db.slotAt(directoryKey(key)).delete();
}

export const transferOperations = {
  offer(
    { runner: { db }, settings }: Context,
    keys: readonly Uint8Array[],
    outlined: readonly Uint8Array[],
  ): Offer {
    let storedBytes = 0;
    for (const key of keys) {
      const slot = db.slotAt(directoryKey(key));
      if (slot.exists) storedBytes += slot.estimateBytes(MEASURED_LEAVES);
    }
    const bytesMax = Math.min(OFFERED_BYTES_MAX, settings.sliceBytes);
    const small = storedBytes <= bytesMax ? pack(db, keys, undefined, 2 * bytesMax) : undefined;
    return {
      storedBytes,
      parcel: small?.finished === keys.length ? small.bytes : undefined,
      outlines: outline(db, outlined),
    };
  },

  pack({ runner, settings }: Context, keys: readonly Uint8Array[], resumeAt: Uint8Array | undefined): Parcel {
    return pack(runner.db, keys, resumeAt, settings.sliceBytes);
  },

  unpack(context: Context, parcel: Uint8Array, arrival: Arrival): void {
    const { runner } = context;
    const { borrowed } = runner.db;
    if (arrival === "borrowed" && borrowed.size === 0) context.beforeBorrowing = runner.store.mark();
    const allowedBytes = Math.max(runner.store.storedBytes, SHARD_BYTES_MAX);
    const keys = unpack(runner.db, parcel);
    if (arrival === "changed" && runner.store.storedBytes > allowedBytes) throw shardIsFull();
    if (arrival === "borrowed") for (const key of keys) borrowed.add(toText(key));
    if (arrival === "changed") runner.noteChange(keys);
  },

  /** If the command changed none of this shard's own keys, the copies leave no trace in the journal. */
  dropBorrowed(context: Context, hasChangedOwn: boolean): void {
    const { db, store } = context.runner;
    deleteAll(context, db.borrowed.values().map(fromText));
    if (!hasChangedOwn && db.borrowed.size > 0) store.forgetSince(context.beforeBorrowing as Mark);
    db.borrowed.clear();
  },

  deleteKeys: (context: Context, keys: readonly Uint8Array[]): void => deleteAll(context, keys),
};

export async function transfer(
  transaction: Transaction,
  from: number,
  to: number,
  keys: readonly Uint8Array[],
  arrival: Arrival,
): Promise<void> {
  let resumeAt: Uint8Array | undefined;
  for (let sent = 0; sent < keys.length; ) {
    const parcel: Parcel = await transaction.ask(
      from,
      "pack",
      keys.slice(sent, sent + LISTED_KEYS_MAX),
      resumeAt,
    );
    await transaction.ask(to, "unpack", parcel.bytes, arrival);
    sent += parcel.finished;
    resumeAt = parcel.resumeAt;
  }
}
