import type { Argument } from "../../scripts/support/resp-client.ts";
import { KEY_BYTES_MAX } from "../../src/limits.ts";
import { describeComparison } from "../support/comparison.ts";
import type { Dice } from "../support/dice.ts";

const KEYS = ["a", "b", "c", "{tag}d", "e".repeat(1500)];
const INT64_MAX = 2n ** 63n - 1n;
/** Words and their digests, so that conditions are often met. */
const WORDS = ["v", "", "10"];
const DIGESTS = ["f7042be43fb80714", "F7042BE43FB80714", "2d06800538d394c2", "0000000000000000"];

const readBack = KEYS.flatMap((key) => [
  ["GET", key],
  ["DIGEST", key],
  ["PEXPIRETIME", key],
]);

/** Times long past or far ahead, whose effect does not depend on the clock. */
function expiry(dice: Dice, timeless: string): Argument[] {
  return dice.pick([
    [],
    [],
    [timeless],
    ["EXAT", dice.pick([1, 4e9, 4e9 + dice.below(9), INT64_MAX / 1000n, INT64_MAX / 1000n + 1n])],
    ["pxat", dice.pick([0, 1, 4e12 + dice.below(9), INT64_MAX])],
    [dice.pick(["EX", "PX"]), dice.pick([0, -1, INT64_MAX])],
  ]);
}

/** Garbling must not make a time that is near, a string of hundreds of megabytes, or a key of a large value. */
function allows([name, ...args]: Argument[]): boolean {
  if (args.some((each) => typeof each === "object" && each.length > KEY_BYTES_MAX)) return false;
  if (/^setrange$/i.test(String(name))) return !(Number(args[1]) > 1e6 && Number(args[1]) < 2 ** 29);
  if (/^p?setex$/i.test(String(name))) return !(Number(args[1]) > 0 && Number(args[1]) < 2 ** 63);
  return args.every((each, index) => {
    const amount = Number(args[index + 1]);
    return !/^[EP]X$/.test(String(each)) || !(amount > 0 && amount < 2 ** 63);
  });
}

describeComparison("strings", {
  readBack,
  // Redis answers twice when a SET with GET has a digest of the wrong length.
  allows: (command) =>
    allows(command) &&
    !(
      command.includes("GET") &&
      command.some((each, index) => /^IFD/.test(String(each)) && String(command[index + 1]).length !== 16)
    ),
  steps: 2000,
  commands(dice) {
    const key = () => dice.pick(KEYS);
    const near = (edge: number) => Math.max(0, edge + dice.between(-3, 3));
    // Each change of stored form, and each of XXH3's cases.
    const edges = [0, 8, 16, 128, 240, 512, 1024, 2048, 2550, 8192, 16_384];
    const large = dice.bytes(near(dice.pick([65_536, 131_072, 196_608])));
    const value = () => {
      if (dice.chance(0.5)) return dice.pick(WORDS);
      return dice.chance(0.05) ? large : dice.bytes(dice.pick([dice.below(300), near(dice.pick(edges))]));
    };
    const index = () =>
      dice.pick([dice.between(-9, 9), dice.between(-20_000, 20_000), -INT64_MAX - 1n, INT64_MAX]);
    const comparison = () =>
      dice.pick([
        [dice.pick(["IFEQ", "IFNE"]), dice.chance(0.2) ? large : value()],
        [dice.pick(["IFDEQ", "IFDNE"]), dice.pick(DIGESTS)],
      ]);
    const existence = () => dice.maybe(dice.pick(["NX", "XX"]));
    const pairs = (count: number) => dice.several(count, count, () => [key(), value()]);
    const makers = [
      () => ["SET", key(), value()],
      ...Array.from({ length: 3 }, () => () => {
        const options = [
          existence(),
          dice.maybe(...comparison()),
          dice.maybe("GET"),
          expiry(dice, "KEEPTTL"),
        ];
        return ["SET", key(), value(), ...dice.shuffled(options).flat()];
      }),
      () => [dice.pick(["SETNX", "GETSET", "APPEND", "APPEND"]), key(), value()],
      () => [dice.pick(["SETEX", "PSETEX"]), key(), dice.pick([0, -1, INT64_MAX]), value()],
      () => [dice.pick(["GET", "STRLEN", "GETDEL", "PEXPIRETIME"]), key()],
      () => ["DIGEST", key()],
      () => ["GETEX", key(), ...expiry(dice, "PERSIST")],
      () => ["DELEX", key(), ...(dice.chance(0.9) ? comparison() : [])],
      () => ["MGET", ...dice.several(1, 4, key)],
      () => [dice.pick(["MSET", "MSETNX"]), ...pairs(dice.between(1, 3))],
      () => {
        const count = dice.between(1, 3);
        return ["MSETEX", count, ...pairs(count), ...existence(), ...expiry(dice, "KEEPTTL")];
      },
      () => [dice.pick(["GETRANGE", "SUBSTR"]), key(), index(), index()],
      () => ["SETRANGE", key(), dice.pick([dice.below(9), dice.below(20_000), index()]), value()],
      () =>
        dice.pick([
          ["DEL", key()],
          ["ZADD", key(), 1, "member"],
          ["INCR", key()],
        ]),
    ];
    return () => dice.pick(makers)();
  },
});

