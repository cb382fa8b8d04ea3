/** What a list of commands and replies cannot show: size, limits and cost. */
import { expect, it } from "vitest";
import { MIB } from "../src/limits.ts";
import { sharedServer } from "./support/shared-server.ts";

const skerry = sharedServer({ poolMb: 1 });
const { call, growthOf, pipeline } = skerry;

const numbers = (count: number) => Array.from({ length: count }, (_, index) => String(index));

it("finds an index and changes the middle of a list larger than memory without rewriting it", async () => {
  await pipeline([["RPUSH", "jobs", ...numbers(200_000)]]);
  expect(await growthOf("rows_written", () => call("LINSERT", "jobs", "AFTER", 100_000, "new"))).toBeLessThan(
    9,
  );
  expect(await growthOf("rows_written", () => call("LREM", "jobs", 1, 50_000))).toBeLessThan(9);
  const loaded = await growthOf("pages_loaded", async () => {
    expect(await call("LRANGE", "jobs", 99_999, 100_001)).toEqual(["100000", "new", "100001"]);
    expect(await call("LINDEX", "jobs", 150_000)).toBe("150000");
  });
  expect(loaded).toBeLessThan(20);
});

it.each([
  ["after one pivot", () => ["AFTER", "first"], () => 1],
  ["before one pivot", () => ["BEFORE", "last"], (step: number) => step + 1],
  [
    "on alternate sides of the newest",
    (step: number) => (step === 0 ? ["AFTER", "first"] : [step % 2 ? "AFTER" : "BEFORE", step - 1]),
    (step: number) => Math.ceil(step / 2) + 1,
  ],
])("keeps order and short keys through many insertions %s", async (_, place, index) => {
  const expected = ["first", "last", "x".repeat(600)];
  await call("RPUSH", "jobs", ...expected);
  const steps = numbers(2000).map(Number);
  await pipeline(steps.map((step) => ["LINSERT", "jobs", ...place(step), step]));
  for (const step of steps) expected.splice(index(step), 0, String(step));
  await skerry.server.evict();
  expect(await call("LRANGE", "jobs", 0, -1)).toEqual(expected);
  expect(await call("MEMORY", "USAGE", "jobs")).toBeLessThan(2000 * 30);
});

it("replays the changes to a small list, several of which may be one command's", async () => {
  await pipeline([
    ["RPUSH", "jobs", "a", "x", "b", "x", "x", "c"],
    ["LPUSH", "jobs", "x", "first"],
    ["LREM", "jobs", -3, "x"],
    ["LSET", "jobs", 2, "longer"],
    ["LMOVE", "jobs", "jobs", "RIGHT", "LEFT"],
    ["LTRIM", "jobs", 0, -1],
  ]);
  await skerry.server.evict();
  expect(await call("LRANGE", "jobs", 0, -1)).toEqual(["c", "first", "x", "longer", "b"]);
});

it("pops nothing when the reply would pass its limit", async () => {
  for (let count = 0; count < 2; count++) await call("RPUSH", "jobs", Buffer.alloc(9 * MIB));
  await expect(call("LPOP", "jobs", 2)).rejects.toThrow("max reply size exceeded");
  expect(await call("LLEN", "jobs")).toBe(2);
});

it("refuses an index of LSET that is in range only when cut to 32 bits", async () => {
  await call("RPUSH", "jobs", "a");
  await expect(call("LSET", "jobs", 2 ** 32, "b")).rejects.toThrow("index out of range");
});

it("writes nothing for a command that changes nothing", async () => {
  await call("RPUSH", "jobs", "a", "b");
  const idle = ["LTRIM jobs 0 9", "LREM jobs 0 x", "LPOP jobs 0", "LINSERT jobs AFTER x y", "LPUSHX other a"];
  const commands = [...idle, "LMOVE jobs jobs LEFT LEFT"].map((command) => command.split(" "));
  expect(await growthOf("rows_written", () => pipeline(commands))).toBe(0);
});
