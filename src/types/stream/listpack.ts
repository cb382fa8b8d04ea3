/**
 * How many bytes Redis spends on stream entries. It packs a node's entries into one listpack:
 *
 *   node   = | 6 bytes | length | deleted | field count | fields | 0 | entry ... | 1 byte |
 *   entry  = | flags | time difference | sequence difference | body | number of elements before this one |
 *   body   = the values alone, if the fields are the node's; else | field count | field | value | ...
 *
 * The node's fields are those of its first entry, and differences are from that entry's ID.
 */
import { ByteReader } from "../../bytes/reader.ts";
import { type Integer, narrow, parseInteger } from "../../numbers/integer.ts";
import type { StreamId } from "./id.ts";

const FRAME_BYTES = 7;
/** An element from 0 to 127, as a node's counts and an entry's flags always are. */
const SMALL_INTEGER_BYTES = 2;
const FNV_OFFSET = 0x811c9dc5;
const FNV_PRIME = 0x01000193;

export interface EntrySize {
  readonly pairs: number;
  /** The plain length of the fields and values. */
  readonly textBytes: number;
  readonly fieldBytes: number;
  readonly valueBytes: number;
  /** Stands for the fields. A collision would only move the end of a node. */
  readonly fieldsHash: number;
}

/** Each element ends with its own length, which these sizes include. */
function integerBytes(value: Integer): number {
  if (value >= 0 && value < 128) return SMALL_INTEGER_BYTES;
  const magnitude = value < 0 ? -Number(value) - 1 : Number(value);
  if (magnitude < 2 ** 12) return 3;
  if (magnitude < 2 ** 15) return 4;
  if (magnitude < 2 ** 23) return 5;
  return magnitude < 2 ** 31 ? 6 : 10;
}

/** A string of 4 KiB or more takes a little more than this, but fills its node either way. */
function elementBytes(source: Uint8Array, start: number, end: number): number {
  const integer = parseInteger(source, start, end);
  if (integer !== undefined) return integerBytes(integer);
  const encoded = end - start + (end - start < 64 ? 1 : 2);
  return encoded + (encoded < 128 ? 1 : 2);
}

function differenceBytes(value: Integer, base: Integer): number {
  if (typeof value === "number" && typeof base === "number") return integerBytes(value - base);
  return integerBytes(narrow(BigInt.asIntN(64, BigInt(value) - BigInt(base))));
}

/** Measures an entry's stored fields and values. */
export function measure(body: Uint8Array): EntrySize {
  let pairs = 0;
  let textBytes = 0;
  let fieldBytes = 0;
  let valueBytes = 0;
  let hash = FNV_OFFSET;
  for (const reader = new ByteReader(body); !reader.done; pairs++) {
    const start = reader.offset;
    const fieldLength = reader.varint();
    reader.offset += fieldLength;
    fieldBytes += elementBytes(body, reader.offset - fieldLength, reader.offset);
    for (let at = start; at < reader.offset; at++) hash = Math.imul(hash ^ body[at], FNV_PRIME);
    const valueLength = reader.varint();
    reader.offset += valueLength;
    valueBytes += elementBytes(body, reader.offset - valueLength, reader.offset);
    textBytes += fieldLength + valueLength;
  }
  return { pairs, textBytes, fieldBytes, valueBytes, fieldsHash: hash >>> 0 };
}

/** The size of a node before its first entry is added. */
export function emptyNodeBytes(first: EntrySize): number {
  return FRAME_BYTES + 3 * SMALL_INTEGER_BYTES + integerBytes(first.pairs) + first.fieldBytes;
}

export function entryBytes(size: EntrySize, id: StreamId, firstId: StreamId, sharesFields: boolean): number {
  const { pairs, fieldBytes, valueBytes } = size;
  const idBytes = differenceBytes(id.time, firstId.time) + differenceBytes(id.sequence, firstId.sequence);
  const rest = sharesFields
    ? integerBytes(pairs + 3)
    : integerBytes(pairs) + fieldBytes + integerBytes(2 * pairs + 4);
  return SMALL_INTEGER_BYTES + idBytes + valueBytes + rest;
}
