import {
  compare,
  concat,
  EMPTY,
  fromText,
  prefixEnd,
  readUint,
  startsWith,
  toText,
  uintBytes,
} from "../bytes/bytes.ts";
import { KEY_BYTES_MAX } from "../limits.ts";
import { noKeyPermission } from "../protocol/errors.ts";
import type { Store } from "../storage/store.ts";
import { Collection } from "./collection.ts";
import { Elsewhere } from "./elsewhere.ts";
import {
  COUNTERS,
  DIRECTORY_END,
  directoryKey,
  EXPIRIES,
  EXPIRY_PREFIX_BYTES,
  expiryKey,
  type KeyRange,
  LASTING_END,
  LASTING_START,
  routingKey,
} from "./layout.ts";
import { Receipts } from "./receipts.ts";
import { Shared } from "./shared.ts";
import { Slot, type SlotOwner } from "./slot.ts";
import { Watches } from "./watches.ts";

const COUNTER_BYTES = 6;
const LAST_COLLECTION_ID = concat(COUNTERS, fromText("collection"));

/** Expired keys that a commit reclaims, besides two for each expiry that it adds. */
const RECLAIMED_KEYS_BASE = 16;

/** A shard's keys, at one moment. Commands see nothing else. */
export class Keyspace implements SlotOwner {
  readonly store: Store;
  readonly shared: Shared;
  readonly watches: Watches = new Watches(this);
  readonly receipts: Receipts = new Receipts(this);
  /** Uniform in [0, 1). */
  readonly random: () => number;
  /** In Unix milliseconds. It stands still for a whole batch. */
  now = 0;
  expiriesAdded = 0;
  /** When an expired key was last reclaimed. */
  reclaimedAt = 0;
  /** The shard's number in its database. */
  readonly shard: number;
  /** The routing keys that the shard owns, unless it owns them all. */
  range: KeyRange | undefined = undefined;
  /** Other shards' keys that are here for one command, as text. */
  readonly borrowed = new Set<string>();
  /** What the running command's token limits keys to. */
  prefixes: readonly Uint8Array[] | undefined = undefined;
  /** Told of each key that a command opens. */
  onOpen: ((slot: Slot) => void) | undefined = undefined;
  /** Told when a key is given a collection, new or renamed. */
  onAdopt: ((collection: Collection) => void) | undefined = undefined;

  constructor(store: Store, random: () => number, shard = 0) {
    this.store = store;
    this.shared = new Shared(store);
    this.random = random;
    this.shard = shard;
  }

  /** The number of keys that have not expired. */
  get size(): number {
    const { store } = this;
    // The directory starts the tree, and the expiry index follows it.
    const records = store.rank(DIRECTORY_END);
    return records - (store.rank(expiryKey(this.now, EMPTY)) - records);
  }

  /** The number of keys that will expire. */
  get expiringCount(): number {
    return this.store.count(expiryKey(this.now, EMPTY), prefixEnd(EXPIRIES));
  }

  /** Whether the directory holds keys that have expired. If not, a walk need not read its records. */
  get holdsExpiredKeys(): boolean {
    return this.store.scan(EXPIRIES, expiryKey(this.now, EMPTY)).next();
  }

  get lastCollectionId(): number {
    return this.counted(LAST_COLLECTION_ID);
  }

  /** Throws if the token may not use the key, or if it is `Elsewhere`. */
  slot(key: Uint8Array): Slot {
    if (this.prefixes && !this.mayUse(key)) throw noKeyPermission();
    return this.slotForAnyToken(key);
  }

  /** As `slot`, for a key that an earlier command had the right to name. Nothing of it may reach the reply. */
  slotForAnyToken(key: Uint8Array): Slot {
    const treeKey = directoryKey(key);
    if (this.range && !this.has(key)) throw new Elsewhere([key]);
    const slot = this.slotAt(treeKey);
    this.onOpen?.(slot);
    return slot;
  }

  /** Names keys that a command has worked out and is about to open, so that other shards send theirs at once. */
  require(keys: Iterable<Uint8Array>): void {
    if (!this.range) return;
    const missing: Uint8Array[] = [];
    for (const key of keys) {
      if (key.length <= KEY_BYTES_MAX && this.mayUse(key) && !this.has(key)) missing.push(key);
    }
    if (missing.length > 0) throw new Elsewhere(missing);
  }

  mayUse(key: Uint8Array): boolean {
    return this.prefixes?.some((prefix) => startsWith(key, prefix)) ?? true;
  }

  flush(): void {
    this.store.clearAllBut(LASTING_START, LASTING_END);
  }

  /** Whether, since `time`, a key has expired or one that had was reclaimed. */
  hasExpiredAnySince(time: number): boolean {
    return (
      this.reclaimedAt > time || this.store.count(expiryKey(time, EMPTY), expiryKey(this.now, EMPTY)) > 0
    );
  }

  /** Checks nothing. A command may use it only for a key that it has opened with `slot`, or found by walking. */
  slotAt(treeKey: Uint8Array): Slot {
    return new Slot(this, treeKey, this.store.find(treeKey));
  }

  /** An empty collection. Before the command ends, give it to a slot or delete whatever was put in it. */
  newCollection(): Collection {
    return Collection.withId(this.increment(LAST_COLLECTION_ID));
  }

  /** Adds one to the durable counter at a tree key under `COUNTERS`, and returns it. */
  increment(counter: Uint8Array): number {
    const value = this.counted(counter) + 1;
    this.store.put(counter, uintBytes(value, COUNTER_BYTES));
    return value;
  }

  /** Deletes some expired keys: more than writes have added, so that they cannot pile up, and no alarm is needed. */
  reclaimExpired(): void {
    let allowance = RECLAIMED_KEYS_BASE + 2 * this.expiriesAdded;
    this.expiriesAdded = 0;
    const cursor = this.store.scan(EXPIRIES, expiryKey(this.now, EMPTY));
    while (allowance-- > 0 && cursor.next()) {
      this.slotAt(cursor.key.subarray(EXPIRY_PREFIX_BYTES)).delete();
      this.reclaimedAt = this.now;
    }
  }

  /** Whether the key is this shard's, or borrowed. Ask only if there is a `range`. */
  has(key: Uint8Array): boolean {
    const { start, end } = this.range as KeyRange;
    const routing = routingKey(key);
    if (compare(start, routing) <= 0 && (!end || compare(routing, end) < 0)) return true;
    return this.borrowed.size > 0 && this.borrowed.has(toText(key));
  }

  private counted(counter: Uint8Array): number {
    const stored = this.store.get(counter);
    return stored ? readUint(stored, 0, COUNTER_BYTES) : 0;
  }
}
