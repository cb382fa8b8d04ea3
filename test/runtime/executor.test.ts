import { expect, it, vi } from "vitest";
import { EMPTY, fromText, prefixEnd, toText } from "../../src/bytes/bytes.ts";
import { EFFORT, spend } from "../../src/effort.ts";
import { SEARCH_KEY_ADDRESS } from "../../src/kernels/heap.ts";
import { commandOf, internalCommandOf } from "../../src/protocol/items.ts";
import { RespWriter } from "../../src/protocol/resp-writer.ts";
import { onceItem } from "../../src/routing/idempotency.ts";
import { ROOT } from "../../src/shard/caller.ts";
import { systemClock } from "../../src/shard/environment.ts";
import { Answer, encodeBatch } from "../../src/shard/messages.ts";
import { ShardService } from "../../src/shard/service.ts";
import { readSettings } from "../../src/shard/settings.ts";
import { PAGE_BYTES } from "../../src/storage/pool.ts";
import type { Sql } from "../../src/storage/rows.ts";
import { directoryKey, RECEIPTS } from "../../src/types/layout.ts";
import { newPool, openStore, withSql } from "./storage.ts";

/** A shard with a clock of its own. `run` takes one batch, and gives its replies with spaces for line ends. */
function shardOver(sql: Sql) {
  const store = openStore(newPool(), sql);
  const clock = { now: 1_000_000 };
  const report = vi.fn();
  const service = new ShardService(store, { database: "default", shard: 0 }, vi.fn(), {
    ...systemClock,
    now: () => clock.now,
    settings: readSettings({ SKERRY_SHARDS_MAX: 1 }),
    setAlarm: vi.fn(),
    report,
  });
  const send = async (items: Uint8Array) => {
    const batch = encodeBatch([{ caller: EMPTY, items }], 0, "ample");
    const { replies } = new Answer(await service.run(batch)).nextOutcome();
    return toText(replies).replaceAll("\r\n", " ").trim();
  };
  const run = (...commands: string[]) => {
    const writer = new RespWriter();
    for (const command of commands) writer.command(command.split(" ").map(fromText));
    return send(writer.view());
  };
  const runOnce = (key: string, command: string) =>
    send(onceItem(commandOf(command.split(" ")), key, ROOT, false));
  return { store, clock, report, run, runOnce, send };
}

it("refuses growth in a full shard, and still reads and deletes", () =>
  withSql(async (sql) => {
    const { store, run } = shardOver(sql);
    await run("SET key 1");
    vi.spyOn(store, "storedBytes", "get").mockReturnValue(9_000_000_001);
    expect(await run("INCR key", "GET key", "DEL key")).toMatch(
      /^-ERR DB capacity quota exceeded.*9 GB: split it, or delete.* \$1 1 :1$/,
    );
  }));

it("readies a pipeline's keys under the hashes by which the tree finds them", () =>
  withSql(async (sql) => {
    const { store, run } = shardOver(sql);
    const { heap, shape } = store;
    const readied: number[] = [];
    vi.spyOn(shape, "touchHinted").mockImplementation((hashes) => readied.push(...hashes));
    const keys = Array.from({ length: 30 }, (_, index) => `key:${"1".repeat(index)}`);
    await run("PING", ...keys.map((key) => `SET ${key} value`), `SET cut-short ${"x".repeat(8000)}`);
    const hashOf = (key: string) => {
      heap.bytes.set(directoryKey(fromText(key)), SEARCH_KEY_ADDRESS);
      return heap.kernels.hashKey(SEARCH_KEY_ADDRESS, 1 + key.length, shape.stamp);
    };
    expect(readied).toEqual([...keys, "cut-short"].map(hashOf));
  }));

it("stops a command that could write more than a nearly full shard has room for", () =>
  withSql(async (sql) => {
    const { store, run } = shardOver(sql);
    await run("SET key 1");
    const put = store.put.bind(store);
    vi.spyOn(store, "put").mockImplementation((key, value) => {
      put(key, value);
      spend((1e9 / PAGE_BYTES) * EFFORT.pageWrite);
    });
    expect(await run("COPY key first")).toBe(":1");
    vi.spyOn(store, "storedBytes", "get").mockReturnValue(8_900_000_000);
    expect(await run("COPY key second")).toMatch(/^-ERR max work exceeded.*nearly full shard/);
    expect(await run("EXISTS second", "DEL first")).toBe(":0 :1");
  }));

