// For shard/lookahead.ts.
import { hashKey } from "./search";

const ARRAY_MARK: u8 = 42;
const CR: u8 = 13;
const ZERO: u32 = 48;

export function hashFirstArguments(
  hashes: usize,
  commands: usize,
  length: usize,
  firstByte: u32,
  seed: u32,
): u32 {
  const end = commands + length;
  let count: u32 = 0;
  for (let at = commands; at < end && load<u8>(at) === ARRAY_MARK; at += 2) {
    let argumentCount: u32 = 0;
    for (at++; at < end && load<u8>(at) > CR; at++) argumentCount = argumentCount * 10 + load<u8>(at) - ZERO;
    for (let index: u32 = 0; index < argumentCount; index++) {
      let size: u32 = 0;
      for (at += 3; at < end && load<u8>(at) > CR; at++) size = size * 10 + load<u8>(at) - ZERO;
      if (at + 2 + size > end) return count;
      if (index === 1) {
        store<u8>(at + 1, firstByte);
        store<i32>(hashes + (count++ << 2), hashKey(at + 1, 1 + size, seed));
      }
      at += 2 + size;
    }
  }
  return count;
}
