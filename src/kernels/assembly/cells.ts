// Moving the cells of tree nodes. storage/node.ts gives the layout.
import { CELL_HEADER_BYTES, COMPARED_BYTES_MAX, COUNT_OFFSET, LENGTH_MASK, SLOTS_OFFSET } from "./search";

export const PAGE_BYTES: usize = 8192;
export const CELLS_START_OFFSET: usize = 4;
export const DEAD_BYTES_OFFSET: usize = 6;
const RUN_OFFSET: usize = 8;
const OVERFLOW_FLAGS: u32 = 0x80008000;

/** Most cells are so short that a call of `memory.copy` would cost more than the copying. */
function copyCell(target: usize, source: usize, size: usize): void {
  if (size > 128) {
    memory.copy(target, source, size);
    return;
  }
  if (size < 8) {
    for (let at: usize = 0; at < size; at++) store<u8>(target + at, load<u8>(source + at));
    return;
  }
  for (let at: usize = 0; at + 8 < size; at += 8) store<u64>(target + at, load<u64>(source + at));
  store<u64>(target + size - 8, load<u64>(source + size - 8));
}

const VECTOR_BYTES: u32 = 16;

/** Copies the bytes before `sourceEnd`, a vector at a time, and so may overwrite as many before them too. */
function copyBack(targetEnd: usize, sourceEnd: usize, size: u32): void {
  let back: u32 = 0;
  do {
    back += VECTOR_BYTES;
    v128.store(targetEnd - back, v128.load(sourceEnd - back));
  } while (back < size);
}

export function firstOverflow(node: usize, start: u32, end: u32): u32 {
  let index = start;
  while (index < end && !(load<u32>(node + load<u16>(node + (index << 1), SLOTS_OFFSET)) & OVERFLOW_FLAGS))
    index++;
  return index;
}

export function packCells(target: usize, source: usize, start: u32): void {
  const count = u32(load<u16>(source, COUNT_OFFSET)) - start;
  let offset = PAGE_BYTES;
  for (let index: u32 = 0; index < count; index++) {
    const cell = source + load<u16>(source + ((start + index) << 1), SLOTS_OFFSET);
    const lengths = load<u32>(cell);
    const size = CELL_HEADER_BYTES + (lengths & LENGTH_MASK) + ((lengths >> 16) & LENGTH_MASK);
    offset -= size;
    inline.always(copyCell(target + offset, cell, size));
    store<u16>(target + (index << 1), offset, SLOTS_OFFSET);
  }
  store<u16>(target, count, COUNT_OFFSET);
  store<u16>(target, offset, CELLS_START_OFFSET);
  store<u16>(target, 0, DEAD_BYTES_OFFSET);
}

export function shiftCells(node: usize, end: u32, growth: i32): void {
  const start = u32(load<u16>(node, CELLS_START_OFFSET));
  memory.copy(node + start - growth, node + start, end - start);
  store<u16>(node, start - growth, CELLS_START_OFFSET);
  const ends = i16x8.splat(i16(end));
  const growths = i16x8.splat(i16(growth));
  let slot = node + SLOTS_OFFSET;
  const slotsEnd = slot + (usize(load<u16>(node, COUNT_OFFSET)) << 1);
  for (; slot + 16 <= slotsEnd; slot += 16) {
    const offsets = v128.load(slot);
    v128.store(slot, i16x8.sub(offsets, v128.and(growths, i16x8.lt_s(offsets, ends))));
  }
  for (; slot < slotsEnd; slot += 2) {
    const offset = u32(load<u16>(slot));
    if (offset < end) store<u16>(slot, offset - growth);
  }
}

export function appendRenamed(
  target: usize,
  source: usize,
  start: u32,
  end: u32,
  oldPrefixLength: u32,
  prefixLength: u32,
): u32 {
  let count = u32(load<u16>(target, COUNT_OFFSET));
  let offset = u32(load<u16>(target, CELLS_START_OFFSET));
  const last = target + load<u16>(target + ((count - 1) << 1), SLOTS_OFFSET);
  const prefixEnd = last + CELL_HEADER_BYTES + (load<u16>(last, 2) & LENGTH_MASK) + prefixLength;
  let index = start;
  for (; index < end; index++) {
    const cell = source + load<u16>(source + (index << 1), SLOTS_OFFSET);
    const lengths = load<u32>(cell);
    const keyLength = (lengths & LENGTH_MASK) - oldPrefixLength + prefixLength;
    const keyStart = u32(CELL_HEADER_BYTES) + (lengths >> 16);
    if (lengths & OVERFLOW_FLAGS || keyLength >= COMPARED_BYTES_MAX) break;
    if (u32(SLOTS_OFFSET) + ((count + 1) << 1) + VECTOR_BYTES + keyStart + keyLength > offset) break;
    offset -= keyStart + keyLength;
    const key = target + offset + keyStart;
    const suffixLength = keyLength - prefixLength;
    inline.always(copyBack(key + keyLength, cell + keyStart + oldPrefixLength + suffixLength, suffixLength));
    inline.always(copyBack(key + prefixLength, prefixEnd, prefixLength));
    inline.always(copyBack(key, cell + keyStart, keyStart));
    store<u16>(target + offset, keyLength);
    store<u16>(target + (count++ << 1), offset, SLOTS_OFFSET);
  }
  store<u16>(target, count, COUNT_OFFSET);
  store<u16>(target, count, RUN_OFFSET);
  store<u16>(target, offset, CELLS_START_OFFSET);
  return index - start;
}
