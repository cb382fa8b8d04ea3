/**
 * Bytes too long for a tree cell, in pages of their own. The cell's field ends in a big-endian reference:
 *
 *   | length u32 | first page u32 | second page u32 |
 *
 * Past two pages, the first page is an index that lists them all, as big-endian u32s.
 */

import { allocate, copyInto, copyRange, readUint, uintBytes, writeUint } from "../bytes/bytes.ts";
import { EFFORT, effort } from "../effort.ts";
import type { Pager } from "./pager.ts";
import { type Frame, PAGE_BYTES } from "./pool.ts";

export const REFERENCE_BYTES = 12;
const PAGE_NUMBER_BYTES = 4;
const DIRECT_PAGES_MAX = 2;
const OVERFLOW_BYTES_MAX = (PAGE_BYTES / PAGE_NUMBER_BYTES) * PAGE_BYTES;

function writePage(pager: Pager, bytes: Uint8Array): number {
  const { address, page } = pager.allocate();
  pager.heap.bytes.set(bytes, address);
  if (bytes.length < PAGE_BYTES) pager.heap.bytes.fill(0, address + bytes.length, address + PAGE_BYTES);
  return page;
}

/** Stores `bytes`, and returns the field for a cell: `head`, then the reference. */
export function writeOverflow(pager: Pager, head: Uint8Array, bytes: Uint8Array): Uint8Array {
  if (bytes.length > OVERFLOW_BYTES_MAX) throw new RangeError("A tree entry is limited to 16 MiB");
  const count = Math.ceil(bytes.length / PAGE_BYTES);
  const numbers = allocate(count * PAGE_NUMBER_BYTES);
  for (let index = 0; index < count; index++) {
    const page = writePage(pager, bytes.subarray(index * PAGE_BYTES, (index + 1) * PAGE_BYTES));
    writeUint(numbers, index * PAGE_NUMBER_BYTES, PAGE_NUMBER_BYTES, page);
  }
  const listed =
    count <= DIRECT_PAGES_MAX ? numbers : uintBytes(writePage(pager, numbers), PAGE_NUMBER_BYTES);
  return referringField(head, bytes.length, listed);
}

/** The field for a cell whose overflow is one whole page that has been written already. */
export function referToPage(head: Uint8Array, page: number): Uint8Array {
  return referringField(head, PAGE_BYTES, uintBytes(page, PAGE_NUMBER_BYTES));
}

function referringField(head: Uint8Array, length: number, pages: Uint8Array): Uint8Array {
  const field = allocate(head.length + REFERENCE_BYTES);
  copyInto(head, field, 0);
  writeUint(field, head.length, 4, length);
  copyInto(pages, field, head.length + 4);
  return field;
}

/** The first page that the field which ends at `fieldEnd` refers to. */
export function firstPageOf(bytes: Uint8Array, fieldEnd: number): number {
  return readUint(bytes, fieldEnd - DIRECT_PAGES_MAX * PAGE_NUMBER_BYTES, PAGE_NUMBER_BYTES);
}

export function setFirstPage(field: Uint8Array, page: number): void {
  writeUint(field, field.length - DIRECT_PAGES_MAX * PAGE_NUMBER_BYTES, PAGE_NUMBER_BYTES, page);
}

/** Whether the field which ends at `fieldEnd` refers to no more than one page. */
export function hasOnePage(bytes: Uint8Array, fieldEnd: number): boolean {
  return readUint(bytes, fieldEnd - REFERENCE_BYTES, 4) <= PAGE_BYTES;
}

/** The page that holds some of the bytes which a field refers to, if the field itself names one that has them all. */
export function pageHolding(
  bytes: Uint8Array,
  fieldEnd: number,
  start: number,
  end: number,
): number | undefined {
  const length = readUint(bytes, fieldEnd - REFERENCE_BYTES, 4);
  const index = Math.floor(start / PAGE_BYTES);
  if (
    length > DIRECT_PAGES_MAX * PAGE_BYTES ||
    start >= end ||
    end > Math.min(length, (index + 1) * PAGE_BYTES)
  )
    return undefined;
  return firstPageOf(bytes, fieldEnd + index * PAGE_NUMBER_BYTES);
}

