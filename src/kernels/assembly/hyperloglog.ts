// HyperLogLog's hash, and its loops over dense and unpacked registers. types/hyperloglog/format.ts gives the layout.

const INDEX_BITS: u64 = 14;
const REGISTERS: usize = 16384;
const DENSE_BYTES: usize = 12288;
const RANKS: u32 = 64;

const MURMUR_SEED: u64 = 0xadc83b19;
// biome-ignore lint/correctness/noPrecisionLoss: AssemblyScript reads all 64 bits
const MURMUR_FACTOR: u64 = 0xc6a4a7935bd1e995;
const MURMUR_SHIFT: u64 = 47;

let hashSoFar: u64 = 0;

/**
 * MurmurHash64A of an element that comes in pieces, all but the last a multiple of eight bytes long. After the
 * last piece the result is the element's register times 64, plus its rank.
 */
export function hashElement(piece: usize, pieceLength: u32, offset: u32, length: u32): u32 {
  let hash = offset === 0 ? MURMUR_SEED ^ (u64(length) * MURMUR_FACTOR) : hashSoFar;
  const wordsEnd = piece + (pieceLength & ~7);
  for (let at = piece; at < wordsEnd; at += 8) {
    const word = load<u64>(at) * MURMUR_FACTOR;
    hash = (hash ^ ((word ^ (word >> MURMUR_SHIFT)) * MURMUR_FACTOR)) * MURMUR_FACTOR;
  }
  hashSoFar = hash;
  const tailBits = u64(pieceLength & 7) << 3;
  if (tailBits !== 0) hash = (hash ^ (load<u64>(wordsEnd) & ((u64(1) << tailBits) - 1))) * MURMUR_FACTOR;
  hash = (hash ^ (hash >> MURMUR_SHIFT)) * MURMUR_FACTOR;
  hash ^= hash >> MURMUR_SHIFT;
  const rank = ctz((hash >> INDEX_BITS) | (u64(1) << (64 - INDEX_BITS))) + 1;
  return (u32(hash) & u32(REGISTERS - 1)) * RANKS + u32(rank);
}

// Constants are loaded from memory, because V8 would build a literal vector again at each turn of a loop.
const SPREAD = memory.data<u8>([0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0]);
const UNPACKING_MASKS = memory.data<u32>([0xfff, 0xfff0000, 0x3f003f, 0x3f003f00]);

/** Raises unpacked registers, a byte each, to those of a dense body. */
export function mergeDense(registers: usize, body: usize): void {
  const spread = v128.load(SPREAD);
  const lowTwelve = v128.load32_splat(UNPACKING_MASKS);
  const highTwelve = v128.load32_splat(UNPACKING_MASKS, 4);
  const lowSix = v128.load32_splat(UNPACKING_MASKS, 8);
  const highSix = v128.load32_splat(UNPACKING_MASKS, 12);
  for (let from = body, to = registers; to < registers + REGISTERS; from += 12, to += 16) {
    const fours = i8x16.swizzle(v128.load(from), spread);
    const pairs = v128.or(v128.and(fours, lowTwelve), v128.and(i32x4.shl(fours, 4), highTwelve));
    const ranks = v128.or(v128.and(pairs, lowSix), v128.and(i16x8.shl(pairs, 2), highSix));
    v128.store(to, i8x16.max_u(v128.load(to), ranks));
  }
}

const GATHER = memory.data<u8>([0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0]);

/** It writes four bytes past the body. */
export function packRegisters(body: usize, registers: usize): void {
  const gather = v128.load(GATHER);
  const lowTwelve = v128.load32_splat(UNPACKING_MASKS);
  const lowSix = v128.load32_splat(UNPACKING_MASKS, 8);
  for (let from = registers, to = body; from < registers + REGISTERS; from += 16, to += 12) {
    const ranks = v128.load(from);
    const pairs = v128.or(v128.and(ranks, lowSix), i16x8.shl(i16x8.shr_u(ranks, 8), 6));
    const fours = v128.or(v128.and(pairs, lowTwelve), i32x4.shl(i32x4.shr_u(pairs, 16), 12));
    v128.store(to, i8x16.swizzle(fours, gather));
  }
}

