/** The shortcuts of AND, OR and XOR, with a pool of 1 MB. */
import { expect, it } from "vitest";
import { times } from "../../scripts/support/lists.ts";
import { Dice } from "../support/dice.ts";
import { sharedServer } from "../support/shared-server.ts";

const skerry = sharedServer({ poolMb: 1 });
const { call, pipeline } = skerry;

const CHUNK_BYTES = 8192;
const OPERATORS: Record<string, (left: number, right: number) => number> = {
  AND: (left, right) => left & right,
  OR: (left, right) => left | right,
  XOR: (left, right) => left ^ right,
};
const ONES = times(256, (byte) => byte.toString(2).replaceAll("0", "").length);

async function store(strings: Uint8Array[]): Promise<string[]> {
  const keys = strings.map((_, index) => `source:${index}`);
  for (const [index, key] of keys.entries()) await call("SET", key, strings[index]);
  return keys;
}

async function expectFold(operator: string, keys: string[], strings: Uint8Array[]): Promise<void> {
  const expected = strings.reduce((left, right) =>
    left.map((byte, at) => OPERATORS[operator](byte, right[at])),
  );
  const ones = expected.reduce((sum, byte) => sum + ONES[byte], 0);
  await call("BITOP", operator, "result", ...keys);
  expect(await call("BITOPCOUNT", operator, ...keys)).toBe(ones);
  expect(await call("BITCOUNT", "result")).toBe(ones);
  expect(await call("BITCOUNT", "result", 1, -1)).toBe(ones - ONES[expected[0]]);
  const [stored] = await pipeline([["GET", "result"]]);
  expect(Buffer.compare(stored as Buffer, expected)).toBe(0);
}

it.each(Object.keys(OPERATORS))(
  "%s merges short lists of positions, however they overlap",
  async (operator) => {
    const dice = new Dice(1);
    const strings = times(3, () => {
      const bytes = new Uint8Array(40 * CHUNK_BYTES);
      for (let chunk = 0; chunk < 40; chunk++) {
        // Bits at both ends of a chunk, so that sources share many, in lists that together may be too long.
        for (let left = dice.pick([0, 1, 5, 300, 500]); left > 0; left--) {
          const byte = dice.pick([dice.below(80), CHUNK_BYTES - 1 - dice.below(80)]);
          bytes[chunk * CHUNK_BYTES + byte] |= 1 << dice.below(8);
        }
      }
      return bytes;
    });
    const keys = await store(strings);
    for (const chosen of [[0], [0, 0], [0, 1], [2, 1, 0]]) {
      await expectFold(
        operator,
        chosen.map((index) => keys[index]),
        chosen.map((index) => strings[index]),
      );
    }
  },
);

it("stores a result that fills several leaves, with sparse chunks among the dense", async () => {
  const strings = times(2, (index) => new Uint8Array(600 * CHUNK_BYTES).fill(0x31 << index));
  for (let chunk = 0; chunk < 600; chunk++)
    strings[0].fill(0, chunk * CHUNK_BYTES, chunk * (CHUNK_BYTES + 1));
  for (const chunk of [3, 300, 301, 599])
    strings[0].fill(0, chunk * CHUNK_BYTES, (chunk + 1) * CHUNK_BYTES - 9);
  const keys = await store(strings);
  await expectFold("AND", keys, strings);
  await call("SETBIT", "later", 100_000, 1);
  await expectFold("XOR", keys, strings);
});

it("stores over earlier results of every shape, amid later keys, and the journal replays it", async () => {
  const dice = new Dice(3);
  const draw = () => {
    const bytes = dice.bytes(dice.between(3, 8) * CHUNK_BYTES - dice.pick([0, 50, 8000]));
    for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
      if (dice.chance(0.15))
        bytes.fill(
          dice.pick([0, 0xff]),
          start,
          Math.min(start + CHUNK_BYTES - dice.pick([0, 20]), bytes.length),
        );
    }
    return bytes;
  };
  for (let round = 0; round < 40; round++) {
    const strings = [draw()];
    await expectFold("OR", await store(strings), strings);
    expect(await call("TTL", "result")).toBe(-1);
    await pipeline([
      ["EXPIRE", "result", 1000],
      ["SETBIT", `later:${round}`, 100_000, 1],
    ]);
    if (!dice.chance(0.2)) continue;
    await skerry.server.evict(0);
    const [stored] = await pipeline([["GET", "result"]]);
    expect(Buffer.compare(stored as Buffer, strings[0])).toBe(0);
  }
});

it.each(["AND", "OR"])("%s reads no more sources once the first have settled a chunk", async (operator) => {
  const strings = times(24, (index) => new Uint8Array(3 * CHUNK_BYTES).fill(index === 5 ? 0xf0 : 0x0f));
  const keys = await store(strings);
  await call("SET", "ballast", new Uint8Array(2 << 20).fill(5));
  await skerry.server.evict(0);
  await call("PING");
  expect(await skerry.growthOf("pages_loaded", () => call("BITOPCOUNT", operator, ...keys))).toBeLessThan(
    12 * 3,
  );
  await expectFold(operator, keys, strings);
});

it("finds most of the pool's pages again when it reads more than the pool holds", async () => {
  const dice = new Dice(2);
  const strings = times(4, () => dice.bytes(50 * CHUNK_BYTES));
  const keys = await store(strings);
  const count = () => call("BITOPCOUNT", "XOR", ...keys);
  await count();
  expect(await skerry.growthOf("pages_loaded", count)).toBeLessThan(4 * 50 - 80);
  await expectFold("XOR", [...keys, keys[0]], [...strings, strings[0]]);
});
