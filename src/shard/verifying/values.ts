/** Checks each type's entries against each other and against its record. The types' own files give the forms. */
import { compare, concat, equal, readUint, toText } from "../../bytes/bytes.ts";
import { ByteReader } from "../../bytes/reader.ts";
import {
  CHUNK_BITS,
  CHUNK_BYTES,
  chunkIndex,
  onesIn,
  POSITION_BYTES,
  plainBits,
  RESULT_ADDRESS,
} from "../../storage/chunk.ts";
import type { Cursor } from "../../storage/cursor.ts";
import { BloomFilter } from "../../types/bloom/bloom-filter.ts";
import { BLOCK_BYTES } from "../../types/bloom/sizing.ts";
import type { Collection } from "../../types/collection.ts";
import { BY_TIME, EXPIRING, PERMANENT, TIME_BYTES } from "../../types/hash/fields.ts";
import { InlineFields } from "../../types/hash/inline-fields.ts";
import { runWithPrefix } from "../../types/layout.ts";
import { List } from "../../types/list/list.ts";
import { POSITION_BYTES as PLACE_BYTES } from "../../types/list/places.ts";
import { StoredSet } from "../../types/set/set.ts";
import type { Slot, ValueType } from "../../types/slot.ts";
import { HEADER_BYTES, Indexes, SIZE_BYTES } from "../../types/sorted-set/indexes.ts";
import { readScore, SCORE_BYTES } from "../../types/sorted-set/scores.ts";
import { StringValue } from "../../types/string.ts";
import type { Check, Demand, Inspection, Part } from "./inspection.ts";
import { checkStream } from "./streams.ts";

export interface Subject {
  readonly inspection: Inspection;
  readonly slot: Slot;
  readonly demand: Demand;
  /** False when the key is opened again, in a later slice. */
  readonly isFirst: boolean;
  reopen(): Slot;
}

/** A key with a collection. */
export interface Large extends Subject {
  readonly collection: Collection;
  /** The entries in one part. */
  count(part: number): number;
}

/** Checks one entry. `suffix` is its key after the part. */
export type Visitor = (part: number, suffix: Uint8Array, cursor: Cursor) => Check | undefined;

const MISCOUNTED = "its stored count differs from its entries";
const UNMATCHED = "its indexes differ";
const MALFORMED = "it has a malformed entry";

function checkString({ inspection: { db, store }, slot, collection, demand, isFirst }: Large): Visitor {
  const string = new StringValue(db, slot);
  const { length } = string;
  if (isFirst) {
    const { from, to } = runWithPrefix(collection.prefix);
    let ones = 0;
    for (const cursor = store.scan(from, to); cursor.next(); ) ones += onesIn(cursor.storedValue());
    demand(ones === string.countOnes(0, length * 8 - 1), "its count of ones differs from its chunks");
  }
  return (_part, _suffix, cursor): undefined => {
    const chunk = cursor.storedValue();
    const bits = Math.min(CHUNK_BITS, (length - chunkIndex(cursor.key) * CHUNK_BYTES) * 8);
    const address = plainBits(store.heap, chunk, RESULT_ADDRESS);
    const { countOnes } = store.heap.kernels;
    const ones = onesIn(chunk);
    const isCounted = bits > 0 && countOnes(address, CHUNK_BYTES) === ones;
    demand(isCounted && countOnes(address, bits / 8) === ones, "a chunk differs from its count of ones");
    for (let at = POSITION_BYTES; !chunk.overflow && at < chunk.length; at += POSITION_BYTES) {
      const before = readUint(chunk.head, at - POSITION_BYTES, POSITION_BYTES);
      demand(before < readUint(chunk.head, at, POSITION_BYTES), MALFORMED);
    }
  };
}

/** If every entry has a time, the key must end with the last of them. Times are in `part`. */
function checkDeadline(
  { inspection, slot, collection, demand }: Large,
  part: number,
  allExpire: boolean,
): void {
  const cursor = inspection.store.scan(collection.key(part), collection.key(part + 1), true);
  const last =
    allExpire && cursor.next() ? readUint(cursor.key, collection.suffixOffset, TIME_BYTES) : undefined;
  demand(slot.deadline === last, "it would not end with its last entry");
}

function checkSortedSet(subject: Large): Visitor {
  const { inspection, slot, collection, demand, count } = subject;
  const { store } = inspection;
  const [members, scores, times] = [0, 1, 2];
  const payload = slot.payload();
  const size = readUint(payload, 0, SIZE_BYTES);
  const expiring = payload.length > HEADER_BYTES ? readUint(payload, HEADER_BYTES, SIZE_BYTES) : 0;
  const indexes = new Indexes(store, collection);
  demand(
    size > 0 && count(members) === size && count(scores) === size && count(times) === expiring,
    MISCOUNTED,
  );
  checkDeadline(subject, times, expiring === size);
  // The two indexes are of one size, so if each member is in the second, nothing else is.
  return (part, suffix, cursor): undefined => {
    if (part === members) {
      const value = cursor.value();
      const time = value.subarray(SCORE_BYTES);
      const listed = store.get(indexes.scoreKey(readScore(value, 0), suffix));
      demand(listed && equal(listed.subarray(listed.length % 2), time), UNMATCHED);
      demand(time.length === 0 || store.find(collection.key(times, concat(time, suffix))), UNMATCHED);
    } else if (part === times) {
      const value = store.get(indexes.memberKey(suffix.subarray(TIME_BYTES)));
      demand(value && equal(value.subarray(SCORE_BYTES), suffix.subarray(0, TIME_BYTES)), UNMATCHED);
    } else demand(part === scores, MALFORMED);
  };
}

