import type { Argument } from "../../scripts/support/resp-client.ts";
import { describeComparison } from "../support/comparison.ts";

const FRAGMENTS = [..."-+.015eExp \t\0(", "0x", "e-", "inf", "INITY", "nan", "9".repeat(20)];

describeComparison("doubles", {
  steps: 8000,
  readBack: [],
  allows: () => false,
  commands(dice) {
    const spell = (least: number, most: number, alphabet: readonly string[] = [..."0123456789"]) =>
      dice.several(least, most, () => dice.pick(alphabet)).join("");
    const beside = (value: number) => value * dice.pick([1, 1 + 2 ** -52, 1 - 2 ** -53]);
    const hexadecimal = () => spell(0, 16, [...dice.pick(["0123456789abcDEF", "08"])]);
    const makers = [
      () => dice.bytes(8).readDoubleBE(),
      () => (dice.bytes(6).readUIntBE(0, 6) / 3) * 10 ** dice.between(-24, 8),
      () => (dice.fraction() * 10 ** dice.below(14)).toFixed(dice.below(9)),
      () => beside(2 ** dice.between(-1074, 1023)),
      () => beside(10 ** dice.between(-15, 25)),
      () => `${spell(1, 21)}e${dice.between(-350, 320)}`,
      () => `-${spell(0, 18)}.${spell(0, 18)}`,
      () => `0x${hexadecimal()}.${hexadecimal()}p${dice.between(-1150, 1050)}`,
      () => spell(0, 4, FRAGMENTS),
    ];
    const queue: Argument[][] = [];
    return () => {
      if (queue.length === 0) {
        const written = dice.pick(makers)();
        queue.push(
          // The long member makes the set a large one, whose scores ZSCAN prints in another way.
          ["ZINCRBY", "scores", written, "x".repeat(65)],
          ["ZCOUNT", "scores", written, written],
          ["ZSCAN", "scores", 0],
          ["DEL", "scores"],
        );
      }
      return queue.shift() as Argument[];
    };
  },
});
