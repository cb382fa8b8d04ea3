// A HyperLogLog's sparse body, which must be followed by a zero byte. types/hyperloglog/format.ts gives the layout.
import { sumBytes } from "./hyperloglog";

const REGISTERS: u32 = 16384;
const LONG_ZEROS: u32 = 0x40;
const RANKED: u32 = 0x80;
const SHORT_ZEROS_MAX: u32 = 64;
const RANKED_RUN_MAX: u32 = 4;
const RANK_MAX: u32 = 32;

/** Redis looks this many runs ahead for neighbours to join, and equal bytes need the same choice. */
const JOINING_STEPS = 5;

const CORRUPT = -1;
const OUTGROWN = -2;

/** Where the runs that replace one are put together. */
const REPLACEMENT = memory.data(8);

function runBytes(code: u32): u32 {
  return (code & 0xc0) === LONG_ZEROS ? 2 : 1;
}

function rankOf(code: u32): u32 {
  return code & RANKED ? ((code >> 2) & 31) + 1 : 0;
}

function shortRunLength(code: u32): u32 {
  return (code & (code & RANKED ? 3 : 63)) + 1;
}

function runLength(run: usize): u32 {
  const code = u32(load<u8>(run));
  return runBytes(code) === 2 ? (((code & 63) << 8) | load<u8>(run, 1)) + 1 : shortRunLength(code);
}

/** Returns where the next run goes. A run of no registers takes no room. */
function writeRun(at: usize, rank: u32, length: u32): usize {
  if (length === 0) return at;
  if (length > SHORT_ZEROS_MAX) {
    store<u16>(at, bswap(u16((LONG_ZEROS << 8) | (length - 1))));
    return at + 2;
  }
  store<u8>(at, (rank === 0 ? 0 : RANKED | ((rank - 1) << 2)) | (length - 1));
  return at + 1;
}

/** Raises unpacked registers to those of a sparse body. Returns whether its runs cover them exactly. */
export function mergeSparse(registers: usize, body: usize, length: usize): bool {
  let first: u32 = 0;
  for (let run = body; run < body + length; run += runBytes(load<u8>(run))) {
    const end = first + runLength(run);
    if (end > REGISTERS) return false;
    const rank = rankOf(load<u8>(run));
    for (let at = registers + first; rank > 0 && at < registers + end; at++) {
      store<u8>(at, max(rank, u32(load<u8>(at))));
    }
    first = end;
  }
  return first === REGISTERS;
}

/** Raises one register, in a body that may grow to `lengthMax`. Returns its new length, CORRUPT or OUTGROWN. */
export function raiseSparse(body: usize, length: u32, lengthMax: u32, register: u32, rank: u32): i32 {
  if (rank > RANK_MAX) return OUTGROWN;
  const end = body + length;
  let previous = body;
  let run = body;
  let first: u32 = 0;

  // Passes sixteen bytes at a time: sums them as runs of one byte, then corrects for those of two.
  const zeroBits = i8x16.splat(63);
  const rankedBits = i8x16.splat(3);
  while (run + 16 < end) {
    const codes = v128.load(run);
    const lengthBits = v128.bitselect(rankedBits, zeroBits, i8x16.lt_s(codes, i8x16.splat(0)));
    let covered = sumBytes(v128.and(codes, lengthBits)) + 16;
    let last: u32 = 15;
    for (let longs = u32(i8x16.bitmask(i8x16.gt_s(codes, zeroBits))); longs !== 0; ) {
      const at = ctz(longs);
      covered += runLength(run + at) - shortRunLength(load<u8>(run + at));
      if (at < 15) covered -= shortRunLength(load<u8>(run + at, 1));
      if (at === 14) last = at;
      longs &= ~(3 << at);
    }
    if (first + covered > register) break;
    first += covered;
    previous = run + last;
    run = previous + runBytes(load<u8>(previous));
  }
  for (; run < end && first + runLength(run) <= register; run += runBytes(load<u8>(run))) {
    first += runLength(run);
    previous = run;
  }
  if (run >= end) return CORRUPT;

  const oldRank = rankOf(load<u8>(run));
  if (oldRank >= rank) return length;
  const before = register - first;
  const middle = writeRun(REPLACEMENT, oldRank, before);
  const inserted = writeRun(writeRun(middle, rank, 1), oldRank, runLength(run) - before - 1) - REPLACEMENT;
  const next = min(run + runBytes(load<u8>(run)), end);
  const newEnd = run + inserted + (end - next);
  if (newEnd > end && newEnd - body > lengthMax) return OUTGROWN;
  memory.copy(run + inserted, next, end - next + 1);
  memory.copy(run, REPLACEMENT, inserted);
  return i32(joinRuns(previous, newEnd) - body);
}

/** Joins neighbouring runs of one rank, from `start` on. Returns the body's new end. */
function joinRuns(start: usize, oldEnd: usize): usize {
  let end = oldEnd;
  for (let run = start, step = 0; run + 1 < end && step < JOINING_STEPS; step++) {
    const rank = rankOf(load<u8>(run));
    if (
      rank > 0 &&
      rank === rankOf(load<u8>(run, 1)) &&
      runLength(run) + runLength(run + 1) <= RANKED_RUN_MAX
    ) {
      writeRun(run, rank, runLength(run) + runLength(run + 1));
      end--;
      memory.copy(run + 1, run + 2, end - run);
    } else {
      run += runBytes(load<u8>(run));
    }
  }
  return end;
}
