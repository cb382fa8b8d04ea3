// Loops over plain bits. As in Redis, bit 0 is the most significant bit of byte 0.

const CHUNK_BYTES: usize = 8192;

export function countOnes(address: usize, length: usize): u32 {
  const end = address + length;
  let at = address;
  let total: u64 = 0;
  for (; at + 32 <= end; at += 32) {
    total +=
      popcnt(load<u64>(at)) +
      popcnt(load<u64>(at, 8)) +
      (popcnt(load<u64>(at, 16)) + popcnt(load<u64>(at, 24)));
  }
  for (; at < end; at++) total += popcnt(u32(load<u8>(at)));
  return u32(total);
}

export function countOnesBetween(address: usize, first: u32, last: u32): u32 {
  const before = u32(load<u8>(address + (first >> 3))) >> (8 - (first & 7));
  const after = u32(load<u8>(address + (last >> 3))) & (0x7f >> (last & 7));
  return countOnes(address + (first >> 3), (last >> 3) - (first >> 3) + 1) - popcnt(before) - popcnt(after);
}

export function findBit(address: usize, first: u32, last: u32, bit: u32): i32 {
  const flip: u64 = bit ? 0 : ~0;
  let mask: u64 = u64.MAX_VALUE >> (first & 63);
  for (let position = first & ~63; position <= last; position += 64) {
    const word = (bswap(load<u64>(address + (position >> 3))) ^ flip) & mask;
    if (word !== 0) {
      const found = position + u32(clz(word));
      return found <= last ? i32(found) : -1;
    }
    mask = u64.MAX_VALUE;
  }
  return -1;
}

const AND = 0;
const OR = 1;
const XOR = 2;

function apply(operator: i32, left: v128, right: v128): v128 {
  return operator === AND
    ? v128.and(left, right)
    : operator === OR
      ? v128.or(left, right)
      : v128.xor(left, right);
}

/** Callers inline it, which leaves no test of the operator in the loop, nor for a pair any test for more. */
function fold(operator: i32, target: usize, addresses: usize, count: usize): u32 {
  if (count === 2) return inline.always(foldLoop(operator, target, addresses, count, false));
  return inline.always(foldLoop(operator, target, addresses, count, true));
}

/** Counting costs nothing here, while it waits for memory. */
function foldLoop(operator: i32, target: usize, addresses: usize, count: usize, hasMore: bool): u32 {
  const end = addresses + count * 4;
  const left = load<usize>(addresses);
  const right = load<usize>(addresses, 4);
  let ones: u64 = 0;
  for (let at: usize = 0; at < CHUNK_BYTES; at += 64) {
    let source = left + at;
    const other = right + at;
    let first = inline.always(apply(operator, v128.load(source), v128.load(other)));
    let second = inline.always(apply(operator, v128.load(source, 16), v128.load(other, 16)));
    let third = inline.always(apply(operator, v128.load(source, 32), v128.load(other, 32)));
    let fourth = inline.always(apply(operator, v128.load(source, 48), v128.load(other, 48)));
    for (let next = addresses + 8; hasMore && next < end; next += 4) {
      source = load<usize>(next) + at;
      first = inline.always(apply(operator, first, v128.load(source)));
      second = inline.always(apply(operator, second, v128.load(source, 16)));
      third = inline.always(apply(operator, third, v128.load(source, 32)));
      fourth = inline.always(apply(operator, fourth, v128.load(source, 48)));
    }
    v128.store(target + at, first);
    v128.store(target + at, second, 16);
    v128.store(target + at, third, 32);
    v128.store(target + at, fourth, 48);
    ones += inline.always(onesInVector(first)) + inline.always(onesInVector(second));
    ones += inline.always(onesInVector(third)) + inline.always(onesInVector(fourth));
  }
  return u32(ones);
}

export function andChunks(target: usize, addresses: usize, count: usize): u32 {
  return inline.always(fold(AND, target, addresses, count));
}

export function orChunks(target: usize, addresses: usize, count: usize): u32 {
  return inline.always(fold(OR, target, addresses, count));
}

export function xorChunks(target: usize, addresses: usize, count: usize): u32 {
  return inline.always(fold(XOR, target, addresses, count));
}

export function maskChunk(target: usize, mask: usize, targetFlip: i32, maskFlip: i32): void {
  const targetFlips = i32x4.splat(targetFlip);
  const maskFlips = i32x4.splat(maskFlip);
  for (let at: usize = 0; at < CHUNK_BYTES; at += 16) {
    const bits = v128.xor(v128.load(target + at), targetFlips);
    v128.store(target + at, v128.and(bits, v128.xor(v128.load(mask + at), maskFlips)));
  }
}

export function tallyChunk(once: usize, again: usize, source: usize): void {
  for (let at: usize = 0; at < CHUNK_BYTES; at += 16) {
    const seen = v128.load(once + at);
    const bits = v128.load(source + at);
    v128.store(again + at, v128.or(v128.load(again + at), v128.and(seen, bits)));
    v128.store(once + at, v128.or(seen, bits));
  }
}

