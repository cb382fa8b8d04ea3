import { describeComparison } from "../support/comparison.ts";

const KEYS = ["a", "b", "c", "{tag}d", "e".repeat(1500)];
const CHUNK_BITS = 65_536;
/** Redis saturates a signed SET of this to the wrong end. */
const INT64_MIN = -(2n ** 63n);

describeComparison("bitmaps", {
  readBack: KEYS.flatMap((key) => [
    ["GET", key],
    ["BITCOUNT", key],
    ["PEXPIRETIME", key],
  ]),
  commands(dice) {
    const key = () => dice.pick(KEYS);
    const near = (edge: number) => Math.max(0, edge + dice.between(-10, 10));
    const offset = () =>
      dice.pick([dice.below(64), near(4096), near(dice.below(6) * CHUNK_BITS), dice.below(5 * CHUNK_BITS)]);
    const index = () =>
      dice.pick([offset(), offset() >> 3, -offset(), -dice.below(20), INT64_MIN, 2n ** 63n - 1n]);
    const unit = () => dice.maybe(dice.pick(["BIT", "byte"]));
    const type = () =>
      dice.pick([`u${dice.between(1, 63)}`, `i${dice.between(1, 64)}`, "i64", "u63", "u8", "i1"]);
    const place = () => dice.pick([offset(), `#${dice.below(300)}`]);
    const operand = () =>
      dice.pick([
        dice.between(-300, 300),
        BigInt.asIntN(64, (1n << BigInt(dice.below(64))) - BigInt(dice.below(3))),
      ]);
    const assigned = () => {
      const value = operand();
      return value === INT64_MIN ? -(2n ** 62n) : value;
    };
    /** Lengths and densities on either side of each change of form. */
    const bytes = () => {
      const length = dice.pick([
        dice.below(9),
        near(512),
        near(2550),
        near(8192),
        near(16_384),
        dice.below(40_000),
      ]);
      if (dice.chance(0.3)) return dice.bytes(length);
      const filled = Buffer.alloc(length, dice.pick([0, 0xff]));
      const flips = dice.pick([0, 1, near(512), near(1024)]) * Math.max(1, length / 8192);
      for (let flip = 0; flip < flips; flip++) filled[dice.below(length)] ^= 1 << dice.below(8);
      return filled;
    };
    const field = () =>
      dice.pick([
        ["GET", type(), place()],
        ["SET", type(), place(), assigned()],
        ["INCRBY", type(), place(), operand()],
        ["OVERFLOW", dice.pick(["WRAP", "SAT", "fail"])],
      ]);
    const operators = ["AND", "OR", "XOR", "NOT", "DIFF", "DIFF1", "ANDOR", "ONE"];
    const makers = [
      () => ["SETBIT", key(), offset(), dice.below(2)],
      () => ["SETBIT", key(), dice.below(64), dice.below(2)],
      () => ["GETBIT", key(), offset()],
      () => ["BITCOUNT", key(), ...dice.maybe(index(), index(), ...unit())],
      () => ["BITPOS", key(), dice.below(2), ...dice.maybe(index(), ...dice.maybe(index(), ...unit()))],
      // Sources are read eight at a time, so the longer lists take up to three rounds.
      () => ["BITOP", dice.pick(operators), key(), ...dice.several(1, dice.pick([4, 4, 20]), key)],
      () => ["BITFIELD", key(), ...dice.several(0, 4, field)],
      () => [
        "BITFIELD_RO",
        key(),
        ...dice.several(0, 2, () => ["GET", type(), place()]),
        ...dice.maybe(...field()),
      ],
      () => ["SET", key(), dice.chance(0.2) ? dice.below(1000) : bytes(), ...dice.maybe("EXAT", 4e9)],
      () => ["SETRANGE", key(), offset() >> 3, bytes()],
      () => ["APPEND", key(), bytes()],
      () => ["GETRANGE", key(), index(), index()],
      () =>
        dice.pick([
          ["DEL", key()],
          ["DEL", key()],
          ["STRLEN", key()],
          ["ZADD", key(), 1, "member"],
        ]),
    ];
    return () => dice.pick(makers)();
  },
  allows: ([name, ...args]) =>
    /^(bit|getbit|setbit)/i.test(String(name)) &&
    args.length > 0 &&
    !(args.includes("SAT") && args.map(String).includes(String(INT64_MIN))),
});
