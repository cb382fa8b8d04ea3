/** What Skerry promises of expired fields, scans, cost and limits, where Redis cannot serve as the model. */
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import type { Argument } from "../scripts/support/resp-client.ts";
import { Dice } from "./support/dice.ts";
import { sharedServer } from "./support/shared-server.ts";

const skerry = sharedServer({ poolMb: 1 });
const { call, info, pipeline, growthOf } = skerry;

const MIB = 1 << 20;
const FUTURE = 5_000_000_000_000;

const named = (count: number, prefix = "f") => Array.from({ length: count }, (_, index) => prefix + index);
const pairs = (fields: string[], value: Argument = 1) => fields.flatMap((field) => [field, value]);
const expireSoon = (key: string, fields: string[]) => [
  "HPEXPIRE",
  key,
  1,
  "FIELDS",
  fields.length,
  ...fields,
];

async function untilExpired(key: string, field: string): Promise<void> {
  while (await call("HEXISTS", key, field)) await sleep(2);
}

/** The write that makes them expire is over before they do, so it reclaims none of them. */
async function expireUnreclaimed(key: string, fields: string[]): Promise<void> {
  await call(...expireSoon(key, fields));
  await untilExpired(key, fields[0]);
}

describe.each([
  ["a small hash", 3],
  ["a small hash whose record overflows its page", 500],
  ["a large hash", 2000],
])("%s", (_, count) => {
  const fields = named(count);

  it("hides expired fields from every read, and writes nothing", async () => {
    await call("HSET", "h", ...pairs(fields), "kept", 1, "later", 2);
    await call("HPEXPIREAT", "h", FUTURE, "FIELDS", 1, "later");
    await expireUnreclaimed("h", fields);
    await skerry.server.evict();
    const rows = await growthOf("rows_written", async () => {
      expect(await call("HLEN", "h")).toBe(2);
      expect(await call("HMGET", "h", "f1", "kept")).toEqual([null, "1"]);
      expect(await call("HSTRLEN", "h", "f1")).toBe(0);
      expect(await call("HTTL", "h", "FIELDS", 1, "f1")).toEqual([-2]);
      expect(((await call("HVALS", "h")) as string[]).toSorted()).toEqual(["1", "2"]);
      expect(new Set((await call("HRANDFIELD", "h", -100)) as string[])).toEqual(new Set(["kept", "later"]));
      expect(await call("HSCAN", "h", 0, "MATCH", "f*", "COUNT", 5000)).toEqual(["0", []]);
      expect(await call("HDEL", "h", "f1")).toBe(0);
      expect(await call("HPERSIST", "h", "FIELDS", 1, "f1")).toEqual([-2]);
    });
    expect(rows).toBe(0);
  });

  it("starts an expired field afresh", async () => {
    await call("HSET", "h", ...pairs(fields, 7), "kept", 1);
    await expireUnreclaimed("h", fields);
    const last = fields.toSorted().slice(-3);
    expect(await call("HINCRBY", "h", last[0], 1)).toBe(1);
    expect(await call("HSETNX", "h", last[1], 2)).toBe(1);
    expect(await call("HSETEX", "h", "FNX", "KEEPTTL", "FIELDS", 1, last[2], 3)).toBe(1);
    expect(await call("HTTL", "h", "FIELDS", 3, ...last)).toEqual([-1, -1, -1]);
    expect(await call("HLEN", "h")).toBe(4);
  });

  it("is gone for every command once its last field has expired, and so are its copies", async () => {
    await call("HSET", "h", ...pairs(fields));
    await call("PEXPIREAT", "h", FUTURE);
    await pipeline([
      ["HSET", "h", "extra", 1],
      ["HPEXPIRE", "h", 500, "FIELDS", count, ...fields],
      ["HDEL", "h", "extra"],
      ["COPY", "h", "copy"],
      ["COPY", "h", "source"],
      ["RENAME", "source", "moved"],
      ["PERSIST", "moved"],
    ]);
    await untilExpired("h", "f0");
    await skerry.server.evict();
    expect(await call("EXISTS", "h", "copy", "moved")).toBe(0);
    expect(await call("TYPE", "h")).toBe("none");
    expect(await call("TTL", "h")).toBe(-2);
    expect(await call("DBSIZE")).toBe(0);
    expect(await call("KEYS", "*")).toEqual([]);
    expect(await call("SCAN", 0)).toEqual(["0", []]);
    expect(await call("RANDOMKEY")).toBeNull();
    await expect(call("RENAME", "h", "other")).rejects.toThrow("no such key");
    expect(await call("HSET", "h", "new", 1)).toBe(1);
    expect(await call("HGETALL", "h")).toEqual(["new", "1"]);
    expect(await call("TTL", "h")).toBe(-1);
    expect(await call("SET", "copy", 1, "NX")).toBe("OK");
  });

  it("goes with its last live field, whatever expired ones are left", async () => {
    await call("HSET", "h", ...pairs(fields), "kept", 1);
    await expireUnreclaimed("h", fields);
    expect(await call("HDEL", "h", "kept")).toBe(1);
    expect(await call("DBSIZE")).toBe(0);
  });

  it("outlives its other fields once one persists", async () => {
    await call("HSETEX", "h", "PXAT", FUTURE, "FIELDS", count, ...pairs(fields));
    await call("HPERSIST", "h", "FIELDS", 1, "f0");
    await expireUnreclaimed("h", fields.slice(1));
    expect(await call("HKEYS", "h")).toEqual(["f0"]);
    expect(await call("RANDOMKEY")).toBe("h");
  });

  it("writes no row for a command that changes nothing", async () => {
    await call("HSET", "h", ...pairs(fields));
    await call("HPEXPIREAT", "h", FUTURE, "FIELDS", 1, "f1");
    const work = () =>
      pipeline([
        ["HSET", "h", "f0", 1, "f2", 1],
        ["HINCRBY", "h", "f1", 0],
        ["HPEXPIREAT", "h", FUTURE, "FIELDS", 1, "f1"],
        ["HGETEX", "h", "PERSIST", "FIELDS", 1, "f0"],
        ["HGETDEL", "h", "FIELDS", 1, "none"],
      ]);
    expect(await growthOf("rows_written", work)).toBe(0);
  });
});

