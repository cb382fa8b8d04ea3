import type { Argument } from "../../scripts/support/resp-client.ts";
import { describeComparison, type Shown } from "../support/comparison.ts";
import type { Dice } from "../support/dice.ts";

const KEYS = ["a", "b", "c", "d", "{tag}e"];
/** All of its scores are equal, as ranges of names require. */
const WORDS = "words";
/** It stays small, where Redis's answer to a range of names is predictable whatever the scores. */
const FEW = "few";
/** A blocking pop that ends with this key finds a member there. */
const STOCK = "stock";

const ODD_MEMBERS = ["", "\0", "a", "a\0", "ab", "b", "10", "9", "-1", "\uffff", "😀", Buffer.of(0xff, 0xff)];
const ODD_SCORES = [
  "-0",
  "-0",
  "inf",
  "-inf",
  "+inf",
  "1e308",
  "-1e308",
  "5e-324",
  "0x1.8p1",
  "1e17",
  "9007199254740993",
];

function pairsInOrder(reply: Shown[]): Shown[] {
  return reply
    .flatMap((member, index) => (index % 2 ? [] : `${String(member)} ${String(reply[index + 1])}`))
    .sort();
}

function makeCommands(dice: Dice) {
  const key = () => dice.pick(KEYS);
  const population = dice.pick([150, 600, 3000]);
  const long = () => "m".repeat(dice.pick([63, 1010, 1020, 9000])) + dice.below(12);
  const short = () =>
    dice.chance(0.2) ? dice.pick(ODD_MEMBERS) : `m${dice.below(dice.pick([12, population]))}`;
  const member = () => (dice.chance(0.02) ? long() : short());
  const score = () =>
    dice.chance(0.1)
      ? dice.pick(ODD_SCORES)
      : dice.pick([dice.between(-5, 5), dice.between(-200, 200) / 10, (dice.fraction() - 0.3) * 100]);
  const weight = () => dice.pick([1, 2, -1, 0, 0.1, "inf", "-inf", score()]);
  const rank = () => dice.pick([dice.between(-8, 8), dice.between(-300, 300), 2n ** 63n - 1n, -(2n ** 63n)]);
  const scoreBound = () => dice.pick(["", "("]) + dice.pick([score(), score(), score(), "", " 2", "1e999"]);
  const nameBound = () =>
    dice.chance(0.2)
      ? dice.pick(["-", "+"])
      : Buffer.concat([dice.pick(["(", "["]), member()].map((part) => Buffer.from(part)));
  const ranks = () => (dice.chance(0.5) ? [dice.below(20), -1 - dice.below(20)] : [rank(), rank()]);
  const scores = () => [dice.pick(["-inf", scoreBound()]), dice.pick(["+inf", scoreBound()])];
  const names = () => [
    dice.pick(["-", nameBound(), nameBound()]),
    dice.pick(["+", nameBound(), nameBound()]),
  ];
  const limit = () =>
    dice.maybe("LIMIT", dice.pick([dice.below(5), rank()]), dice.pick([dice.below(30), rank()]));
  const withScores = () => dice.maybe("WITHSCORES");
  const named = () => dice.pick([WORDS, FEW]);
  const byName = (ends: Argument[]) => (dice.chance(0.3) ? [FEW, ...ends] : [WORDS, ...ends, ...limit()]);
  const range = (): Argument[] => {
    const reverse = dice.maybe("REV");
    const ordered = (ends: Argument[]) => (reverse.length > 0 ? ends.reverse() : ends);
    return dice.pick([
      [key(), ...ranks(), ...reverse],
      [key(), ...ordered(scores()), ...limit(), "BYSCORE", ...reverse],
      [...byName(ordered(names())), ...reverse, "bylex"],
    ]);
  };
  const sources = () => {
    const keys = dice.several(1, 4, () => dice.pick([key(), key(), key(), WORDS, FEW]));
    return [keys.length, ...keys];
  };
  const weighted = () => {
    const [count, ...keys] = sources();
    const aggregate = dice.maybe("AGGREGATE", dice.pick(["SUM", "MIN", "max", "COUNT"]));
    return [count, ...keys, ...dice.maybe("WEIGHTS", ...keys.map(weight)), ...aggregate];
  };
  const conditions = () => [
    ...dice.maybe(dice.pick(["NX", "XX"])),
    ...dice.maybe(dice.pick(["GT", "lt", "CH"])),
  ];
  const end = () => dice.pick(["MIN", "max"]);
  const count = () => dice.maybe("COUNT", dice.between(1, 9));

  const additions = [
    () => ["ZADD", key(), ...dice.several(1, 5, () => [score(), member()])],
    () => ["ZADD", key(), ...dice.several(1, 400, () => [score(), dice.pick([short, member])()])],
    () => [
      "ZADD",
      key(),
      ...conditions(),
      ...dice.maybe("CH"),
      ...dice.several(1, 9, () => [score(), short()]),
    ],
    () => ["ZADD", key(), ...conditions(), "INCR", score(), member()],
    () => ["ZINCRBY", key(), score(), member()],
    () => ["ZADD", WORDS, ...dice.several(1, 40, () => [7, member()])],
    () => ["ZADD", FEW, ...dice.several(1, 4, () => [dice.below(3), dice.pick(ODD_MEMBERS)])],
  ];
  const others = [
    () => ["ZREM", key(), ...dice.several(1, 9, member)],
    () => ["ZCARD", key()],
    () => ["ZSCORE", key(), member()],
    () => ["ZMSCORE", key(), ...dice.several(1, 5, member)],
    () => [dice.pick(["ZRANK", "ZREVRANK"]), key(), member(), ...dice.maybe("WITHSCORE")],
    () => ["ZRANGE", ...range(), ...withScores()],
    () => ["ZRANGE", ...range()],
    () => ["ZREVRANGE", key(), ...ranks(), ...withScores()],
    () => ["ZRANGEBYSCORE", key(), ...scores(), ...withScores(), ...limit()],
    () => ["ZREVRANGEBYSCORE", key(), ...scores().reverse(), ...limit(), ...withScores()],
    () => ["ZRANGEBYLEX", ...byName(names())],
    () => ["ZREVRANGEBYLEX", ...byName(names().reverse())],
    () => ["ZRANGESTORE", key(), ...range()],
    () => ["ZCOUNT", key(), ...scores()],
    () => ["ZLEXCOUNT", named(), ...names()],
    () =>
      dice.pick([
        ["ZREMRANGEBYRANK", key(), rank(), rank()],
        ["ZREMRANGEBYSCORE", key(), scoreBound(), scoreBound()],
        ["ZREMRANGEBYLEX", named(), nameBound(), nameBound()],
      ]),
    () => [dice.pick(["ZPOPMIN", "ZPOPMAX"]), key(), ...dice.maybe(dice.below(20))],
    () => ["ZMPOP", ...sources(), end(), ...count()],
    () =>
      dice.pick([
        [dice.pick(["BZPOPMIN", "BZPOPMAX"]), key(), key(), STOCK, dice.pick([0, 0.5, -1, "soon"])],
        ["BZMPOP", 0, 2, key(), STOCK, end(), ...count()],
      ]),
    () => [dice.pick(["ZUNION", "ZINTER"]), ...weighted(), ...withScores()],
    () => [dice.pick(["ZUNIONSTORE", "ZINTERSTORE"]), key(), ...weighted()],
    () =>
      dice.pick([
        ["ZDIFF", ...sources(), ...withScores()],
        ["ZDIFFSTORE", key(), ...sources()],
      ]),
    () => ["ZINTERCARD", ...sources(), ...dice.maybe("LIMIT", dice.below(9))],
    () => ["ZRANDMEMBER", key(), ...dice.maybe(dice.between(-300, 300), ...withScores())],
    () => ["ZSCAN", key(), 0, ...dice.maybe("MATCH", dice.pick(["m1*", "?", "*[3-5]"])), "COUNT", 10_000],
    () =>
      dice.pick([
        ["DEL", key()],
        ["PEXPIREAT", key(), 4e12],
        dice.chance(0.2) ? ["SET", KEYS[0], "text"] : ["DEL", KEYS[0]],
      ]),
  ];
  return () => dice.pick(dice.chance(0.3) ? additions : others)();
}

