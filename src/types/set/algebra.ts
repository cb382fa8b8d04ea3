/**
 * Union, intersection and difference of sets. Large results stream, as those of sorted sets do. Small ones come
 * in the order that Redis gives them.
 */
import { INLINE_SOURCES_BYTES_MAX, MIB } from "../../limits.ts";
import { parseInteger } from "../../numbers/integer.ts";
import { ReplyError } from "../../protocol/errors.ts";
import type { Keyspace } from "../keyspace.ts";
import type { Slot } from "../slot.ts";
import { union } from "../sorted-set/algebra.ts";
import {
  isInAll,
  isInNone,
  type Lookup,
  lookupsInAny,
  lookupsInEach,
  type Source,
} from "../sorted-set/lookups.ts";
import { type Inline, NO_INTEGERS, NONE_LISTED } from "./inline.ts";
import { MemberSet } from "./set.ts";

export type SetOperation = (sets: readonly MemberSet[]) => Iterable<Uint8Array>;

/** Opens keys that are to be held all at once. */
export function openSources<Opened extends Source>(
  db: Keyspace,
  keys: readonly Uint8Array[],
  open: (slot: Slot) => Opened,
): Opened[] {
  let heldBytes = 0;
  return keys.map((key) => {
    const slot = db.slot(key);
    const source = open(slot);
    heldBytes += slot.payloadLength;
    if (heldBytes <= INLINE_SOURCES_BYTES_MAX) return source;
    throw new ReplyError(
      `ERR max size of small sets exceeded. The limit is ${INLINE_SOURCES_BYTES_MAX / MIB} MiB for all the ` +
        "sources together: combine fewer keys at a time",
    );
  });
}

function* largeUnion(sets: readonly MemberSet[]): Iterable<Uint8Array> {
  const inputs = sets.map((source) => ({ source, weight: 1 }));
  for (const { member } of union(inputs, "SUM")) yield member;
}

/** Only a large set has its members in the order that `lookupsFor` needs. Those of a small one are searched for. */
function* filtered(
  [first, ...others]: readonly MemberSet[],
  lookupsFor: typeof lookupsInEach,
  keeps: (lookups: readonly Lookup[], member: Uint8Array) => boolean,
): Iterable<Uint8Array> {
  if (first.encoding === "hashtable") {
    const lookups = lookupsFor(first, others);
    for (const walk = first.walkMembers(); walk.next(); ) if (keeps(lookups, walk.member)) yield walk.member;
  } else {
    for (const member of first.members()) if (keeps(others, member)) yield member;
  }
}

/** Undefined as soon as the union is too large to be inline. */
function smallUnion(sets: readonly MemberSet[]): Inline | undefined {
  let result: Inline | undefined = NO_INTEGERS;
  for (const set of sets) {
    for (const member of set.members()) {
      result = result.with(member);
      if (!result) return undefined;
    }
  }
  return result;
}

export const unionOf: SetOperation = (sets) => smallUnion(sets)?.members() ?? largeUnion(sets);

export const intersectionOf: SetOperation = (sets) =>
  filtered(
    sets.toSorted((left, right) => left.size - right.size),
    lookupsInEach,
    isInAll,
  );

export const differenceOf: SetOperation = (sets) => filtered(sets, lookupsInAny, isInNone);

/**
 * Integers that come before any other member end up sorted, as they do under SADD. Only in an intersection that
 * is not all integers does Redis leave them as they came.
 */
function keepsArrivalOrder(operation: SetOperation, sets: readonly MemberSet[]): boolean {
  if (operation !== intersectionOf || !sets.some((set) => set.encoding === "listpack")) return false;
  for (const member of operation(sets)) if (parseInteger(member) === undefined) return true;
  return false;
}

/** Replaces a key and its expiry by a result, and returns its size. The key may be one of the sources. */
export function storeResult(
  db: Keyspace,
  destination: Uint8Array,
  operation: SetOperation,
  sets: readonly MemberSet[],
): number {
  const slot = db.slot(destination);
  const result = new MemberSet(db, keepsArrivalOrder(operation, sets) ? NONE_LISTED : NO_INTEGERS);
  result.addDistinct(operation(sets));
  result.storeIn(slot);
  return result.size;
}