it("undoes a command that fails part of the way through, and keeps its neighbours", () =>
  withSql(async (sql) => {
    const { store, report, run } = shardOver(sql);
    const put = store.put.bind(store);
    vi.spyOn(store, "put").mockImplementation((key, value) => {
      if (toText(key).endsWith("faulty")) throw new Error("a bug");
      put(key, value);
    });
    expect(await run("SET before 1", "MSET before 2 faulty 2", "INCR before")).toMatch(
      /^\+OK -ERR internal error.* :2$/,
    );
    expect(report).toHaveBeenCalledOnce();
    expect(await shardOver(sql).run("GET before", "DBSIZE")).toBe("$1 2 :1");
  }));

it("reports a fault that follows more changes than the journal takes, and undoes the whole script", () =>
  withSql(async (sql) => {
    const { store, report, run } = shardOver(sql);
    const splice = vi.spyOn(store, "splice").mockImplementation(() => {
      store.put(fromText("half"), fromText("done"));
      throw new Error("the disk failed");
    });
    const script = "for\ti=1,5\tdo\tredis.call('SET',i,('x'):rep(1e6))end\tredis.call('EXPIRE',1,9)";
    expect(await run(`EVAL ${script} 0`, "DBSIZE")).toMatch(/^-ERR internal error.* :0$/);
    expect([splice.mock.calls.length, report.mock.calls[0][0].message]).toEqual([1, "the disk failed"]);
  }));

it("shows no reader a write whose commit failed", () =>
  withSql(async (sql) => {
    const exec = vi.fn<Sql["exec"]>((...query) => sql.exec(...query));
    const { run } = shardOver({ exec });
    await run("SET key kept");
    exec.mockImplementationOnce(() => {
      throw new Error("the disk failed");
    });
    await expect(run("SET key lost")).rejects.toThrow("the disk failed");
    expect(await run("GET key")).toBe("$4 kept");
  }));

it("goes on serving when a key that has expired is damaged", () =>
  withSql(async (sql) => {
    const first = shardOver(sql);
    await first.run(`HSET ${"broken".repeat(200)} field 1`, `PEXPIRE ${"broken".repeat(200)} 10`);
    await first.run(`SET large ${"x".repeat(2 << 20)}`);
    sql.exec(
      "UPDATE pages SET checksum = 0 WHERE length(bytes) < 1300 AND instr(bytes, ?)",
      fromText("broken"),
    );
    const { clock, report, run } = shardOver(sql);
    clock.now += 11;
    expect([await run("INCR n"), await run("INCR n"), await run("GET n")]).toEqual([":1", ":2", "$1 2"]);
    expect(String(report.mock.calls)).toMatch(/^Error: stored data is damaged[^,]*$/);
  }));

it("keeps a key through its last millisecond, and replays without looking at the clock", () =>
  withSql(async (sql) => {
    const { clock, run } = shardOver(sql);
    await run("SET key 1 PX 10");
    clock.now += 10;
    expect(await run("INCR key")).toBe(":2");
    clock.now += 1;
    expect(await run("EXISTS key", "DBSIZE", "INCR key", "TTL key")).toBe(":0 :0 :1 :-1");
    expect(await shardOver(sql).run("GET key", "TTL key")).toBe("$1 1 :-1");
  }));

it("keeps an idempotency key for ten minutes at least, and lets later commits reclaim it", () =>
  withSql(async (sql) => {
    const { store, clock, run, runOnce } = shardOver(sql);
    const entries = () => store.count(RECEIPTS, prefixEnd(RECEIPTS));
    clock.now = 1_199_999;
    for (let count = 1; count <= 40; count++) await runOnce(`key${count}`, "INCR n");
    clock.now += 600_000;
    await run("SET other 1");
    expect(await runOnce("key7", "INCR n")).toBe("*1 :7");
    clock.now += 1;
    await run("GET n");
    expect(entries()).toBe(80);
    expect(await runOnce("key7", "INCR n")).toBe("*1 :41");
    expect(entries()).toBeGreaterThan(2);
    await run("INCR other");
    await run("INCR other");
    expect([entries(), await runOnce("key7", "INCR n")]).toEqual([2, "*1 :41"]);
  }));

it("deletes the replies that idempotency keys have kept, with the database", () =>
  withSql(async (sql) => {
    const { store, runOnce, send } = shardOver(sql);
    await runOnce("key", "INCR n");
    await send(internalCommandOf(["DROP-DATABASE"]));
    expect(store.count(RECEIPTS, prefixEnd(RECEIPTS))).toBe(0);
  }));