it("overwrites a small hash's field with a value of any length, and writes no row for the same one", async () => {
  await call("HSET", "h", "first", 1, "middle", 22, "last", 3);
  for (const value of ["33", "", "x".repeat(64), "4"]) {
    expect(await call("HSET", "h", "middle", value)).toBe(0);
    expect(await growthOf("rows_written", () => call("HSET", "h", "middle", value))).toBe(0);
    await skerry.server.evict();
    expect(await call("HGETALL", "h")).toEqual(["first", "1", "middle", value, "last", "3"]);
  }
});

describe("a large hash", () => {
  it("reclaims some expired fields with each write", async () => {
    const fields = named(1000);
    await call("HSET", "h", ...pairs(fields), "kept", 0);
    await expireUnreclaimed("h", fields);
    const before = Number(await call("MEMORY", "USAGE", "h", "SAMPLES", 0));
    await call("HINCRBY", "h", "kept", 1);
    expect(await call("MEMORY", "USAGE", "h", "SAMPLES", 0)).toSatisfy(
      (bytes: number) => bytes < before && bytes > before * 0.9,
    );
    await pipeline(Array(70).fill(["HINCRBY", "h", "kept", 1]));
    expect(await call("MEMORY", "USAGE", "h", "SAMPLES", 0)).toBeLessThan(50);
  });

  it("is reclaimed by a write to another key once all of its fields have expired", async () => {
    const fields = named(5000);
    await call("HSET", "h", ...pairs(fields, "v".repeat(200)));
    await expireUnreclaimed("h", fields);
    const before = await info("stored_bytes");
    await call("SET", "other", 1);
    expect(await info("stored_bytes")).toBeLessThan(before / 10);
  });

  it("counts, lists and draws live fields without reading the expired ones", async () => {
    const fields = named(20_000);
    await call("HSET", "h", ...pairs(fields, "v".repeat(200)), "kept", 1);
    await expireUnreclaimed("h", fields);
    const work = () =>
      pipeline([
        ["HLEN", "h"],
        ["HGETALL", "h"],
        ["HRANDFIELD", "h", -5],
      ]);
    expect(await growthOf("pages_loaded", work)).toBeLessThan(20);
  });

  it("scans each lasting field once while fields come, go, expire and persist", async () => {
    const dice = new Dice(1);
    const lasting = named(2000);
    await call("HSET", "h", ...pairs(lasting));
    const some = (prefix: string) => Array.from({ length: 100 }, () => `f${dice.below(2000)}${prefix}`);
    const seen: string[] = [];
    let cursor = "0";
    do {
      const [next, found] = (await call("HSCAN", "h", cursor, "COUNT", 40, "NOVALUES")) as [string, string[]];
      expect(found.length).toBeLessThanOrEqual(40);
      seen.push(...found);
      cursor = next;
      await pipeline([
        ["HPEXPIREAT", "h", FUTURE, "FIELDS", 100, ...some("")],
        ["HPERSIST", "h", "FIELDS", 100, ...some("")],
        ["HSET", "h", ...pairs(some("+"))],
        ["HDEL", "h", ...some("+")],
      ]);
      if (dice.chance(0.1)) await skerry.server.evict();
    } while (cursor !== "0");
    expect(seen.filter((field) => !field.endsWith("+"))).toEqual(lasting.toSorted());
  });

  it("draws distinct fields, each with its own value", async () => {
    const fields = named(600);
    await call("HSET", "h", ...fields.flatMap((field) => [field, `${field}!`]));
    await call("HPEXPIREAT", "h", FUTURE, "FIELDS", 300, ...fields.slice(300));
    const drawn = (await call("HRANDFIELD", "h", 599, "WITHVALUES")) as string[];
    const names = drawn.filter((_, index) => index % 2 === 0);
    expect(new Set(names).size).toBe(599);
    expect(drawn).toEqual(names.flatMap((field) => [field, `${field}!`]));
  });

  it("refuses a field or a reply past its limit before it changes anything", async () => {
    const value = Buffer.alloc(9 * MIB, "v");
    await call("HSET", "h", "a", value);
    await call("HSET", "h", "b", value);
    const undone = await growthOf("undone_commands", async () => {
      await expect(call("HSET", "h", "c", 1, Buffer.alloc(4 * MIB + 1), 1)).rejects.toThrow("limit is 4 MiB");
      await expect(call("HGETDEL", "h", "FIELDS", 2, "a", "b")).rejects.toThrow("max reply size");
    });
    expect(undone).toBe(0);
    expect(await call("HKEYS", "h")).toEqual(["a", "b"]);
    const [cursor, found] = (await call("HSCAN", "h", 0)) as [string, string[]];
    expect([cursor === "0", found.length]).toEqual([false, 2]);
  });
});
