// Where two versions of some bytes differ. Both loops may read sixteen bytes outside them.

export function sharedStart(left: usize, right: usize, length: u32): u32 {
  for (let at: u32 = 0; at < length; at += 16) {
    const differences = i8x16.bitmask(i8x16.ne(v128.load(left + at), v128.load(right + at)));
    if (differences !== 0) return min(at + ctz(differences), length);
  }
  return length;
}

export function sharedEnd(leftEnd: usize, rightEnd: usize, length: u32): u32 {
  for (let back: u32 = 16; back - 16 < length; back += 16) {
    const differences = i8x16.bitmask(i8x16.ne(v128.load(leftEnd - back), v128.load(rightEnd - back)));
    if (differences !== 0) return min(back - 32 + clz(differences), length);
  }
  return length;
}
