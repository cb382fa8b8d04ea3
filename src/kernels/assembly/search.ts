// Binary search inside one tree node. storage/node.ts gives the layout.

export const COUNT_OFFSET: usize = 2;
export const SLOTS_OFFSET: usize = 10;
export const CELL_HEADER_BYTES: usize = 4;
export const LENGTH_MASK: u32 = 0x7fff;
export const COMPARED_BYTES_MAX: u32 = 1024;

/** Compares sixteen bytes at a time, so it may read that far past either string. */
function compare(left: usize, leftLength: u32, right: usize, rightLength: u32): i32 {
  const shared = min(leftLength, rightLength);
  for (let offset: u32 = 0; offset < shared; offset += 16) {
    const differences = i8x16.bitmask(i8x16.ne(v128.load(left + offset), v128.load(right + offset)));
    if (differences !== 0) {
      const at = offset + ctz(differences);
      if (at >= shared) break;
      return i32(load<u8>(left + at)) - i32(load<u8>(right + at));
    }
  }
  return i32(leftLength) - i32(rightLength);
}

function compareCell(node: usize, index: u32, key: usize, keyLength: u32): i32 {
  const cell = node + load<u16>(node + (index << 1), SLOTS_OFFSET);
  const lengths = load<u32>(cell);
  const cellKey = cell + CELL_HEADER_BYTES + ((lengths >> 16) & LENGTH_MASK);
  return inline.always(compare(cellKey, min(lengths & LENGTH_MASK, COMPARED_BYTES_MAX), key, keyLength));
}

export function searchNode(node: usize, first: u32, guess: u32, key: usize, keyLength: u32): u32 {
  let low = first;
  let high = u32(load<u16>(node, COUNT_OFFSET));
  for (let middle = guess < high ? guess : (low + high) >> 1; low < high; middle = (low + high) >> 1) {
    const order = inline.always(compareCell(node, middle, key, keyLength));
    if (order === 0) return (middle << 1) | 1;
    if (order < 0) low = middle + 1;
    else high = middle;
  }
  return low << 1;
}

export function searchLeaf(node: usize, guess: u32, key: usize, keyLength: u32): u32 {
  const count = u32(load<u16>(node, COUNT_OFFSET));
  if (count === 0 || inline.always(compareCell(node, 0, key, keyLength)) > 0) return 0;
  if (inline.always(compareCell(node, count - 1, key, keyLength)) < 0) return count << 1;
  if (guess - 1 >= count - 1) return searchNode(node, 0, -1, key, keyLength);
  const order = inline.always(compareCell(node, guess - 1, key, keyLength));
  return order < 0
    ? searchNode(node, guess, guess, key, keyLength)
    : searchNode(node, 0, guess - 1, key, keyLength);
}

const HASH_FACTOR: u64 = (u64(0x9e3779b9) << 32) | 0x7f4a7c15;

export function hashKey(key: usize, length: u32, seed: u32): i32 {
  let hash = u64(seed);
  const wordsEnd = key + (length & ~7);
  for (let at = key; at < wordsEnd; at += 8) hash = rotl((hash ^ load<u64>(at)) * HASH_FACTOR, 32);
  const tail = load<u64>(wordsEnd) & ((u64(1) << (u64(length & 7) << 3)) - 1);
  hash = (hash ^ tail ^ (u64(length) << 56)) * HASH_FACTOR;
  return i32(((hash ^ (hash >> 32)) * HASH_FACTOR) >> 32);
}

function childCount(node: usize, slot: usize): u32 {
  return load<u32>(node + load<u16>(slot), CELL_HEADER_BYTES + 4);
}

export function sumChildCounts(node: usize, start: u32, end: u32): u32 {
  let total: u32 = 0;
  let slot = node + SLOTS_OFFSET + (start << 1);
  const slotsEnd = node + SLOTS_OFFSET + (end << 1);
  for (; slot + 8 <= slotsEnd; slot += 8) {
    total += childCount(node, slot) + childCount(node, slot + 2);
    total += childCount(node, slot + 4) + childCount(node, slot + 6);
  }
  for (; slot < slotsEnd; slot += 2) total += childCount(node, slot);
  return total;
}