describeComparison("sorted sets", {
  steps: 5000,
  readBack: [...KEYS, WORDS, FEW].flatMap((key) => [
    ["ZRANGE", key, 0, -1, "WITHSCORES"],
    ["ZUNION", 1, key, "WITHSCORES"],
    ["PEXPIRETIME", key],
  ]),
  commands(dice) {
    const next = makeCommands(dice);
    const stock = ["ZADD", STOCK, ...Array.from({ length: 2000 }, (_, index) => [index, index]).flat()];
    const first = [stock];
    return () => first.pop() ?? next();
  },
  allows([name, ...args]) {
    // Garbling could aim a range of names at a large set of mixed scores, where the result is unspecified.
    if (/lex/i.test([name, ...args].join()) && ![args[0], args[1]].includes(WORDS)) return false;
    if (/^zadd$/i.test(String(name))) return !args.some((each) => [WORDS, FEW, STOCK].includes(String(each)));
    if (/^zscan$/i.test(String(name)))
      return args[1] === 0 && args.at(-1) === 10_000 && args.at(-2) === "COUNT";
    if (/^zrandmember$/i.test(String(name))) return !(Number(args[1]) < -1000);
    if (/store$/i.test(String(name))) return ![WORDS, FEW].includes(String(args[0]));
    return /^z/i.test(String(name));
  },
  normalize(name, _command, reply) {
    if (name === "ZSCAN" && Array.isArray(reply)) return [reply[0], pairsInOrder(reply[1] as Shown[])];
    if (name !== "ZRANDMEMBER") return reply;
    return Array.isArray(reply) ? reply.length : String(reply).replace(/^\$.*/s, "a member");
  },
});
