/** What a list of commands and replies cannot show: chance, long scans, limits and cost. */
import { describe, expect, it } from "vitest";
import { text } from "../scripts/support/resp-client.ts";
import { MIB } from "../src/limits.ts";
import { sharedServer } from "./support/shared-server.ts";

const skerry = sharedServer({ poolMb: 1 });
const { call, growthOf, pipeline } = skerry;

const names = (count: number, name = (index: number) => `m${index}`) =>
  Array.from({ length: count }, (_, index) => name(index));
const fill = (key: string, members: string[]) => pipeline([["SADD", key, ...members]]);

describe.each([
  ["integers", names(10, String)],
  ["short members", names(10)],
  ["long members", names(10, (index) => String(index).repeat(70))],
])("a set of %s", (_, members) => {
  it.each(["SRANDMEMBER", "SRANDMEMBER 3", "SRANDMEMBER -3", "SPOP", "SPOP 3"])(
    "has no favourite under %s",
    async (words) => {
      const [name, ...count] = words.split(" ");
      const round = [
        ["SADD", "set", ...members],
        [name, "set", ...count],
      ];
      const replies = await pipeline(names(count.length > 0 ? 1000 : 3000).flatMap(() => round));
      const drawn = replies.flat().map(text);
      // 300 each are expected, and 130 is about eight standard deviations.
      for (const member of members)
        expect(Math.abs(drawn.filter((each) => each === member).length - 300)).toBeLessThan(130);
    },
  );
});

it.each([
  [500, names(512, String)],
  [100, names(128)],
  [2000, names(3000)],
])("pops exactly the %i members that it replies with", async (count, members) => {
  await fill("set", members);
  const popped = (await call("SPOP", "set", count)) as string[];
  expect(popped).toHaveLength(count);
  expect(await call("SCARD", "set")).toBe(members.length - count);
  expect(popped.concat((await call("SMEMBERS", "set")) as string[]).sort()).toEqual(members.toSorted());
});

it("scans each member once, though those already seen are removed and the shard is evicted", async () => {
  const members = names(300);
  await fill("set", members);
  const seen: string[] = [];
  let cursor = "0";
  do {
    const [next, found] = (await call("SSCAN", "set", cursor, "COUNT", 70)) as [string, string[]];
    expect(found.length).toBeLessThanOrEqual(70);
    seen.push(...found);
    await call("SREM", "set", ...found);
    await skerry.server.evict();
    cursor = next;
  } while (cursor !== "0");
  expect(seen.sort()).toEqual(members.toSorted());
});

describe("sets larger than the cache", () => {
  const name = (index: number) => String(index).padStart(100, "0");

  it("are combined", async () => {
    await fill("low", names(30_000, name));
    await fill(
      "high",
      names(30_000, (index) => name(index + 20_000)),
    );
    expect(await call("SINTERSTORE", "both", "low", "high")).toBe(10_000);
    expect(await call("SUNIONSTORE", "low", "low", "high")).toBe(50_000);
    expect(await call("SDIFFSTORE", "low", "low", "both")).toBe(40_000);
    expect(await call("SMISMEMBER", "low", ...[19_999, 20_000, 29_999, 30_000].map(name))).toEqual([
      1, 0, 0, 1,
    ]);
  });

  it("cost a few pages to intersect with a small set, or to subtract from one", async () => {
    await fill("huge", names(100_000));
    await fill("tiny", names(2));
    await skerry.server.evict();
    const loaded = await growthOf("pages_loaded", async () => {
      expect(await call("SINTER", "huge", "tiny")).toEqual(["m0", "m1"]);
      expect(await call("SDIFF", "tiny", "huge")).toEqual([]);
    });
    expect(loaded).toBeLessThan(10);
  });
});

it("intersects and subtracts sets that are walked together with sets that are searched", async () => {
  const all = names(6000, (index) => `m${String(index).padStart(4, "0")}`);
  const without = (step: number) => all.filter((_, index) => index < 600 && index % step !== 0);
  const steps = [2, 3, 5, 7, 11, 13];
  for (const step of steps) await fill(`without ${step}`, without(step));
  await fill(
    "thirds",
    all.filter((_, index) => index % 3 !== 1),
  );
  const keys = [...steps.map((step) => `without ${step}`), "thirds"];
  expect(await call("SINTER", ...keys)).toEqual(
    all.filter((_, index) => index < 600 && index % 3 !== 1 && steps.every((step) => index % step !== 0)),
  );
  expect(await call("SDIFF", "without 13", "without 2", "thirds", "without 5")).toEqual(
    all.filter((_, index) => index < 600 && index % 13 !== 0 && index % 10 === 0 && index % 3 === 1),
  );
});

it("merges hundreds of small sets", async () => {
  const keys = names(300);
  await pipeline(keys.map((key, index) => ["SADD", key, index, index + 300, index + 1]));
  expect(((await call("SUNION", ...keys)) as string[]).sort()).toEqual(names(600, String).sort());
});

it("writes nothing for a read, or for a write that changes nothing", async () => {
  await fill("small", names(3));
  await fill("large", names(200));
  const commands = ["small", "large"].flatMap((key) => [
    ...[`SADD ${key} m1`, `SREM ${key} x`, `SPOP ${key} 0`, `SMOVE ${key} ${key} m1`, `SMOVE ${key} other x`],
    ...[`SUNION ${key} small`, `SDIFFSTORE missing ${key} ${key}`, "SPOP missing 1"],
  ]);
  expect(await growthOf("rows_written", () => pipeline(commands.map((each) => each.split(" "))))).toBe(0);
});

describe("limits", () => {
  it("refuse a member of more than 4 MiB, and add none of the others", async () => {
    await expect(call("SADD", "set", "a", Buffer.alloc(4 * MIB + 1))).rejects.toThrow("max member size");
    expect(await call("SADD", "set", "a", Buffer.alloc(4 * MIB))).toBe(2);
  });

  it("refuse a reply that is too large, and pop nothing", async () => {
    for (let index = 0; index < 18; index++) await call("SADD", "set", Buffer.alloc(MIB, index));
    await expect(call("SPOP", "set", 17)).rejects.toThrow("max reply size exceeded");
    await expect(call("SPOP", "set", 18)).rejects.toThrow("max reply size exceeded");
    await expect(call("SRANDMEMBER", "set", -1e15)).rejects.toThrow("max reply size exceeded");
    expect(await call("SCARD", "set")).toBe(18);
  });

  it("refuse too many sources, or too many bytes of small ones", async () => {
    await expect(call("SUNION", ...names(10_001))).rejects.toThrow("The limit is 10000");
    await fill(
      "set",
      names(128, (index) => String(index).padStart(64)),
    );
    await pipeline(names(2100).map((key) => ["COPY", "set", key]));
    expect(await call("SINTERCARD", 2100, ...Array(2100).fill("set"))).toBe(128);
    await expect(call("SINTER", ...names(2100))).rejects.toThrow("max size of small sets");
  });
});
