/**
 * Keys and values as cells hold them. Both bounds keep a cell under half a node, so a split always fits.
 *
 *   long key    = | its first 1,024 bytes | reference to the whole key |
 *   large value = | its first 16 bytes | reference to the rest |
 *
 * A large value's head lets a type keep a header at hand and a body that starts on a page.
 */
import { allocate, copyInto, copyRange } from "../bytes/bytes.ts";
import { type Cell, Node } from "./node.ts";
import { firstPageOf, hasOnePage, Overflow, overflowBytes, pageHolding, writeOverflow } from "./overflow.ts";
import type { Pager } from "./pager.ts";
import { PAGE_BYTES } from "./pool.ts";

/** Keys of this length and more overflow. The search kernel compares no further. */
export const LONG_KEY_BYTES = 1024;
export const SMALL_VALUE_BYTES_MAX = 2560;
export const VALUE_HEAD_BYTES = 16;

/** A cell's header and slot. */
const CELL_OVERHEAD_BYTES = 6;

/** A stored value, read only as far as asked. It is good until its entry is next changed. */
export class Value {
  readonly length: number;
  /** A small value whole; of a large one, the first `VALUE_HEAD_BYTES` and then other data. */
  readonly head: Uint8Array;
  readonly overflow: Overflow | undefined;

  constructor(head: Uint8Array, overflow: Overflow | undefined) {
    this.length = overflow ? VALUE_HEAD_BYTES + overflow.length : head.length;
    this.head = head;
    this.overflow = overflow;
  }

  read(start = 0, end = this.length): Uint8Array {
    if (!this.overflow) return end - start === this.length ? this.head : this.head.subarray(start, end);
    const bytes = allocate(end - start);
    this.copyTo(start, end, bytes, 0);
    return bytes;
  }

  byteAt(index: number): number {
    return this.overflow && index >= VALUE_HEAD_BYTES
      ? this.overflow.byteAt(index - VALUE_HEAD_BYTES)
      : this.head[index];
  }

  copyTo(start: number, end: number, target: Uint8Array, at: number): void {
    const split = this.overflow ? Math.max(start, Math.min(end, VALUE_HEAD_BYTES)) : end;
    copyRange(this.head, start, split, target, at);
    this.overflow?.copyTo(split - VALUE_HEAD_BYTES, end - VALUE_HEAD_BYTES, target, at + split - start);
  }
}

export function makeCell(pager: Pager, key: Uint8Array, value: Uint8Array): Cell {
  const keyOverflows = key.length >= LONG_KEY_BYTES;
  const valueOverflows = value.length > SMALL_VALUE_BYTES_MAX;
  return {
    key: keyOverflows ? writeOverflow(pager, key.subarray(0, LONG_KEY_BYTES), key) : key,
    keyOverflows,
    value: valueOverflows
      ? writeOverflow(pager, value.subarray(0, VALUE_HEAD_BYTES), value.subarray(VALUE_HEAD_BYTES))
      : value,
    valueOverflows,
  };
}

/** The space that an entry takes in its leaf and its overflow pages. */
export function entryBytes(keyLength: number, valueLength: number): number {
  const key = keyLength >= LONG_KEY_BYTES ? LONG_KEY_BYTES + overflowBytes(keyLength) : keyLength;
  const isLarge = valueLength > SMALL_VALUE_BYTES_MAX;
  const value = isLarge ? VALUE_HEAD_BYTES + overflowBytes(valueLength - VALUE_HEAD_BYTES) : valueLength;
  return CELL_OVERHEAD_BYTES + key + value;
}

/** The same for a stored entry. It reads no other page. */
export function storedCellBytes(pager: Pager, node: Node, index: number): number {
  if (!node.keyOverflows(index) && !node.valueOverflows(index)) return node.footprint(index);
  const keyLength = node.keyOverflows(index)
    ? new Overflow(pager, node.keyField(index)).length
    : node.keyLength(index);
  return entryBytes(keyLength, readValue(pager, node, index).length);
}

/** Reading a long key may evict `node`. */
export function readKey(pager: Pager, node: Node, index: number): Uint8Array {
  const field = node.keyField(index);
  if (!node.keyOverflows(index)) return field;
  const overflow = new Overflow(pager, field);
  const key = allocate(overflow.length);
  overflow.copyTo(0, key.length, key, 0);
  return key;
}

export function readValue(pager: Pager, node: Node, index: number): Value {
  const field = node.valueField(index);
  return new Value(field, node.valueOverflows(index) ? new Overflow(pager, field) : undefined);
}

/** Reads a value that lies in `bytes` from `start` up to `end`. It must keep nothing of them, and leave the tree alone. */
export type Decoder<Result> = (bytes: Uint8Array, start: number, end: number) => Result;

export function decodeValue<Result>(
  pager: Pager,
  node: Node,
  index: number,
  decoder: Decoder<Result>,
): Result {
  if (node.valueOverflows(index)) {
    const bytes = readValue(pager, node, index).read();
    return decoder(bytes, 0, bytes.length);
  }
  const start = node.valueAddress(index);
  return decoder(pager.heap.bytes, start, start + node.valueLength(index));
}

/** Overwrites bytes of a large value, if they lie in one page that can be changed as it is. Returns whether it did. */
export function patchInPlace(
  pager: Pager,
  node: Node,
  index: number,
  offset: number,
  inserted: Uint8Array,
): boolean {
  const { bytes } = pager.heap;
  const start = offset - VALUE_HEAD_BYTES;
  if (start < 0) return false;
  const page = pageHolding(
    bytes,
    node.valueAddress(index) + node.valueLength(index),
    start,
    start + inserted.length,
  );
  if (page === undefined || pager.isCheckpointed(page)) return false;
  copyInto(inserted, bytes, pager.edit(page).address + (start % PAGE_BYTES));
  return true;
}

/** The overflows of a node's cells from `start` up to `end`. */
export function overflowsOf(pager: Pager, page: number, start: number, end: number): Overflow[] {
  const node = new Node(pager.heap, pager.read(page).address);
  const overflows: Overflow[] = [];
  for (let index = pager.heap.kernels.firstOverflow(node.address, start, end); index < end; index++) {
    if (node.keyOverflows(index)) overflows.push(new Overflow(pager, node.keyField(index)));
    if (node.valueOverflows(index)) overflows.push(new Overflow(pager, node.valueField(index)));
  }
  return overflows;
}

export function freeOverflows(pager: Pager, page: number, start: number, end: number): void {
  const { bytes } = pager.heap;
  const node = new Node(pager.heap, pager.read(page).address);
  // Freeing these may load a page, and so evict the node.
  const larger: Overflow[] = [];
  for (let index = start; index < end; index++) {
    if (node.keyOverflows(index)) larger.push(new Overflow(pager, node.keyField(index)));
    if (!node.valueOverflows(index)) continue;
    const fieldEnd = node.valueAddress(index) + node.valueLength(index);
    if (hasOnePage(bytes, fieldEnd)) pager.free(firstPageOf(bytes, fieldEnd));
    else larger.push(new Overflow(pager, node.valueField(index)));
  }
  for (const overflow of larger) overflow.free();
}
