// Turning tree nodes into rows and back. storage/page-rows.ts gives the layout.
import { CELLS_START_OFFSET, DEAD_BYTES_OFFSET, PAGE_BYTES } from "./cells";
import { sharedStart } from "./difference";
import { CELL_HEADER_BYTES, COUNT_OFFSET, LENGTH_MASK, SLOTS_OFFSET } from "./search";

const SHARED_BYTES_MAX: u32 = 255;
const LONG_LENGTH: u32 = 0x80;
const LONG_OVERFLOWS: u32 = 0x4000;
const OVERFLOWS: u32 = 0x8000;

/** Also writes up to sixteen bytes past the end, which is quicker than stopping there. */
function copyOver(target: usize, source: usize, size: usize): void {
  v128.store(target, v128.load(source));
  for (let at: usize = 16; at < size; at += 16) v128.store(target + at, v128.load(source + at));
}

/** Returns where it ends. */
function writeLength(at: usize, field: u32): usize {
  if (field >= LONG_LENGTH) {
    store<u8>(at++, LONG_LENGTH | (((field & LENGTH_MASK) | ((field & OVERFLOWS) >> 1)) >> 8));
  }
  store<u8>(at, field);
  return at + 1;
}

function readLength(at: usize): u32 {
  const first = u32(load<u8>(at));
  if (first < LONG_LENGTH) return first;
  const field = ((first ^ LONG_LENGTH) << 8) | u32(load<u8>(at, 1));
  return (field & ~LONG_OVERFLOWS) | ((field & LONG_OVERFLOWS) << 1);
}

export function nodeToRow(row: usize, node: usize): usize {
  const afterPage = v128.load(row + PAGE_BYTES);
  const count = u32(load<u16>(node, COUNT_OFFSET));
  copyOver(row, node, SLOTS_OFFSET);
  let at = row + SLOTS_OFFSET;
  let previous: usize = 0;
  let previousLength: u32 = 0;
  let cellsStart = PAGE_BYTES;
  for (let index: u32 = 0; index < count; index++) {
    const cell = node + load<u16>(node + (index << 1), SLOTS_OFFSET);
    const lengths = load<u32>(cell);
    const keyLength = lengths & LENGTH_MASK;
    const valueLength = (lengths >> 16) & LENGTH_MASK;
    const key = cell + CELL_HEADER_BYTES + valueLength;
    const shared = inline.always(
      sharedStart(previous, key, min(min(previousLength, keyLength), SHARED_BYTES_MAX)),
    );
    store<u8>(at, shared);
    at = inline.always(writeLength(at + 1, lengths & 0xffff));
    at = inline.always(writeLength(at, lengths >> 16));
    inline.always(copyOver(at, cell + CELL_HEADER_BYTES, valueLength));
    inline.always(copyOver(at + valueLength, key + shared, keyLength - shared));
    at += valueLength + keyLength - shared;
    previous = key;
    previousLength = keyLength;
    cellsStart -= CELL_HEADER_BYTES + valueLength + keyLength;
  }
  store<u16>(row, cellsStart, CELLS_START_OFFSET);
  store<u16>(row, 0, DEAD_BYTES_OFFSET);
  store<u8>(at, 0);
  v128.store(row + PAGE_BYTES, afterPage);
  return (at - row) | 1;
}

export function rowToNode(node: usize, row: usize): void {
  const afterPage = v128.load(node + PAGE_BYTES);
  const count = u32(load<u16>(row, COUNT_OFFSET));
  let offset = usize(load<u16>(row, CELLS_START_OFFSET));
  copyOver(node, row, SLOTS_OFFSET);
  memory.fill(node + SLOTS_OFFSET, 0, offset - SLOTS_OFFSET);
  let at = row + SLOTS_OFFSET;
  let previous: usize = 0;
  for (let index: u32 = 0; index < count; index++) {
    const shared = u32(load<u8>(at++));
    const keyField = inline.always(readLength(at));
    at += keyField < LONG_LENGTH ? 1 : 2;
    const valueField = inline.always(readLength(at));
    at += valueField < LONG_LENGTH ? 1 : 2;
    const keyLength = keyField & LENGTH_MASK;
    const valueLength = valueField & LENGTH_MASK;
    const key = node + offset + CELL_HEADER_BYTES + valueLength;
    store<u16>(node + (index << 1), offset, SLOTS_OFFSET);
    store<u32>(node + offset, keyField | (valueField << 16));
    inline.always(copyOver(key - valueLength, at, valueLength));
    inline.always(copyOver(key, previous, shared));
    inline.always(copyOver(key + shared, at + valueLength, keyLength - shared));
    offset += CELL_HEADER_BYTES + valueLength + keyLength;
    at += valueLength + keyLength - shared;
    previous = key;
  }
  v128.store(node + PAGE_BYTES, afterPage);
}