/** The sum of sixteen bytes. */
function sumBytes(bytes: v128): u32 {
  const fours = i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(bytes));
  const halves = i32x4.add(fours, i32x4.shuffle(fours, fours, 2, 3, 0, 1));
  return i32x4.extract_lane(halves, 0) + i32x4.extract_lane(halves, 1);
}

export function mergeUnpacked(registers: usize, others: usize): void {
  for (let at: usize = 0; at < REGISTERS; at += 16)
    v128.store(registers + at, i8x16.max_u(v128.load(registers + at), v128.load(others + at)));
}

export function addByRank(terms: usize, registers: usize, weights: usize): void {
  for (let register: usize = 0; register < REGISTERS; register++) {
    const term = terms + register * 4;
    store<f32>(term, load<f32>(term) + load<f32>(weights + usize(load<u8>(registers + register)) * 4));
  }
}

export function spreadOfTerms(terms: usize): f64 {
  let sum: f64 = 0;
  let squares: f64 = 0;
  for (let register: usize = 0; register < REGISTERS; register++) {
    const term = f64(load<f32>(terms + register * 4));
    sum += term;
    squares += term * term;
  }
  return squares - (sum * sum) / f64(REGISTERS);
}

/** Writes how many unpacked registers hold each rank, as 64 u32s. Ranks lie close, so it compares, four at a pass. */
export function countRanks(counts: usize, registers: usize): void {
  // A lane of one byte can count this many bytes' matches.
  const stretch: usize = 128 * 16;
  memory.fill(counts, 0, RANKS * 4);
  for (let start = registers; start < registers + REGISTERS; start += stretch) {
    let left = u32(stretch);
    for (let rank: u32 = 0; left > 0 && rank < RANKS; rank += 4) {
      const first = i8x16.splat(i8(rank));
      const second = i8x16.splat(i8(rank + 1));
      const third = i8x16.splat(i8(rank + 2));
      const fourth = i8x16.splat(i8(rank + 3));
      let firsts = i8x16.splat(0);
      let seconds = firsts;
      let thirds = firsts;
      let fourths = firsts;
      for (let at = start; at < start + stretch; at += 16) {
        const ranks = v128.load(at);
        firsts = i8x16.sub(firsts, i8x16.eq(ranks, first));
        seconds = i8x16.sub(seconds, i8x16.eq(ranks, second));
        thirds = i8x16.sub(thirds, i8x16.eq(ranks, third));
        fourths = i8x16.sub(fourths, i8x16.eq(ranks, fourth));
      }
      const count = counts + rank * 4;
      left -= addMatches(count, firsts) + addMatches(count + 4, seconds);
      left -= addMatches(count + 8, thirds) + addMatches(count + 12, fourths);
    }
  }
}

function addMatches(count: usize, matches: v128): u32 {
  const sum = sumBytes(matches);
  store<u32>(count, load<u32>(count) + sum);
  return sum;
}

// Many dense bodies are merged without unpacking them. Six bytes hold eight registers, and each register lies
// whole in a lane of one of three views, where an unsigned maximum can compare it in place:
//
//   tops   bytes                            registers 3 and 7, which end their bytes and so need no mask
//   evens  16-bit lanes at even offsets     registers 1, 4 and 6
//   odds   16-bit lanes at odd offsets      registers 0, 2 and 5
//
// The maxima of each view are kept in a plane of their own, in the bits that they came from.

const PLANE_BYTES: usize = DENSE_BYTES + 64;

// Each mask repeats every six bytes, so the next vector's starts four bytes further on, and every third is alike.
const TOP_MASKS = memory.data<u16>([0, 0xfc, 0xfc00, 0, 0xfc, 0xfc00, 0, 0xfc, 0xfc00, 0, 0xfc, 0xfc00]);
const LANE_MASKS = memory.data<u16>([
  0xfc0, 0x3f00, 0x3f0, 0xfc0, 0x3f00, 0x3f0, 0xfc0, 0x3f00, 0x3f0, 0xfc0,
]);

const PAGE_BYTES: usize = 8192;
/** A stretch must start where the masks do. The block of 48 bytes that crosses two pages is copied together. */
const SEAM_START: usize = 8160;
const SEAM_END: usize = SEAM_START + 48;
const SEAM_ROOM: usize = 96;
const SEAMS = memory.data(4 * i32(SEAM_ROOM), 16);