/** The pages that hold the bytes which a field refers to. There are none if `readIndex` gives nothing. */
export function pagesOfOverflow(
  field: Uint8Array,
  readIndex: (page: number) => Uint8Array | undefined,
): number[] {
  const length = Math.min(readUint(field, field.length - REFERENCE_BYTES, 4), OVERFLOW_BYTES_MAX);
  const count = Math.ceil(length / PAGE_BYTES);
  const direct = field.subarray(-DIRECT_PAGES_MAX * PAGE_NUMBER_BYTES);
  const list = count > DIRECT_PAGES_MAX ? readIndex(firstPageOf(field, field.length)) : direct;
  if (!list) return [];
  return Array.from({ length: count }, (_, index) =>
    readUint(list, index * PAGE_NUMBER_BYTES, PAGE_NUMBER_BYTES),
  );
}

/** The whole pages that an overflow of `length` bytes takes, and its reference. */
export function overflowBytes(length: number): number {
  const count = Math.ceil(length / PAGE_BYTES);
  return REFERENCE_BYTES + (count > DIRECT_PAGES_MAX ? count + 1 : count) * PAGE_BYTES;
}

/** The overflow pages that a cell's field refers to. */
export class Overflow {
  readonly length: number;
  private readonly pager: Pager;
  private readonly field: Uint8Array;

  constructor(pager: Pager, field: Uint8Array) {
    this.pager = pager;
    this.field = field;
    this.length = readUint(field, field.length - REFERENCE_BYTES, 4);
  }

  get isIndexed(): boolean {
    return this.length > DIRECT_PAGES_MAX * PAGE_BYTES;
  }

  /** With its index. */
  get pageCount(): number {
    return (overflowBytes(this.length) - REFERENCE_BYTES) / PAGE_BYTES;
  }

  frame(index: number): Frame {
    effort.steps += EFFORT.page;
    return this.pager.read(this.page(index));
  }

  pageAddress(index: number): number {
    return this.frame(index).address;
  }

  byteAt(offset: number): number {
    return this.pager.heap.bytes[this.pageAddress(Math.floor(offset / PAGE_BYTES)) + (offset % PAGE_BYTES)];
  }

  copyTo(start: number, end: number, target: Uint8Array, at: number): void {
    for (let offset = start; offset < end; ) {
      const inPage = offset % PAGE_BYTES;
      const length = Math.min(end - offset, PAGE_BYTES - inPage);
      const address = this.pageAddress((offset - inPage) / PAGE_BYTES) + inPage;
      copyRange(this.pager.heap.bytes, address, address + length, target, at + offset - start);
      offset += length;
    }
  }

  /** Overwrites bytes of an overflow that is not indexed. Returns whether that changed the field, for the caller to store. */
  patch(start: number, bytes: Uint8Array): boolean {
    let moved = false;
    for (let done = 0; done < bytes.length; ) {
      const index = Math.floor((start + done) / PAGE_BYTES);
      const inPage = (start + done) % PAGE_BYTES;
      const length = Math.min(bytes.length - done, PAGE_BYTES - inPage);
      const page = this.pager.shadow(this.page(index));
      moved ||= page !== this.page(index);
      writeUint(this.field, this.directOffset(index), PAGE_NUMBER_BYTES, page);
      copyRange(bytes, done, done + length, this.pager.heap.bytes, this.pager.edit(page).address + inPage);
      done += length;
    }
    return moved;
  }

  free(): void {
    for (let index = 0; index * PAGE_BYTES < this.length; index++) this.pager.free(this.page(index));
    if (this.isIndexed) this.pager.free(this.directPage(0));
  }

  private page(index: number): number {
    if (!this.isIndexed) return this.directPage(index);
    const { address } = this.pager.read(this.directPage(0));
    return readUint(this.pager.heap.bytes, address + index * PAGE_NUMBER_BYTES, PAGE_NUMBER_BYTES);
  }

  private directPage(index: number): number {
    return readUint(this.field, this.directOffset(index), PAGE_NUMBER_BYTES);
  }

  private directOffset(index: number): number {
    return this.field.length - (DIRECT_PAGES_MAX - index) * PAGE_NUMBER_BYTES;
  }
}
