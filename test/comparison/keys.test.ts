import type { Argument } from "../../scripts/support/resp-client.ts";
import { describeComparison, type Shown } from "../support/comparison.ts";

const KEYS = ["a", "b", "", "{tag}c", "a{\0}", "d".repeat(1500)];
const INT64_MAX = 2n ** 63n - 1n;

/** Key order is unspecified, and a time to live depends on the clock. */
function normalize(name: string, _command: readonly Argument[], reply: Shown): Shown {
  if (name.endsWith("TTL") && typeof reply !== "string" && Number(reply) >= 0) return "expires";
  if (!Array.isArray(reply)) return reply;
  if (name === "SCAN") return [reply[0], (reply[1] as Shown[]).toSorted()];
  return name === "KEYS" ? reply.toSorted() : reply;
}

describeComparison("keys and expiry", {
  readBack: KEYS.flatMap((key) => [
    ["TYPE", key],
    ["PEXPIRETIME", key],
    ["GET", key],
    ["ZRANGE", key, 0, -1, "WITHSCORES"],
  ]),
  normalize,
  // Redis has other databases, and a short time to live would depend on the clock.
  allows: ([name, ...args]) =>
    !(/^copy$/i.test(String(name)) && args.some((each) => Number(each) > 0)) &&
    !(/^p?expire$/i.test(String(name)) && Number(args[1]) > 0 && Number(args[1]) < 2 ** 63) &&
    !/^set$/i.test(String(name)),
  steps: 2000,
  commands(dice) {
    const key = () => dice.pick(KEYS);
    const conditions = () => dice.several(0, dice.pick([1, 1, 2]), () => dice.pick(["NX", "xx", "GT", "LT"]));
    const edge = (unit: bigint) => dice.pick([1n, -1n]) * (INT64_MAX / unit + BigInt(dice.between(-1, 1)));
    const time = (unit: bigint) =>
      dice.chance(0.7)
        ? 4_000_000_000_000n / unit + BigInt(dice.below(4) * 250)
        : dice.pick([0, 1, edge(unit)]);
    const member = () => [dice.below(9), `member:${dice.below(2000)}`];
    const makers = [
      () => ["SET", key(), dice.bytes(dice.pick([3, 2545, 2555, 16_384, 40_000]))],
      () => ["ZADD", key(), ...dice.several(1, dice.pick([3, 600]), member)],
      () => ["APPEND", key(), "more"],
      () => [dice.pick(["DEL", "UNLINK", "EXISTS", "TOUCH"]), ...dice.several(1, 3, key)],
      () => [dice.pick(["TTL", "PTTL", "EXPIRETIME", "PEXPIRETIME"]), key()],
      () => [dice.pick(["TYPE", "PERSIST", "DIGEST", "ZCARD"]), key()],
      () => ["EXPIREAT", key(), time(1000n), ...conditions()],
      () => ["PEXPIREAT", key(), time(1n), ...conditions()],
      () => [
        dice.pick(["EXPIRE", "PEXPIRE"]),
        key(),
        dice.pick([0, -5, INT64_MAX, -INT64_MAX]),
        ...conditions(),
      ],
      () => [dice.pick(["RENAME", "RENAMENX"]), key(), key()],
      () => ["COPY", key(), key(), ...dice.maybe("DB", 0), ...dice.maybe("REPLACE")],
      () => dice.pick([["DBSIZE"], ["KEYS", "*"]]),
    ];
    return () => dice.pick(makers)();
  },
});

describeComparison("key patterns", {
  readBack: [["KEYS", "*"], ["DBSIZE"]],
  normalize,
  // A SCAN is comparable only when it covers every key in one call.
  allows: ([name, ...args]) =>
    !/^scan$/i.test(String(name)) || (!Number(args[0]) && args.at(-2) === "COUNT" && args.at(-1) === 5000),
  steps: 2000,
  commands(dice) {
    const letters = [..."aaaabbb{}{}-^]\\*\0\xff"];
    const symbols = [...letters, ..."****??[[]", "[a-b]", "[^a]", "[\xff-a]", "{a}"];
    const spell = (pieces: string[], most: number) => dice.several(0, most, () => dice.pick(pieces)).join("");
    // Long runs of one letter make a pattern's steps span several words.
    const text = (pieces: string[], most: number) =>
      Buffer.from(
        dice.chance(0.8)
          ? spell(pieces, most)
          : spell([dice.pick(pieces), "b", "a".repeat(31), pieces === symbols ? "*" : "a"], 7),
        "latin1",
      );
    const key = () => text(letters, 6);
    const pattern = () => text(symbols, 5);
    const type = () => dice.maybe("TYPE", dice.pick(["string", "ZSET", "hash", "none"]));
    const makers = [
      () =>
        dice.pick([
          ["SET", key(), 1],
          ["ZADD", key(), 1, "member"],
          ["DEL", key()],
        ]),
      () => ["KEYS", pattern()],
      () => ["KEYS", pattern()],
      () => ["SCAN", 0, ...dice.maybe("MATCH", pattern()), ...type(), "COUNT", 5000],
    ];
    return () => dice.pick(makers)();
  },
});