function checkHash(subject: Large): Visitor {
  const { inspection, slot, collection, demand, count } = subject;
  const { store } = inspection;
  const expiring = new ByteReader(slot.payload()).varint();
  const permanent = count(PERMANENT);
  demand(count(EXPIRING) === expiring && count(BY_TIME) === expiring && permanent + expiring > 0, MISCOUNTED);
  checkDeadline(subject, BY_TIME, permanent === 0);
  return (part, field, cursor): undefined => {
    if (part !== EXPIRING) return void demand(part === PERMANENT || part === BY_TIME, MALFORMED);
    const time = cursor.storedValue().read(0, TIME_BYTES);
    demand(store.find(collection.key(BY_TIME, concat(time, field))), UNMATCHED);
    demand(!store.find(collection.key(PERMANENT, field)), "it has a field twice");
  };
}

function checkSet({ inspection, slot, demand, count }: Large): Visitor {
  const { size } = new StoredSet(inspection.db, slot);
  demand(size > 0 && size === count(0), MISCOUNTED);
  return (part): undefined => void demand(part === 0, MALFORMED);
}

function checkList({ inspection, slot, demand, count }: Large): Visitor {
  const { length } = new List(inspection.db, slot);
  const payload = slot.payload();
  const [start, end] = [payload.subarray(0, PLACE_BYTES), payload.subarray(PLACE_BYTES, 2 * PLACE_BYTES)];
  const isRegular = payload.length === 2 * PLACE_BYTES;
  demand(length > 0 && length === count(0), MISCOUNTED);
  return (part, place): undefined => {
    const isWithin = compare(start, place) <= 0 && compare(place, end) < 0;
    demand(part === 0 && isWithin && (!isRegular || place.length === PLACE_BYTES), MALFORMED);
  };
}

function checkBloomFilter({ inspection, slot, demand }: Large): Visitor {
  const { count, capacity, layers } = new BloomFilter(inspection.db, slot);
  demand(count <= capacity, "it has more items than its layers hold");
  return (part, suffix, cursor): undefined => {
    const layer = layers[part];
    const isPlaced =
      layer && suffix[0] < layer.sections && readUint(suffix, 1, suffix.length - 1) < layer.blocks;
    demand(isPlaced && cursor.storedValue().length === BLOCK_BYTES, MALFORMED);
  };
}

function checkIdMap({ inspection, slot, collection, demand, count }: Large): Visitor {
  const [byId, byOffset] = [0, 1];
  const payload = slot.payload();
  const nextOffset = readUint(payload, 0, payload.length);
  demand(count(byId) === count(byOffset), UNMATCHED);
  return (part, suffix, cursor): undefined => {
    if (part !== byOffset) return void demand(part === byId, MALFORMED);
    const offset = inspection.store.get(collection.key(byId, cursor.value()));
    demand(offset && equal(offset, suffix), UNMATCHED);
    demand(readUint(suffix, 0, suffix.length) < nextOffset, "it would give out an offset again");
  };
}

const LARGE_FORMS: Partial<Record<ValueType, (subject: Large) => Visitor>> = {
  string: checkString,
  zset: checkSortedSet,
  stream: checkStream,
  hash: checkHash,
  set: checkSet,
  list: checkList,
  "MBbloom--": checkBloomFilter,
  idmap: checkIdMap,
};

function areDistinct(items: Iterable<Uint8Array>): boolean {
  const names = Array.from(items, toText);
  return names.length > 0 && new Set(names).size === names.length;
}

function isSoundInline({ inspection: { db }, slot }: Subject): boolean {
  if (slot.type === "hash") return areDistinct(new InlineFields(slot, 0).list("fields"));
  if (slot.type === "set") return areDistinct(new StoredSet(db, slot).members());
  if (slot.type !== "list") return slot.type === "string";
  const reader = new ByteReader(slot.payload());
  do reader.sized();
  while (!reader.done);
  return reader.offset === slot.payloadLength;
}

/** Checks a key's record, and returns its collection's entries, if it has any. */
export function openValue(subject: Subject): Part | undefined {
  const { inspection, slot, demand, isFirst } = subject;
  const { collection } = slot;
  const check = LARGE_FORMS[slot.type];
  if (!collection || !check) {
    if (isFirst) demand(isSoundInline(subject), "its record is malformed");
    return undefined;
  }
  const count = (part: number) => inspection.store.count(collection.key(part), collection.key(part + 1));
  const visit = check({ ...subject, collection, count });
  const { prefix, suffixOffset } = collection;
  return {
    ...runWithPrefix(prefix),
    visit: (cursor) => visit(cursor.key[prefix.length], cursor.key.subarray(suffixOffset), cursor),
  };
}
