import { expect, it, vi } from "vitest";
import { fromText, toText } from "../../src/bytes/bytes.ts";
import { ByteReader } from "../../src/bytes/reader.ts";
import { RespWriter } from "../../src/protocol/resp-writer.ts";
import { Executor } from "../../src/shard/executor.ts";
import { encodeBatch, readOutcome } from "../../src/shard/messages.ts";
import type { Sql } from "../../src/storage/rows.ts";
import { newPool, openStore, withSql } from "./storage.ts";

/** A shard with a clock of its own. `run` takes one batch, and gives its replies with spaces for line ends. */
function shardOver(sql: Sql) {
  const store = openStore(newPool(), sql);
  const clock = { now: 1_000_000 };
  const report = vi.fn();
  const executor = new Executor(store, {
    now: () => clock.now,
    random: () => 0,
    after: () => () => {},
    report,
  });
  const run = (...commands: string[]) => {
    const writer = new RespWriter();
    for (const command of commands) writer.command(command.split(" ").map(fromText));
    const { replies } = readOutcome(new ByteReader(executor.run(encodeBatch([writer.view()], false))));
    return toText(replies).replaceAll("\r\n", " ").trim();
  };
  return { store, clock, report, run };
}

it("refuses growth in a full shard, and still reads and deletes", () =>
  withSql((sql) => {
    const { store, run } = shardOver(sql);
    run("SET key 1");
    vi.spyOn(store, "storedBytes", "get").mockReturnValue(9_000_000_001);
    expect(run("INCR key", "GET key", "DEL key")).toMatch(/^-ERR DB capacity quota exceeded.* \$1 1 :1$/);
  }));

it("undoes a command that fails part of the way through, and keeps its neighbours", () =>
  withSql((sql) => {
    const { store, report, run } = shardOver(sql);
    const put = store.put.bind(store);
    vi.spyOn(store, "put").mockImplementation((key, value) => {
      if (toText(key).endsWith("faulty")) throw new Error("a bug");
      put(key, value);
    });
    expect(run("SET before 1", "MSET before 2 faulty 2", "INCR before")).toMatch(
      /^\+OK -ERR internal error.* :2$/,
    );
    expect(report).toHaveBeenCalledOnce();
    expect(shardOver(sql).run("GET before", "DBSIZE")).toBe("$1 2 :1");
  }));

it("shows no reader a write whose commit failed", () =>
  withSql((sql) => {
    const exec = vi.fn<Sql["exec"]>((...query) => sql.exec(...query));
    const { run } = shardOver({ exec });
    run("SET key kept");
    exec.mockImplementationOnce(() => {
      throw new Error("the disk failed");
    });
    expect(() => run("SET key lost")).toThrow("the disk failed");
    expect(run("GET key")).toBe("$4 kept");
  }));

it("keeps a key through its last millisecond, and replays without looking at the clock", () =>
  withSql((sql) => {
    const { clock, run } = shardOver(sql);
    run("SET key 1 PX 10");
    clock.now += 10;
    expect(run("INCR key")).toBe(":2");
    clock.now += 1;
    expect(run("EXISTS key", "DBSIZE", "INCR key", "TTL key")).toBe(":0 :0 :1 :-1");
    expect(shardOver(sql).run("GET key", "TTL key")).toBe("$1 1 :-1");
  }));