/** Where a body goes on after the seam. */
function restOf(place: usize): usize {
  return usize(load<u32>(place, 4)) - (PAGE_BYTES - (usize(load<u32>(place)) % PAGE_BYTES)) + SEAM_END;
}

/** Copies the block that crosses a body's pages, and returns where the copy is. */
function copySeam(places: usize, index: usize): usize {
  const start = usize(load<u32>(places + 8 * index));
  const second = usize(load<u32>(places + 8 * index, 4));
  const seam = SEAMS + index * SEAM_ROOM;
  const inFirst = PAGE_BYTES - SEAM_START - (start % PAGE_BYTES);
  for (let at: usize = 0; at < 32; at += 16) v128.store(seam + at, v128.load(start + SEAM_START + at));
  for (let at: usize = 0; at < 48; at += 16) v128.store(seam + inFirst + at, v128.load(second + at));
  return seam;
}

/** `places` holds two u32s for each body: where it starts, early in one page, and the page where it goes on. */
export function mergeFourDense(planes: usize, places: usize): void {
  mergeStretch(
    planes,
    SEAM_START,
    load<u32>(places),
    load<u32>(places, 8),
    load<u32>(places, 16),
    load<u32>(places, 24),
  );
  mergeStretch(
    planes + SEAM_START,
    SEAM_END - SEAM_START,
    copySeam(places, 0),
    copySeam(places, 1),
    copySeam(places, 2),
    copySeam(places, 3),
  );
  mergeStretch(
    planes + SEAM_END,
    DENSE_BYTES - SEAM_END,
    restOf(places),
    restOf(places + 8),
    restOf(places + 16),
    restOf(places + 24),
  );
}

/** It reads one byte before each stretch. */
function mergeStretch(planes: usize, length: usize, a: usize, b: usize, c: usize, d: usize): void {
  let evenMask = v128.load(LANE_MASKS);
  let oddMask = v128.load(LANE_MASKS, 2);
  let spareMask = v128.load(LANE_MASKS, 4);
  for (let at: usize = 0; at < length; at += 16) {
    const plane = planes + at;
    const inA = a - 1 + at;
    const inB = b - 1 + at;
    const inC = c - 1 + at;
    const inD = d - 1 + at;
    const fromA = v128.load(inA, 1);
    const fromB = v128.load(inB, 1);
    const fromC = v128.load(inC, 1);
    const fromD = v128.load(inD, 1);
    const tops = i8x16.max_u(i8x16.max_u(fromA, fromB), i8x16.max_u(fromC, fromD));
    const evens = maskedMaximum(evenMask, fromA, fromB, fromC, fromD);
    const odds = maskedMaximum(oddMask, v128.load(inA), v128.load(inB), v128.load(inC), v128.load(inD));
    v128.store(plane, i8x16.max_u(tops, v128.load(plane)));
    v128.store(plane, i16x8.max_u(evens, v128.load(plane, PLANE_BYTES)), PLANE_BYTES);
    v128.store(plane, i16x8.max_u(odds, v128.load(plane, 2 * PLANE_BYTES)), 2 * PLANE_BYTES);
    const used = evenMask;
    evenMask = spareMask;
    spareMask = oddMask;
    oddMask = used;
  }
}

function maskedMaximum(mask: v128, a: v128, b: v128, c: v128, d: v128): v128 {
  return i16x8.max_u(
    i16x8.max_u(v128.and(a, mask), v128.and(b, mask)),
    i16x8.max_u(v128.and(c, mask), v128.and(d, mask)),
  );
}

/** Leaves in the first plane the dense body that the three make up. */
export function joinPlanes(planes: usize): void {
  for (let at: usize = 0; at < DENSE_BYTES; at += 16) {
    const tops = v128.and(v128.load(planes + at), v128.load(TOP_MASKS + (at % 6)));
    const others = v128.or(v128.load(planes + at, PLANE_BYTES), v128.load(planes + at, 2 * PLANE_BYTES + 1));
    v128.store(planes + at, v128.or(tops, others));
  }
}

export { sumBytes };
