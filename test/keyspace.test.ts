/** What Skerry promises of scans, expiry and space, where Redis cannot serve as the model. */
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { type Argument, type Command, text } from "../scripts/support/resp-client.ts";
import { Dice } from "./support/dice.ts";
import { sharedServer } from "./support/shared-server.ts";

const skerry = sharedServer({ poolMb: 1 });
const { call, info, pipeline, growthOf } = skerry;

const scan = async (...args: Argument[]) => (await call("SCAN", ...args)) as [string, string[]];
const named = (count: number, name: (index: number) => string) =>
  Array.from({ length: count }, (_, at) => name(at));
const store = (keys: string[], value: Argument = 1) => call("MSET", ...keys.flatMap((key) => [key, value]));

/** Makes keys expire together. The write that does so is over before they do, so it reclaims none of them. */
async function expireUnreclaimed(keys: string[], value: Argument = 1): Promise<void> {
  await call("MSETEX", keys.length, ...keys.flatMap((key) => [key, value]), "PX", 1);
  while (await call("EXISTS", keys[0])) await sleep(2);
}

describe("SCAN", () => {
  it.each(["*", "user:*"])(
    "returns every lasting key of %s across deletes, inserts and evictions",
    async (pattern) => {
      const dice = new Dice(1);
      const name = (index: number) => [`user:${index}`, `user:{${index}}`, `visit:${index}`][index % 3];
      const lasting = new Set(named(3000, name));
      await store([...lasting]);
      const seen: string[] = [];
      let cursor = "0";
      do {
        const [next, keys] = await scan(cursor, "MATCH", pattern, "COUNT", 50);
        cursor = next;
        seen.push(...keys);
        // The key at which the scan will go on is among those that are deleted.
        const [, ahead] = await scan(cursor, "MATCH", pattern, "COUNT", 2);
        const doomed = [...keys.slice(-2), ...ahead, name(dice.below(3000))];
        for (const key of doomed) lasting.delete(key);
        await call("DEL", ...doomed);
        await store(named(10, () => name(3000 + dice.below(100_000))));
        if (dice.chance(0.2)) await skerry.server.evict();
      } while (cursor !== "0");
      const expected = [...lasting].filter((key) => key.startsWith(pattern.slice(0, -1)));
      expect(expected.length).toBeGreaterThan(1500);
      expect(seen.filter((key) => lasting.has(key)).toSorted()).toEqual(expected.toSorted());
    },
  );

  it("stops after 10,000 keys or 1 MiB, whatever the COUNT", async () => {
    await store(named(12_000, String));
    expect((await scan(0, "COUNT", 1e9))[1]).toHaveLength(10_000);
    expect(await scan(0, "MATCH", "*x", "COUNT", 1e9)).toEqual([expect.not.stringMatching(/^0$/), []]);
    await store(named(20, (index) => `long:${index}`.padEnd(65_536)));
    expect((await scan(0, "MATCH", "long:*", "COUNT", 1e9))[1]).toHaveLength(16);
  });

  it("goes straight to a literal prefix, and writes nothing when one call is enough", async () => {
    await store(
      [...named(20_000, (index) => `${"az"[index % 2]}:${index}`), "m:1", "m:{2}"],
      "v".repeat(100),
    );
    const work = async () => {
      expect(await scan(0, "MATCH", "m:*", "COUNT", 2)).toEqual(["0", ["m:1", "m:{2}"]]);
      expect(await call("KEYS", "m:?")).toEqual(["m:1"]);
    };
    expect(await growthOf("pages_loaded", work)).toBeLessThan(10);
    expect(await growthOf("rows_written", work)).toBe(0);
  });
});

