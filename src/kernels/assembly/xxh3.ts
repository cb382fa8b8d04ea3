// XXH3's 64-bit hash with the default secret and no seed, as its specification gives it:
// https://github.com/Cyan4973/xxHash/blob/dev/doc/xxhash_spec.md

const PRIME32_1: u64 = 0x9e3779b1;
const PRIME32_2: u64 = 0x85ebca77;
const PRIME32_3: u64 = 0xc2b2ae3d;
// Written in halves, since tools that read this file as TypeScript would round a whole one.
const PRIME64_1: u64 = (u64(0x9e3779b1) << 32) | 0x85ebca87;
const PRIME64_2: u64 = (u64(0xc2b2ae3d) << 32) | 0x27d4eb4f;
const PRIME64_3: u64 = (u64(0x165667b1) << 32) | 0x9e3779f9;
const PRIME64_4: u64 = (u64(0x85ebca77) << 32) | 0xc2b2ae63;
const PRIME64_5: u64 = (u64(0x27d4eb2f) << 32) | 0x165667c5;
const PRIME_MX1: u64 = (u64(0x16566791) << 32) | 0x9e3779f9;
const PRIME_MX2: u64 = (u64(0x9fb21c65) << 32) | 0x1e98df25;

const STRIPE_BYTES: usize = 64;
const BLOCK_BYTES: usize = 1024;
const SECRET_BYTES: usize = 192;

const SECRET = memory.data<u8>([
  0xb8, 0xfe, 0x6c, 0x39, 0x23, 0xa4, 0x4b, 0xbe, 0x7c, 0x01, 0x81, 0x2c, 0xf7, 0x21, 0xad, 0x1c, 0xde, 0xd4,
  0x6d, 0xe9, 0x83, 0x90, 0x97, 0xdb, 0x72, 0x40, 0xa4, 0xa4, 0xb7, 0xb3, 0x67, 0x1f, 0xcb, 0x79, 0xe6, 0x4e,
  0xcc, 0xc0, 0xe5, 0x78, 0x82, 0x5a, 0xd0, 0x7d, 0xcc, 0xff, 0x72, 0x21, 0xb8, 0x08, 0x46, 0x74, 0xf7, 0x43,
  0x24, 0x8e, 0xe0, 0x35, 0x90, 0xe6, 0x81, 0x3a, 0x26, 0x4c, 0x3c, 0x28, 0x52, 0xbb, 0x91, 0xc3, 0x00, 0xcb,
  0x88, 0xd0, 0x65, 0x8b, 0x1b, 0x53, 0x2e, 0xa3, 0x71, 0x64, 0x48, 0x97, 0xa2, 0x0d, 0xf9, 0x4e, 0x38, 0x19,
  0xef, 0x46, 0xa9, 0xde, 0xac, 0xd8, 0xa8, 0xfa, 0x76, 0x3f, 0xe3, 0x9c, 0x34, 0x3f, 0xf9, 0xdc, 0xbb, 0xc7,
  0xc7, 0x0b, 0x4f, 0x1d, 0x8a, 0x51, 0xe0, 0x4b, 0xcd, 0xb4, 0x59, 0x31, 0xc8, 0x9f, 0x7e, 0xc9, 0xd9, 0x78,
  0x73, 0x64, 0xea, 0xc5, 0xac, 0x83, 0x34, 0xd3, 0xeb, 0xc3, 0xc5, 0x81, 0xa0, 0xff, 0xfa, 0x13, 0x63, 0xeb,
  0x17, 0x0d, 0xdd, 0x51, 0xb7, 0xf0, 0xda, 0x49, 0xd3, 0x16, 0x55, 0x26, 0x29, 0xd4, 0x68, 0x9e, 0x2b, 0x16,
  0xbe, 0x58, 0x7d, 0x47, 0xa1, 0xfc, 0x8f, 0xf8, 0xb8, 0xd1, 0x7a, 0xd0, 0x31, 0xce, 0x45, 0xcb, 0x3a, 0x8f,
  0x95, 0x16, 0x04, 0x28, 0xaf, 0xd7, 0xfb, 0xca, 0xbb, 0x4b, 0x40, 0x7e,
]);

const INITIAL_LANES = memory.data<u64>([
  PRIME32_3,
  PRIME64_1,
  PRIME64_2,
  PRIME64_3,
  PRIME64_4,
  PRIME32_2,
  PRIME64_5,
  PRIME32_1,
]);
/** The eight accumulators of the hash in progress. */
const LANES = memory.data(64, 16);

function secretPair(offset: usize): u64 {
  return load<u64>(SECRET + offset) ^ load<u64>(SECRET + offset, 8);
}

/** The two halves of a 128-bit product, combined by exclusive or. */
function foldedProduct(left: u64, right: u64): u64 {
  const leftLow = u64(u32(left));
  const rightLow = u64(u32(right));
  const first = (left >> 32) * rightLow + ((leftLow * rightLow) >> 32);
  const second = leftLow * (right >> 32) + u64(u32(first));
  return (left * right) ^ ((left >> 32) * (right >> 32) + (first >> 32) + (second >> 32));
}

function mix(address: usize, secretOffset: usize): u64 {
  const secret = SECRET + secretOffset;
  return foldedProduct(load<u64>(address) ^ load<u64>(secret), load<u64>(address, 8) ^ load<u64>(secret, 8));
}

function avalanche(value: u64): u64 {
  const mixed = (value ^ (value >> 37)) * PRIME_MX1;
  return mixed ^ (mixed >> 32);
}