export function addChunk(planes: usize, planeCount: usize, overflows: usize, source: usize): void {
  const end = planes + planeCount * CHUNK_BYTES;
  for (let at: usize = 0; at < CHUNK_BYTES; at += 64) {
    let first = v128.load(source + at);
    let second = v128.load(source + at, 16);
    let third = v128.load(source + at, 32);
    let fourth = v128.load(source + at, 48);
    for (let plane = planes + at; plane < end; plane += CHUNK_BYTES) {
      first = inline.always(addCarrying(plane, first));
      second = inline.always(addCarrying(plane + 16, second));
      third = inline.always(addCarrying(plane + 32, third));
      fourth = inline.always(addCarrying(plane + 48, fourth));
    }
    const target = overflows + at;
    v128.store(target, v128.or(v128.load(target), first));
    v128.store(target, v128.or(v128.load(target, 16), second), 16);
    v128.store(target, v128.or(v128.load(target, 32), third), 32);
    v128.store(target, v128.or(v128.load(target, 48), fourth), 48);
  }
}

function addCarrying(address: usize, bits: v128): v128 {
  const old = v128.load(address);
  v128.store(address, v128.xor(old, bits));
  return v128.and(old, bits);
}

function onesInVector(bits: v128): u64 {
  return popcnt(i64x2.extract_lane(bits, 0)) + popcnt(i64x2.extract_lane(bits, 1));
}

/** The carries of adding two vectors to `sum`, where `odd` is their XOR. */
function carries(sum: v128, odd: v128, first: v128, second: v128): v128 {
  return v128.or(v128.and(first, second), v128.and(odd, sum));
}

/** Harley and Seal's carry-save adders leave one vector in four to count, which is half again as fast. */
export function countShared(left: usize, right: usize): u32 {
  let ones = i64x2.splat(0);
  let twos = i64x2.splat(0);
  let fours: u64 = 0;
  for (let at: usize = 0; at < CHUNK_BYTES; at += 64) {
    const one = left + at;
    const other = right + at;
    const first = v128.and(v128.load(one), v128.load(other));
    const second = v128.and(v128.load(one, 16), v128.load(other, 16));
    let odd = v128.xor(first, second);
    const earlyTwos = inline.always(carries(ones, odd, first, second));
    ones = v128.xor(ones, odd);

    const third = v128.and(v128.load(one, 32), v128.load(other, 32));
    const fourth = v128.and(v128.load(one, 48), v128.load(other, 48));
    odd = v128.xor(third, fourth);
    const lateTwos = inline.always(carries(ones, odd, third, fourth));
    ones = v128.xor(ones, odd);

    odd = v128.xor(earlyTwos, lateTwos);
    fours += inline.always(onesInVector(inline.always(carries(twos, odd, earlyTwos, lateTwos))));
    twos = v128.xor(twos, odd);
  }
  return u32(4 * fours + 2 * onesInVector(twos) + onesInVector(ones));
}

export function listOnes(target: usize, chunk: usize): void {
  let next = target;
  for (let at: usize = 0; at < CHUNK_BYTES; at += 8) {
    let word = load<u64>(chunk + at);
    if (word === 0) continue;
    word = bswap(word);
    do {
      const skipped = clz(word);
      store<u16>(next, bswap(u16(u32(at << 3) + u32(skipped))));
      next += 2;
      word ^= (u64(1) << 63) >> skipped;
    } while (word !== 0);
  }
}

/** It has no branch on the positions, which no processor could predict. */
export function mergePositions(
  target: usize,
  left: usize,
  leftLength: usize,
  right: usize,
  rightLength: usize,
  keepsLone: bool,
  keepsShared: bool,
): usize {
  const leftEnd = left + leftLength;
  const rightEnd = right + rightLength;
  let next = target;
  let inLeft = left;
  let inRight = right;
  while (inLeft < leftEnd && inRight < rightEnd) {
    const one = u32(bswap<u16>(load<u16>(inLeft)));
    const other = u32(bswap<u16>(load<u16>(inRight)));
    store<u16>(next, bswap<u16>(u16(min(one, other))));
    next += usize(select(keepsShared, keepsLone, one === other)) << 1;
    inLeft += usize(one <= other) << 1;
    inRight += usize(other <= one) << 1;
  }
  if (!keepsLone) return next - target;
  const rest = leftEnd - inLeft + (rightEnd - inRight);
  memory.copy(next, inLeft < leftEnd ? inLeft : inRight, rest);
  return next + rest - target;
}

export function lengthWithoutZeros(address: usize, length: usize): usize {
  let end = length;
  while (end > 0 && load<u64>(address + end - 8) === 0) end -= 8;
  return end;
}