describe("an expired key", () => {
  const makers: Record<string, Command> = {
    string: ["SET", "key", 5],
    "chunked string": ["SETRANGE", "key", 100_000, "v"],
    "sorted set": ["ZADD", "key", 1, "old"],
    stream: ["XADD", "key", "5-0", "old", 1],
  };
  const probes = [
    ...[
      "EXISTS key",
      "TYPE key",
      "PTTL key",
      "GET key",
      "MGET key",
      "STRLEN key",
      "DIGEST key",
      "BITCOUNT key",
    ],
    ...[
      "ZCARD key",
      "PFCOUNT key",
      "XLEN key",
      "MEMORY USAGE key",
      "KEYS *",
      "SCAN 0",
      "RANDOMKEY",
      "DBSIZE",
    ],
    ...["DEL key", "PERSIST key", "EXPIRE key 100", "RENAME key other", "COPY key other", "SET key v XX"],
  ].map((probe) => probe.split(" "));

  async function leaveExpired(maker: Command): Promise<void> {
    await call(...maker);
    await call("PEXPIRE", "key", 1);
    while (await call("EXISTS", "key")) await sleep(2);
  }

  it.each(Object.entries(makers))(
    "that held a %s is absent, before and after an eviction",
    async (_, maker) => {
      const whenAbsent = await pipeline(probes);
      await leaveExpired(maker);
      expect(await pipeline(probes)).toEqual(whenAbsent);
      await skerry.server.evict();
      expect(await pipeline(probes)).toEqual(whenAbsent);
    },
  );

  it.each(Object.entries(makers))("that held a %s leaves nothing to its successor", async (_, maker) => {
    const successors = [
      "APPEND key v",
      "INCR key",
      "SET key v KEEPTTL",
      "ZADD key 1 old",
      "XADD key 1-0 new 1",
    ];
    for (const successor of successors) {
      const commands = [successor.split(" "), ["PTTL", "key"], ["DEL", "key"]];
      const whenAbsent = await pipeline(commands);
      await leaveExpired(maker);
      expect(await pipeline(commands)).toEqual(whenAbsent);
    }
  });

  it("gives its space back to later writes, and not to reads", async () => {
    await expireUnreclaimed(named(400, String), Buffer.alloc(20_000, 0x55));
    await skerry.server.evict();
    expect(await growthOf("rows_written", () => pipeline(probes))).toBe(0);
    expect(await info("stored_bytes")).toBeGreaterThan(8_000_000);
    for (let write = 0; write < 30; write++) await call("INCR", "writes");
    expect(await info("stored_bytes")).toBeLessThan(100_000);
  });

  it("gives its space back when every write is a large one", async () => {
    for (const key of named(10, String)) await expireUnreclaimed([key], Buffer.alloc(1_000_000, 0x55));
    expect(await info("stored_bytes")).toBeLessThan(3_000_000);
  });

  it.each([[[]], [["EX", 1000]]])("hides none of a few live keys from RANDOMKEY %j", async (expiry) => {
    const live = ["1000x", "2000x", "{tag}"];
    for (const key of live) await call("SET", key, 1, ...expiry);
    await expireUnreclaimed(named(20_000, String));
    const draw = async () => new Set(text(await pipeline(Array(200).fill(["RANDOMKEY"]))) as string[]);
    expect(await draw()).toEqual(new Set(live));
    await call("DEL", live[0]);
    expect(await draw()).toEqual(new Set(live.slice(1)));
  });
});

describe("space and limits", () => {
  it("has MEMORY USAGE agree with the growth of stored_bytes", async () => {
    const growth = await growthOf("stored_bytes", () => call("SET", "dense", Buffer.alloc(1_000_000, 0x55)));
    expect(Number(await call("MEMORY", "USAGE", "dense")) / growth).toBeCloseTo(1, 1);
    await call("SETBIT", "sparse", 4_000_000_000, 1);
    expect(await call("MEMORY", "USAGE", "sparse")).toBeLessThan(100);
  });

  it("has MEMORY USAGE measure as many entries as SAMPLES asks for", async () => {
    const members = Array.from({ length: 1000 }, (_, index) =>
      String(index).padEnd(index === 999 ? 900 : 9, "."),
    );
    await call("SADD", "uneven", ...members);
    const usage = async (...options: (string | number)[]) =>
      Number(await call("MEMORY", "USAGE", "uneven", ...options));
    const exact = await usage("SAMPLES", 0);
    expect(await usage("SAMPLES", 1)).toBeLessThan(exact);
    expect((await usage()) / exact).toBeCloseTo(1, 0);
  });

  it("has MEMORY USAGE judge a key with entries of several kinds from a few pages", async () => {
    await skerry.pipeline(Array.from({ length: 4000 }, () => ["XADD", "jobs", "*", "body", "x".repeat(500)]));
    await call("XGROUP", "CREATE", "jobs", "workers", 0);
    await call("XREADGROUP", "GROUP", "workers", "ann", "STREAMS", "jobs", ">");
    const exact = Number(await call("MEMORY", "USAGE", "jobs", "SAMPLES", 0));
    expect(Number(await call("MEMORY", "USAGE", "jobs")) / exact).toBeCloseTo(1, 1);
  });

  it("journals nothing for a write that changes nothing", async () => {
    await call("SET", "key", 5, "EXAT", 4e9);
    const writes = [
      ...[
        "SET key v NX",
        "SETNX key v",
        "MSETNX new v key v",
        "INCRBY key 0",
        "INCRBYFLOAT key 0",
        "GETEX key",
      ],
      ...[
        "INCREX key UBOUND 5",
        "DELEX key IFEQ v",
        "EXPIREAT key 4000000000",
        "RENAME key key",
        "DEL missing",
      ],
    ].map((write) => write.split(" "));
    expect(await growthOf("rows_written", () => pipeline(writes))).toBe(0);
  });

  it("refuses what passes a limit before it changes anything", async () => {
    await call("SETRANGE", "long", 20_000_000, "v");
    const key = "k".repeat(65_537);
    await expect(call("MSET", "first", 1, key, 1)).rejects.toThrow("The limit is 64 KiB");
    await expect(call("DEL", "long", key)).rejects.toThrow("The limit is 64 KiB");
    await expect(call("GETDEL", "long")).rejects.toThrow("The limit is 16 MiB");
    await expect(call("SET", "long", "v", "GET")).rejects.toThrow("The limit is 16 MiB");
    await expect(call("KEYS", key)).rejects.toThrow("max pattern size");
    await expect(call("KEYS", `*${"?".repeat(1025)}*`)).rejects.toThrow("1 KiB between two stars");
    expect(await call("KEYS", "*")).toEqual(["long"]);
    expect(await info("undone_commands")).toBe(0);
  });
});