function avalancheOfXxh64(value: u64): u64 {
  let mixed = (value ^ (value >> 33)) * PRIME64_2;
  mixed = (mixed ^ (mixed >> 29)) * PRIME64_3;
  return mixed ^ (mixed >> 32);
}

function hashUpTo16(address: usize, length: usize): u64 {
  const end = address + length;
  if (length === 0) return avalancheOfXxh64(secretPair(56));
  if (length <= 3) {
    const combined =
      u32(load<u8>(end - 1)) |
      (u32(length) << 8) |
      (u32(load<u8>(address)) << 16) |
      (u32(load<u8>(address + (length >> 1))) << 24);
    return avalancheOfXxh64(u64(load<u32>(SECRET) ^ load<u32>(SECRET, 4) ^ combined));
  }
  if (length <= 8) {
    let value = secretPair(8) ^ (u64(load<u32>(end - 4)) | (u64(load<u32>(address)) << 32));
    value = (value ^ rotl<u64>(value, 49) ^ rotl<u64>(value, 24)) * PRIME_MX2;
    value = (value ^ ((value >> 35) + u64(length))) * PRIME_MX2;
    return value ^ (value >> 28);
  }
  const low = secretPair(24) ^ load<u64>(address);
  const high = secretPair(40) ^ load<u64>(end - 8);
  return avalanche(u64(length) + bswap<u64>(low) + high + foldedProduct(low, high));
}

function hashUpTo240(address: usize, length: usize): u64 {
  const last = address + length - 16;
  let sum = u64(length) * PRIME64_1;
  if (length <= 128) {
    for (let at: usize = 0; at * 2 < length; at += 16) {
      sum += mix(address + at, at * 2) + mix(last - at, at * 2 + 16);
    }
    return avalanche(sum);
  }
  for (let at: usize = 0; at < 128; at += 16) sum += mix(address + at, at);
  sum = avalanche(sum);
  for (let at: usize = 128; at + 16 <= length; at += 16) sum += mix(address + at, at - 128 + 3);
  return avalanche(sum + mix(last, 119));
}

/**
 * Four lanes at a time. Each gains the product of its own keyed word's halves, and its neighbour's plain word. The
 * plain words are summed apart, so that they change places only once.
 */
function addStripes(address: usize, count: usize, secretOffset: usize): void {
  for (let half: usize = 0; half < STRIPE_BYTES; half += 32) {
    let early = v128.load(LANES + half);
    let late = v128.load(LANES + half, 16);
    let earlyWords = i64x2.splat(0);
    let lateWords = earlyWords;
    let secret = SECRET + secretOffset + half;
    for (let at = address + half; at < address + count * STRIPE_BYTES; at += STRIPE_BYTES, secret += 8) {
      const first = v128.load(at);
      const second = v128.load(at, 16);
      const firstKeyed = v128.xor(first, v128.load(secret));
      const secondKeyed = v128.xor(second, v128.load(secret, 16));
      const lows = v128.shuffle<u32>(firstKeyed, secondKeyed, 0, 2, 4, 6);
      const highs = v128.shuffle<u32>(firstKeyed, secondKeyed, 1, 3, 5, 7);
      early = i64x2.add(early, i64x2.extmul_low_i32x4_u(lows, highs));
      late = i64x2.add(late, i64x2.extmul_high_i32x4_u(lows, highs));
      earlyWords = i64x2.add(earlyWords, first);
      lateWords = i64x2.add(lateWords, second);
    }
    v128.store(LANES + half, i64x2.add(early, v128.shuffle<u64>(earlyWords, earlyWords, 1, 0)));
    v128.store(LANES + half, i64x2.add(late, v128.shuffle<u64>(lateWords, lateWords, 1, 0)), 16);
  }
}

export function beginXxh3(): void {
  memory.copy(LANES, INITIAL_LANES, STRIPE_BYTES);
}

export function continueXxh3(address: usize, length: usize): void {
  for (let block = address; block < address + length; block += BLOCK_BYTES) {
    addStripes(block, BLOCK_BYTES / STRIPE_BYTES, 0);
    for (let at: usize = 0; at < STRIPE_BYTES; at += 8) {
      const lane = load<u64>(LANES + at);
      const secret = load<u64>(SECRET + SECRET_BYTES - STRIPE_BYTES + at);
      store<u64>(LANES + at, (lane ^ (lane >> 47) ^ secret) * PRIME32_1);
    }
  }
}

export function finishXxh3(address: usize, length: usize, totalLength: usize): u64 {
  if (totalLength <= 16) return hashUpTo16(address, length);
  if (totalLength <= 240) return hashUpTo240(address, length);
  const inBlocks = (length - 1) & ~(BLOCK_BYTES - 1);
  continueXxh3(address, inBlocks);
  addStripes(address + inBlocks, (length - 1 - inBlocks) / STRIPE_BYTES, 0);
  addStripes(address + length - STRIPE_BYTES, 1, SECRET_BYTES - STRIPE_BYTES - 7);
  let sum = u64(totalLength) * PRIME64_1;
  for (let at: usize = 0; at < STRIPE_BYTES; at += 16) sum += mix(LANES + at, 11 + at);
  return avalanche(sum);
}

const SAVED_LANES = memory.data(64, 16);

/** Pages are checked as they load, which may be in the middle of another hash, so that one is put back. */
export function addToChecksum(checksum: u32, address: usize, length: usize): u32 {
  memory.copy(SAVED_LANES, LANES, STRIPE_BYTES);
  beginXxh3();
  const hash = finishXxh3(address, length, length);
  memory.copy(LANES, SAVED_LANES, STRIPE_BYTES);
  return checksum * 31 + u32(hash);
}
