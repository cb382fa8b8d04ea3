/** What SET and DELEX can ask of a key's present string. */
import { toText } from "../../bytes/bytes.ts";
import { ReplyError } from "../../protocol/errors.ts";
import type { Keyspace } from "../../types/keyspace.ts";
import type { Slot } from "../../types/slot.ts";
import { StringValue } from "../../types/string.ts";
import { DIGEST_DIGITS, digestOf, hasContent } from "../../types/string-content.ts";

export const COMPARISON_SYNTAX = "IFEQ value | IFNE value | IFDEQ digest | IFDNE digest";

export interface Comparison {
  readonly byDigest: boolean;
  readonly wantsEqual: boolean;
}

export const COMPARISONS: ReadonlyMap<string, Comparison> = new Map([
  ["IFEQ", { byDigest: false, wantsEqual: true }],
  ["IFNE", { byDigest: false, wantsEqual: false }],
  ["IFDEQ", { byDigest: true, wantsEqual: true }],
  ["IFDNE", { byDigest: true, wantsEqual: false }],
]);

/** An absent key equals nothing. */
export function satisfies(db: Keyspace, slot: Slot, comparison: Comparison, operand: Uint8Array): boolean {
  const { byDigest, wantsEqual } = comparison;
  const string = new StringValue(db, slot);
  if (!string.exists) return !wantsEqual;
  if (!byDigest) return hasContent(string, operand) === wantsEqual;
  if (operand.length !== DIGEST_DIGITS) {
    throw new ReplyError(`ERR must be exactly ${DIGEST_DIGITS} hexadecimal characters`);
  }
  return (digestOf(db.store.heap, string) === toText(operand).toLowerCase()) === wantsEqual;
}
