import { expect, it } from "vitest";
import type { Argument } from "../scripts/support/resp-client.ts";
import { Dice } from "./support/dice.ts";
import { sharedServer } from "./support/shared-server.ts";

const skerry = sharedServer();
const { call } = skerry;

const DAYS = Array.from({ length: 40 }, (_, day) => `day:${day}`);
const visitors = (name: string, count = 3000) =>
  Array.from({ length: count }, (_, index) => `${name} ${index}`);

/** Merges one key at a time, which is never remembered. */
async function countAfresh() {
  const merges = DAYS.map((day) => ["PFMERGE", "all", day]);
  return (await skerry.pipeline([["DEL", "all"], ...merges, ["PFCOUNT", "all"]])).at(-1);
}

it.each<[string, Argument[]]>([
  ["PFADD", ["PFADD", "day:3", ...visitors("new", 2000)]],
  ["PFMERGE", ["PFMERGE", "day:3", "elsewhere"]],
  ["COPY", ["COPY", "elsewhere", "day:3", "REPLACE"]],
  ["DEL", ["DEL", "day:3"]],
  ["RENAME", ["RENAME", "day:35", "day:3"]],
  ["SETRANGE", ["SETRANGE", "day:3", 9000, "\x0f\0\0".repeat(300)]],
  ["FLUSHALL", ["FLUSHALL"]],
])("counts many sketches again after %s", async (_, change) => {
  await call("PFADD", "elsewhere", ...visitors("elsewhere"));
  for (const day of DAYS) await call("PFADD", day, ...visitors(day));
  const before = await call("PFCOUNT", ...DAYS);
  expect(await call("PFCOUNT", ...DAYS)).toBe(before);
  await call(...change);
  const after = await call("PFCOUNT", ...DAYS);
  expect(after).not.toBe(before);
  expect(after).toBe(await countAfresh());
});

it("keeps two lists' unions right while their sketches grow, turn dense and are replaced", async () => {
  const dice = new Dice(1);
  for (const day of DAYS.slice(3)) await call("PFADD", day, ...visitors(day, 2000));
  for (let round = 0; round < 150; round++) {
    const changes = Array.from({ length: dice.between(1, 5) }, (_, index) => {
      const day = dice.pick(DAYS.slice(0, 6));
      if (dice.chance(0.03)) return ["DEL", day];
      if (dice.chance(0.05)) return ["EXPIRE", day, 1000 + round];
      return ["PFADD", day, ...visitors(`${round} ${index}`, dice.pick([1, 20, 40, 70, 1000]))];
    });
    await skerry.pipeline(changes);
    const list = dice.chance(0.5) ? DAYS : DAYS.toReversed();
    expect(await call("PFCOUNT", ...list), `round ${round}`).toBe(await countAfresh());
  }
});

it("brings a union up to date without reading its sketches again", async () => {
  for (const day of DAYS) await call("PFADD", day, ...visitors(day));
  const before = await call("PFCOUNT", ...DAYS);
  await skerry.pipeline(DAYS.map((day) => ["PFADD", day, ...visitors(`late ${day}`, 25)]));
  const idle = await skerry.growthOf("pages_found_in_memory", () => call("PING"));
  const used = await skerry.growthOf("pages_found_in_memory", () => call("PFCOUNT", ...DAYS));
  expect(used - idle).toBeLessThan(DAYS.length);
  expect(await call("PFCOUNT", ...DAYS)).toBeGreaterThan(before);
});

it("drops from a union what a script added before it was stopped and undone", async () => {
  for (const day of DAYS) await call("PFADD", day, ...visitors(day));
  const before = await call("PFCOUNT", ...DAYS);
  const script = `for i = 1, 3000 do redis.call('PFADD', KEYS[1], i) end
    redis.call('PFCOUNT', unpack(KEYS)) while true do end`;
  await expect(call("EVAL", script, DAYS.length, ...DAYS)).rejects.toThrow("stopped and undone");
  expect(await call("PFCOUNT", ...DAYS)).toBe(before);
});

it("journals a merge of dense sketches as its sources, and replays it", async () => {
  for (const day of DAYS.slice(0, 5)) await call("PFADD", day, ...visitors(day));
  const reads = ["new", "day:2", "mixed"].map((key) => ["GET", key]);
  const replies = await skerry.pipeline([
    ["EXPIRE", "day:1", 1000],
    ["EXPIRE", "day:2", 1000],
    ["PFADD", "sparse", "one"],
    ["PFMERGE", "new", "day:0", "absent", "day:1"],
    ["PFMERGE", "day:2", "new", "day:3"],
    ["PFMERGE", "mixed", "day:4", "sparse"],
    ["DEL", "day:0", "day:3"],
    ...reads,
  ]);
  await skerry.server.evict(0);
  expect(await skerry.pipeline(reads)).toEqual(replies.slice(-reads.length));
  expect(await call("TTL", "day:2")).toBeGreaterThan(0);
  // As whole results, these would take five journal rows.
  const merges = Array.from({ length: 200 }, (_, index) => ["PFMERGE", `copy:${index}`, "new", "day:4"]);
  expect(await skerry.growthOf("rows_written", () => skerry.pipeline(merges))).toBeLessThan(4);
});

it("counts many sketches again when one expires, with no write", async () => {
  for (const day of DAYS) await call("PFADD", day, ...visitors(day));
  const client = await skerry.connect();
  const [, before] = await client.pipeline([
    ["PEXPIRE", "day:3", 30],
    ["PFCOUNT", ...DAYS],
  ]);
  await expect.poll(() => call("EXISTS", "day:3")).toBe(0);
  expect(await call("PFCOUNT", ...DAYS)).toBeLessThan(before);
});

it.each([5, 3000])("counts one sketch of %i again after each change", async (size) => {
  const counts = [];
  for (const name of ["first", "second", "third"]) {
    await call("PFADD", "day:3", ...visitors(name, size));
    counts.push(await call("PFCOUNT", "day:3"));
    expect(counts.at(-1)).toBe(await call("PFCOUNT", "day:3", "absent"));
  }
  expect(new Set(counts).size).toBe(3);
});
