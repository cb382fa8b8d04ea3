/**
 * The journal's record: changes to the tree, never commands. Replay runs no handler and reads no clock, so
 * fixing a command never rewrites history.
 *
 *   1 put           key, value
 *   2 delete        key
 *   3 delete range  from, to
 *   4 splice        key, offset, bytes removed, bytes inserted
 *   5 combine       prefix, operator, length, source count, then key, chunked and offset for each source.
 *                   The operator ATLEAST is followed by its threshold
 *   6 prepared      note. It stands first in a record that another shard may yet call off
 *   7 copy          prefix, and the prefix that the copies of its entries get
 *   8 registers     key, offset, source count, then key and offset for each source. The value from its offset on
 *                   becomes 16,384 fields of six bits, each the highest that a source has (registers.ts)
 *
 * Numbers are varints, and byte strings follow their length.
 */
import { ByteReader } from "../bytes/reader.ts";
import { ByteWriter } from "../bytes/writer.ts";
import { MIB } from "../limits.ts";
import { storeCombination } from "./combine.ts";
import { BIT_OPERATORS, type Combination } from "./combiner.ts";
import { mergeRegisters, putRegisters, type RegisterPlace } from "./registers.ts";
import { UnreadableDataError } from "./rows.ts";
import type { Tree } from "./tree.ts";

const PUT = 1;
const DELETE = 2;
const DELETE_RANGE = 3;
const SPLICE = 4;
const COMBINE = 5;
const PREPARED = 6;
const COPY = 7;
const REGISTERS = 8;

/** Well inside SQLite's 8 MB row. Work with more effects than this is made durable by a checkpoint. */
const RECORD_BYTES_MAX = 4 * MIB;

const INITIAL_BYTES = 16 * 1024;

function keyBytesOf(sources: readonly { readonly key: Uint8Array }[]): number {
  return sources.reduce((sum, { key }) => sum + key.length, 0);
}

/** The effects that have been applied to the tree and are not yet in the journal. */
export class Effects {
  count = 0;
  /** Set once an effect has gone unrecorded. */
  incomplete = false;
  private readonly record = new ByteWriter(INITIAL_BYTES);

  get length(): number {
    return this.record.length;
  }

  view(): Uint8Array {
    return this.record.view();
  }

  clear(): void {
    this.record.clear();
    this.count = 0;
    this.incomplete = false;
  }

  /** Goes back to an earlier state. */
  rewind({ length, count, incomplete }: Pick<Effects, "length" | "count" | "incomplete">): void {
    this.record.length = length;
    this.count = count;
    this.incomplete = incomplete;
  }

  /** Frees what was recorded after `length` by work that then went unrecorded, and so cannot be replayed. */
  trimTo(length: number): void {
    this.record.length = length;
    this.record.resize(Math.max(length, INITIAL_BYTES));
  }

  put(key: Uint8Array, value: Uint8Array): void {
    this.begin(PUT, key, value.length)?.sized(value);
  }

  delete(key: Uint8Array): void {
    this.begin(DELETE, key, 0);
  }

  deleteRange(from: Uint8Array, to: Uint8Array): void {
    this.begin(DELETE_RANGE, from, to.length)?.sized(to);
  }

  splice(key: Uint8Array, offset: number, removed: number, inserted: Uint8Array): void {
    this.begin(SPLICE, key, inserted.length)?.varint(offset).varint(removed).sized(inserted);
  }

  copy(from: Uint8Array, to: Uint8Array): void {
    this.begin(COPY, from, to.length)?.sized(to);
  }

  combine(prefix: Uint8Array, { operator, threshold, length, sources }: Combination): void {
    const record = this.begin(COMBINE, prefix, keyBytesOf(sources));
    record?.varint(BIT_OPERATORS.indexOf(operator));
    if (operator === "ATLEAST") record?.varint(threshold);
    record?.varint(length).varint(sources.length);
    for (const { key, chunked, offset } of sources) record?.sized(key).varint(Number(chunked)).varint(offset);
  }

  mergeRegisters(target: RegisterPlace, sources: readonly RegisterPlace[]): void {
    const record = this.begin(REGISTERS, target.key, keyBytesOf(sources));
    record?.varint(target.offset).varint(sources.length);
    for (const { key, offset } of sources) record?.sized(key).varint(offset);
  }

  /** Notes a change that no effect describes. */
  skip(): void {
    this.count++;
    this.incomplete = true;
  }

  private begin(kind: number, key: Uint8Array, moreBytes: number): ByteWriter | undefined {
    if (this.incomplete || this.record.length + key.length + moreBytes > RECORD_BYTES_MAX) {
      this.skip();
      return undefined;
    }
    this.count++;
    return this.record.byte(kind).sized(key);
  }
}

export function withNote(record: Uint8Array, note: Uint8Array): Uint8Array {
  return new ByteWriter().byte(PREPARED).sized(note).bytes(record).view();
}

/** The note of a prepared record. An empty one stands for none. */
export function noteOf(record: Uint8Array): Uint8Array | undefined {
  return record[0] === PREPARED && record[1] > 0 ? new ByteReader(record, 1).sized().slice() : undefined;
}

function readCombination(reader: ByteReader): Combination {
  const operator = BIT_OPERATORS[reader.varint()];
  const threshold = operator === "ATLEAST" ? reader.varint() : 0;
  const length = reader.varint();
  const sources = Array.from({ length: reader.varint() }, () => ({
    key: reader.sized(),
    chunked: reader.varint() === 1,
    offset: reader.varint(),
  }));
  return { operator, threshold, length, sources };
}

function replayRegisters(tree: Tree, key: Uint8Array, reader: ByteReader): void {
  const offset = reader.varint();
  const sources = Array.from({ length: reader.varint() }, () => ({
    key: reader.sized(),
    offset: reader.varint(),
  }));
  putRegisters(tree, { key, offset }, mergeRegisters(tree, sources));
}

/** Applies a record to the tree, and returns how many effects it held. */
export function replay(tree: Tree, record: Uint8Array): number {
  let count = 0;
  for (const reader = new ByteReader(record); !reader.done; count++) {
    const kind = reader.byte();
    const key = reader.sized();
    if (kind === PUT) tree.put(key, reader.sized());
    else if (kind === DELETE) tree.delete(key);
    else if (kind === DELETE_RANGE) tree.deleteRange(key, reader.sized());
    else if (kind === SPLICE) tree.splice(key, reader.varint(), reader.varint(), reader.sized());
    else if (kind === COMBINE) storeCombination(tree, key, readCombination(reader));
    else if (kind === COPY) tree.copy(key, reader.sized());
    else if (kind === REGISTERS) replayRegisters(tree, key, reader);
    else if (kind !== PREPARED)
      throw new UnreadableDataError(`stored data is damaged: the journal has an effect of kind ${kind}`);
  }
  return count;
}