describeComparison("counters", {
  readBack,
  allows,
  commands(dice) {
    const integerKey = () => dice.pick(dice.chance(0.9) ? KEYS.slice(0, 2) : KEYS);
    const floatKey = () => dice.pick(KEYS.slice(2));
    const sign = () => dice.pick(["", "", "-", "+"]);
    const digits = (most: number, base = 10) =>
      dice.several(1, most, () => dice.below(base).toString(base)).join("");
    const integer = () =>
      dice.pick([
        dice.between(-20, 20),
        dice.between(-20, 20),
        dice.pick([1n, -1n]) * (2n ** dice.pick([31n, 53n, 62n, 63n]) + BigInt(dice.between(-2, 1))),
      ]);
    const extreme = () =>
      dice.pick([
        `${digits(3)}e${dice.between(4925, 4933)}`,
        `${digits(3)}e-${dice.between(4945, 4955)}`,
        `0x1.fffffffffffffff${digits(3, 16)}p16383`,
        `0x${digits(2, 16)}p-${dice.between(16_440, 16_455)}`,
        `0.${digits(5200)}`,
        `${digits(1)}e${sign()}${digits(30)}`,
        "inf",
        "Infinity",
      ]);
    const ordinary = () =>
      dice.pick([
        `${digits(2)}.${digits(2)}`,
        `${digits(22)}.${digits(22)}`,
        `.${digits(25)}E${dice.between(-20, 20)}`,
        `${digits(4)}.`,
        `0x${digits(18, 16)}.${digits(3, 16)}p-${dice.below(90)}`,
        // Halfway between two floats, and halfway between two printed values.
        `${2n ** 64n + BigInt(dice.below(8))}${dice.pick(["", ".00000000000000000000000001"])}`,
        `0x${digits(2, 16)}p-18`,
      ]);
    const float = () => sign() + (dice.chance(0.1) ? extreme() : ordinary());
    const increx = (key: string, amount: Argument[], bound: () => Argument) => {
      const bounds = [dice.maybe("LBOUND", bound()), dice.maybe("UBOUND", bound()), dice.maybe("SATURATE")];
      const times = [expiry(dice, "PERSIST"), dice.chance(0.2) ? ["ENX"] : []];
      return ["INCREX", key, ...dice.shuffled([amount, ...bounds, ...times]).flat()];
    };
    const makers = [
      () => [dice.pick(["INCR", "DECR", "GET", "PEXPIRETIME"]), integerKey()],
      () => [dice.pick(["INCRBY", "DECRBY", "SET"]), integerKey(), integer()],
      () => increx(integerKey(), dice.maybe("BYINT", integer()), integer),
      () => increx(floatKey(), ["BYFLOAT", float()], float),
      () => ["INCRBYFLOAT", floatKey(), float()],
      () => ["INCRBYFLOAT", floatKey(), float()],
      () => ["SET", floatKey(), dice.pick([float(), float(), 0])],
      () =>
        dice.pick([
          ["DEL", dice.pick(KEYS)],
          ["ZADD", floatKey(), 1, "member"],
          ["APPEND", integerKey(), 0],
        ]),
    ];
    return () => dice.pick(makers)();
  },
});

describeComparison("common subsequences", {
  readBack,
  steps: 400,
  commands(dice) {
    const key = () => dice.pick(KEYS);
    const text = (length: number) => {
      const letters = dice.pick([2, 4, 26, 256]);
      return Buffer.from(dice.bytes(length).map((byte) => 97 + (byte % letters)));
    };
    const options = () => [
      ...dice.pick([[], ["LEN"], ["IDX"], ["IDX", "WITHMATCHLEN"]]),
      ...dice.maybe("MINMATCHLEN", dice.between(-1, 4)),
    ];
    // The two shapes of table that take several bands: square, and long and thin.
    const opening = [
      ["MSET", "a", text(3500), "b", text(3400), "c", Buffer.concat([text(300), Buffer.alloc(40_000)])],
      ["SETRANGE", "{tag}d", 0, text(250)],
      ...["a", "b"].map((first) => ["LCS", first, first === "a" ? "b" : "a", "IDX"]),
      ["LCS", "c", "{tag}d", "IDX"],
      ["LCS", "{tag}d", "c", "IDX"],
      ["DEL", ...KEYS],
    ];
    const makers = [
      () => ["SET", key(), text(dice.pick([dice.below(8), dice.between(30, 66), dice.below(700)]))],
      () => ["LCS", key(), key(), ...options()],
      () => ["LCS", key(), key(), ...options()],
    ];
    return () => opening.shift() ?? dice.pick(makers)();
  },
});
