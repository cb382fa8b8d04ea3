/**
 * The sections of a shard's tree, by the first byte of a tree key. Numbers are big-endian.
 *
 *   01 key                              -> the key's record (slot.ts), for a key with no {hash tag}
 *   02 tag 00 00 key                    -> the same, for a key with one; a 00 in the tag is written 00 01
 *   03 time u64, directory key          -> nothing: the keys that expire, soonest first
 *   04 name                             -> a counter, u48
 *   05 cursor u48                       -> the tree key where a SCAN goes on
 *   06 name                             -> what the shard knows of itself and of the others
 *   07 directory key                    -> the stamp of a key under WATCH (watches.ts)
 *   08 name                             -> an entry that every shard of the database holds (shared.ts)
 *   09 period u32, ...                  -> the replies to requests with an idempotency key (receipts.ts)
 *   10+n, n bytes of an ID, part, ...   -> the entries of a collection, as its type lays them out
 *
 * Both directory sections sort by routing key: the tag if there is one, else the key. So the keys of a range
 * of routing keys are two runs of the tree.
 */
import { allocate, concat, copyInto, prefixEnd } from "../bytes/bytes.ts";
import { ByteWriter } from "../bytes/writer.ts";
import { KEY_BYTES_MAX, KIB } from "../limits.ts";
import { type Integer, writeUint64 } from "../numbers/integer.ts";
import { ReplyError } from "../protocol/errors.ts";
import type { Cursor } from "../storage/cursor.ts";

export const PLAIN_KEYS: Uint8Array = Uint8Array.of(1);
export const TAGGED_KEYS: Uint8Array = Uint8Array.of(2);
export const EXPIRIES: Uint8Array = Uint8Array.of(3);
export const COUNTERS: Uint8Array = Uint8Array.of(4);
export const SCAN_POSITIONS: Uint8Array = Uint8Array.of(5);
export const SHARD_STATE: Uint8Array = Uint8Array.of(6);
export const WATCHES: Uint8Array = Uint8Array.of(7);
export const SHARED: Uint8Array = Uint8Array.of(8);
export const RECEIPTS: Uint8Array = Uint8Array.of(9);
export const COLLECTIONS_BASE = 0x10;

/** The sections that a flush leaves. */
export const LASTING_START: Uint8Array = SHARD_STATE;
export const LASTING_END: Uint8Array = Uint8Array.of(COLLECTIONS_BASE);

export const DIRECTORY_START: Uint8Array = PLAIN_KEYS;
export const DIRECTORY_END: Uint8Array = EXPIRIES;
export const EXPIRY_PREFIX_BYTES = 9;

/** Tree keys from `from` up to `to`. */
export interface Run {
  readonly from: Uint8Array;
  readonly to: Uint8Array;
}

/** Routing keys from `start` up to `end`, or with no end, all from `start` on. */
export interface KeyRange {
  readonly start: Uint8Array;
  readonly end: Uint8Array | undefined;
}

const OPEN_BRACE = 123;
const CLOSE_BRACE = 125;

const writer = new ByteWriter();

/** What lies between the first "{" and the next "}", unless that is nothing: Redis Cluster's rule. */
export function hashTag(key: Uint8Array): Uint8Array | undefined {
  const open = key.indexOf(OPEN_BRACE);
  const close = open < 0 ? -1 : key.indexOf(CLOSE_BRACE, open);
  return close > open + 1 ? key.subarray(open + 1, close) : undefined;
}

/** What decides a key's shard. */
export function routingKey(key: Uint8Array): Uint8Array {
  return hashTag(key) ?? key;
}

function writeTag(tag: Uint8Array): ByteWriter {
  writer.bytes(TAGGED_KEYS);
  for (const byte of tag) {
    writer.byte(byte);
    if (byte === 0) writer.byte(1);
  }
  return writer;
}

/** What the directory keys of one tag start with. */
export function tagPrefix(tag: Uint8Array): Uint8Array {
  return writeTag(tag).uint(0, 2).take();
}

/** Where a range's keys are in the directory: the plain ones, and the tagged ones. */
export function runsOf({ start, end }: KeyRange): [Run, Run] {
  return [
    { from: concat(PLAIN_KEYS, start), to: end ? concat(PLAIN_KEYS, end) : TAGGED_KEYS },
    { from: writeTag(start).take(), to: end ? writeTag(end).take() : DIRECTORY_END },
  ];
}

export function runWithPrefix(prefix: Uint8Array): Run {
  return { from: prefix, to: prefixEnd(prefix) };
}

export function checkKeySize(bytes: number): void {
  if (bytes > KEY_BYTES_MAX) {
    throw new ReplyError(
      `ERR max key size exceeded. The limit is ${KEY_BYTES_MAX / KIB} KiB: use a digest of the name`,
    );
  }
}

export function directoryKey(key: Uint8Array): Uint8Array {
  checkKeySize(key.length);
  const { length } = key;
  const plain = allocate(1 + length);
  plain[0] = PLAIN_KEYS[0];
  let hasBrace = false;
  for (let index = 0; index < length; index++) {
    const byte = key[index];
    plain[1 + index] = byte;
    if (byte === OPEN_BRACE) hasBrace = true;
  }
  const tag = hasBrace ? hashTag(key) : undefined;
  return tag ? writeTag(tag).uint(0, 2).bytes(key).take() : plain;
}

/** The inverse of `directoryKey`. */
export function userKey(treeKey: Uint8Array): Uint8Array {
  if (treeKey[0] === PLAIN_KEYS[0]) return treeKey.subarray(1);
  let end = 1;
  while (treeKey[end] !== 0 || treeKey[end + 1] !== 0) end++;
  return treeKey.subarray(end + 2);
}

/** The same for the key on which a cursor stands. */
export function userKeyAt(cursor: Cursor): Uint8Array {
  return cursor.keyBytes[cursor.keyStart] === PLAIN_KEYS[0] ? cursor.suffix(1) : userKey(cursor.key);
}

export function expiryKey(expiresAt: Integer, treeKey: Uint8Array): Uint8Array {
  const key = allocate(EXPIRY_PREFIX_BYTES + treeKey.length);
  key[0] = EXPIRIES[0];
  writeUint64(key, 1, expiresAt);
  copyInto(treeKey, key, EXPIRY_PREFIX_BYTES);
  return key;
}
