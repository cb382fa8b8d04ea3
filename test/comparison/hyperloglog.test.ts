import type { Argument } from "../../scripts/support/resp-client.ts";
import { describeComparison } from "../support/comparison.ts";

const KEYS = ["a", "b", "c", "d", "{tag}e", "f".repeat(1500)];
const DENSE_BYTES = 12_304;

const header = (encoding: number) =>
  Buffer.from(`HYLL${String.fromCharCode(encoding)}\0\0\0\0\0\0\0\0\0\0\x80`, "latin1");

describeComparison("HyperLogLog", {
  steps: 1500,
  readBack: KEYS.flatMap((key) => [
    ["GET", key],
    ["PEXPIRETIME", key],
  ]),
  commands(dice) {
    const key = () => dice.pick(KEYS);
    const element = () => (dice.chance(0.9) ? dice.below(1e9) : dice.bytes(dice.below(20)));
    const elements = (most: number) => dice.several(1, most, element);
    /** Runs that Redis would not choose, such as neighbours left apart, and short ones with few ranks. */
    const sparse = () => {
      const codes: number[] = [];
      const zerosMax = dice.pick([3, 24, 64, 200, 3000]);
      for (let left = 16_384; left > 0; ) {
        const isRanked = dice.chance(0.5);
        const stored = dice.below(Math.min(left, isRanked ? 4 : zerosMax));
        if (isRanked) codes.push(0x80 | (dice.below(dice.pick([2, 2, 32])) << 2) | stored);
        else if (stored < 64 && dice.chance(0.9)) codes.push(stored);
        else codes.push(0x40 | (stored >> 8), stored & 255);
        left -= stored + 1;
      }
      return Buffer.concat([header(1), Buffer.from(codes)]);
    };
    const dense = () => Buffer.concat([header(0), dice.bytes(DENSE_BYTES - 16)]);
    const queued: Argument[][] = [];
    /** Queues the rest of a sequence, and returns its first command. */
    const inTurn = (...commands: Argument[][]) => {
      queued.push(...commands.slice(1));
      return commands[0];
    };
    const rare = [
      (name: string) => ["DEL", name],
      (name: string) => ["DEL", ...KEYS.filter((each) => each !== name)],
      () => ["DEL", ...KEYS],
      (name: string) => ["SET", name, sparse()],
      (name: string) => ["SET", name, dense()],
      (name: string) => inTurn(["DEL", name], ["APPEND", name, dice.pick([sparse, dense])()]),
      (name: string) => ["PEXPIREAT", name, 4e12],
      (name: string) => ["PFDEBUG", dice.pick(["GETREG", "todense"]), name],
      (name: string) => ["PFADD", name, dice.bytes(dice.pick([8191, 8192, 8193, 16_384, 20_003]))],
      (name: string) =>
        inTurn(
          dice.pick([
            ["ZADD", name, 1, "member"],
            ["SET", name, dice.pick(["", "HYLL", header(0), header(1), header(2)])],
            ["SET", name, sparse().subarray(0, -2)],
            ["APPEND", name, "\x01"],
          ]),
          ["PFCOUNT", key(), name],
          ["PFMERGE", key(), name],
          ["PFDEBUG", dice.pick(["TODENSE", "DECODE", "GETREG"]), name],
          ["DEL", name],
        ),
    ];
    const common = [
      (name: string) => ["PFADD", name, ...dice.maybe(...elements(3))],
      (name: string) => ["PFADD", name, ...elements(dice.pick([20, 200, 1000]))],
      (name: string) => ["PFADD", name, dice.below(5)],
      // Redis caches what it counts for one key, so a copy is counted, and the original's bytes stay comparable.
      (name: string) => inTurn(["DEL", "copy"], ["COPY", name, "copy"], ["PFCOUNT", "copy"]),
      (name: string) => ["PFCOUNT", name, ...dice.several(1, 20, key)],
      () => ["PFCOUNT", ...Array(7).fill(KEYS).flat()],
      (name: string) => ["PFMERGE", name, ...dice.several(0, 2, key)],
      (name: string) => ["PFDEBUG", dice.pick(["ENCODING", "decode"]), name],
      (name: string) => ["GET", name],
    ];
    return () => queued.shift() ?? dice.pick(dice.chance(0.15) ? rare : common)(key());
  },
  allows: ([name, ...args]) =>
    /^pf/i.test(String(name)) && !(/^pfcount/i.test(String(name)) && args.length === 1),
});
