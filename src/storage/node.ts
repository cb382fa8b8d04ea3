/**
 * One page of the tree, with little-endian numbers.
 *
 *   page  = | level u16 | count u16 | cells start u16 | dead bytes u16 | run u16 | slots ... free ... cells |
 *   slot  = the offset of a cell, u16; slots are in key order
 *   cell  = | key length u16 | value length u16 | value | key |
 *
 * The top bit of a length says that the field ends in a reference to overflow pages. Leaves are level 0.
 * A branch's value is | child page u32 | entries under it u32 |, and its first key counts as the lowest of all.
 * `run` is one more than the index of the last insertion: it tells appends from random writes.
 */
import { copyInto, copyOf } from "../bytes/bytes.ts";
import { type Heap, PAGE_SCRATCH_ADDRESS } from "../kernels/heap.ts";
import { PAGE_BYTES } from "./pool.ts";

const LEVEL = 0;
const COUNT = 2;
const CELLS_START = 4;
const DEAD_BYTES = 6;
const RUN = 8;
const SLOTS = 10;
const SLOT_BYTES = 2;
const CELL_HEADER_BYTES = 4;
const OVERFLOWS = 0x8000;
const LENGTH_MASK = 0x7fff;

/** With less of a gap, a removed cell's hole is closed at once. Otherwise the next insertion would repack the node. */
const TIGHT_GAP_BYTES = 64;

export const NODE_CAPACITY = PAGE_BYTES - SLOTS;

/** A cell on its way into a node. */
export interface Cell {
  readonly key: Uint8Array;
  readonly keyOverflows: boolean;
  readonly value: Uint8Array;
  readonly valueOverflows: boolean;
}

/** The room that a cell takes, with its slot. */
export function footprint(cell: Cell): number {
  return SLOT_BYTES + CELL_HEADER_BYTES + cell.key.length + cell.value.length;
}

export class Node {
  private readonly heap: Heap;
  readonly address: number;

  constructor(heap: Heap, address: number) {
    this.heap = heap;
    this.address = address;
  }

  get level(): number {
    return this.read(this.address + LEVEL);
  }

  get count(): number {
    return this.read(this.address + COUNT);
  }

  /** The sum of the cells' footprints. */
  get usedBytes(): number {
    return NODE_CAPACITY - this.gap - this.read(this.address + DEAD_BYTES);
  }

  /** Whether inserting at `index` would continue a run of ascending keys. */
  continuesRun(index: number): boolean {
    return this.read(this.address + RUN) === index;
  }

  /** Whether inserting at `index` would continue a run of descending keys. */
  continuesDescent(index: number): boolean {
    return this.continuesRun(index + 1);
  }

  initialize(level: number): this {
    this.heap.bytes.fill(0, this.address, this.address + PAGE_BYTES);
    this.write(this.address + LEVEL, level);
    this.write(this.address + CELLS_START, PAGE_BYTES);
    return this;
  }

  keyOverflows(index: number): boolean {
    return this.read(this.cell(index)) >= OVERFLOWS;
  }

  valueOverflows(index: number): boolean {
    return this.read(this.cell(index) + 2) >= OVERFLOWS;
  }

  keyField(index: number): Uint8Array {
    const start = this.keyAddress(index);
    return copyOf(this.heap.bytes, start, start + this.keyLength(index));
  }

  keyAddress(index: number): number {
    return this.valueAddress(index) + this.valueLength(index);
  }

  keyLength(index: number): number {
    return this.read(this.cell(index)) & LENGTH_MASK;
  }

  valueField(index: number): Uint8Array {
    const start = this.valueAddress(index);
    return copyOf(this.heap.bytes, start, start + this.valueLength(index));
  }

  /** As `valueField`, but good only until the node is changed or evicted. */
  valueView(index: number): Uint8Array {
    return new Uint8Array(this.heap.buffer, this.valueAddress(index), this.valueLength(index));
  }

  valueAddress(index: number): number {
    return this.cell(index) + CELL_HEADER_BYTES;
  }

  valueLength(index: number): number {
    return this.read(this.cell(index) + 2) & LENGTH_MASK;
  }

  footprint(index: number): number {
    return SLOT_BYTES + this.cellBytes(this.cell(index));
  }

  child(index: number): number {
    return this.heap.view.getInt32(this.valueAddress(index), true);
  }

  setChild(index: number, page: number): void {
    this.heap.view.setInt32(this.valueAddress(index), page, true);
  }

  childEntries(index: number): number {
    return this.heap.view.getInt32(this.valueAddress(index) + 4, true);
  }

  setChildEntries(index: number, entries: number): void {
    this.heap.view.setInt32(this.valueAddress(index) + 4, entries, true);
  }

  /** The tree's entries in or under this node. */
  get entries(): number {
    return this.entriesBetween(0, this.count);
  }

  /** The same for the cells from `start` up to `end`. */
  entriesBetween(start: number, end: number): number {
    return this.level === 0 ? end - start : this.heap.kernels.sumChildCounts(this.address, start, end);
  }

  /** Returns false, with nothing changed, when the cell does not fit. */
  insert(index: number, cell: Cell): boolean {
    const { address, count } = this;
    const { bytes } = this.heap;
    const needed = footprint(cell);
    if (!this.makeGap(needed)) return false;
    const offset = this.read(address + CELLS_START) - (needed - SLOT_BYTES);
    this.write(address + offset, cell.key.length | (cell.keyOverflows ? OVERFLOWS : 0));
    this.write(address + offset + 2, cell.value.length | (cell.valueOverflows ? OVERFLOWS : 0));
    copyInto(cell.value, bytes, address + offset + CELL_HEADER_BYTES);
    copyInto(cell.key, bytes, address + offset + CELL_HEADER_BYTES + cell.value.length);
    if (index < count) bytes.copyWithin(this.slot(index + 1), this.slot(index), this.slot(count));
    this.write(this.slot(index), offset);
    this.write(address + CELLS_START, offset);
    this.write(address + COUNT, count + 1);
    this.write(address + RUN, index + 1);
    return true;
  }

  /** Replaces bytes of a value that does not overflow. Returns false, with nothing changed, when they do not fit. */
  splice(index: number, offset: number, removed: number, inserted: Uint8Array): boolean {
    const growth = inserted.length - removed;
    if (growth !== 0) {
      if (!this.makeGap(growth)) return false;
      this.heap.kernels.shiftCells(this.address, this.valueAddress(index) + offset - this.address, growth);
      this.write(this.cell(index) + 2, this.valueLength(index) + growth);
    }
    copyInto(inserted, this.heap.bytes, this.valueAddress(index) + offset);
    return true;
  }

  remove(start: number, end: number): void {
    const { address, count } = this;
    let dead = this.read(address + DEAD_BYTES);
    if (end - start === 1 && this.gap < TIGHT_GAP_BYTES) {
      const cell = this.cell(start);
      this.heap.kernels.shiftCells(address, cell - address, -this.cellBytes(cell));
    } else {
      for (let index = start; index < end; index++) dead += this.cellBytes(this.cell(index));
    }
    if (end < count) this.heap.bytes.copyWithin(this.slot(start), this.slot(end), this.slot(count));
    this.write(address + DEAD_BYTES, dead);
    this.write(address + COUNT, count - (end - start));
    // A cell that is replaced by a larger one must not pass for a descent.
    if (this.continuesRun(end)) this.write(address + RUN, 0);
  }

  /** Moves the cells from `start` on into an empty node. */
  moveTail(start: number, target: Node): void {
    this.heap.kernels.packCells(target.address, this.address, start);
    this.remove(start, this.count);
  }

  /** The free bytes between the slots and the cells. */
  private get gap(): number {
    return this.read(this.address + CELLS_START) - SLOTS - this.count * SLOT_BYTES;
  }

  /** Returns whether the gap can be made this large. */
  private makeGap(needed: number): boolean {
    if (needed <= this.gap) return true;
    if (needed > NODE_CAPACITY - this.usedBytes) return false;
    this.heap.bytes.copyWithin(PAGE_SCRATCH_ADDRESS, this.address, this.address + PAGE_BYTES);
    this.heap.kernels.packCells(this.address, PAGE_SCRATCH_ADDRESS, 0);
    return true;
  }

  private slot(index: number): number {
    return this.address + SLOTS + index * SLOT_BYTES;
  }

  private cell(index: number): number {
    return this.address + this.read(this.slot(index));
  }

  private cellBytes(cell: number): number {
    return CELL_HEADER_BYTES + (this.read(cell) & LENGTH_MASK) + (this.read(cell + 2) & LENGTH_MASK);
  }

  private read(address: number): number {
    return this.heap.view.getUint16(address, true);
  }

  private write(address: number, value: number): void {
    this.heap.view.setUint16(address, value, true);
  }
}

/**
 * How many cells, counting the new one, stay in a node that splits: half by size, or when keys are arriving
 * in order, everything up to the new one, so that streams and bulk loads leave full pages behind. When they
 * are arriving in reverse, as under LPUSH, as few as can stay, which sheds other keys and then leaves full pages too.
 */
export function cellsToKeep(node: Node, index: number, cell: Cell): number {
  if (index === node.count && node.continuesRun(index)) return index;
  const sizeAt = (each: number) =>
    each === index ? footprint(cell) : node.footprint(each > index ? each - 1 : each);
  const total = node.usedBytes + footprint(cell);
  const least = node.continuesRun(index) ? index + 1 : 1;
  const descends = node.continuesDescent(index);
  let kept = 0;
  let bytes = 0;
  while (bytes < total / 2 || kept < least) {
    bytes += sizeAt(kept++);
    if (descends && kept >= index && total - bytes <= NODE_CAPACITY) break;
  }
  return bytes > NODE_CAPACITY ? kept - 1 : kept;
}
