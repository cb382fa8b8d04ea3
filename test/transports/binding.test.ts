import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { bundleWorker } from "../../scripts/support/bundle.ts";
import { issueToken } from "../support/admin.ts";
import { sharedServer } from "../support/shared-server.ts";

const MIB = 2 ** 20;
const caller = await bundleWorker(join(import.meta.dirname, "../support/caller-worker.ts"));
const error = (text: string) => ({ error: expect.stringContaining(text) });

it("brings nothing but the client into the bundle of a Worker that imports skerry/client", () => {
  const folders = caller.matchAll(/^\/\/ ((?:src|dist)\/\w+)/gm).map(([, folder]) => folder);
  expect(new Set(folders)).toEqual(new Set(["dist/client"]));
});

describe.each([
  ["one shard", []],
  ["several shards", ["b", "m"]],
])("the service binding on %s", (_, boundaries) => {
  const skerry = sharedServer({ boundaries, caller });
  const { call } = skerry;
  const post = async (...body: unknown[]) =>
    (await fetch(skerry.server.callerUrl, { method: "POST", body: JSON.stringify(body) })).json();
  const job = (name: string, ...parameters: unknown[]) => post(name, skerry.server.token, ...parameters);
  const invoke = (method: string, ...parameters: unknown[]) =>
    post("call", method, skerry.server.token, ...parameters);

  it.each(["command", "pipeline", "transaction"])("needs the token for %s", async (method) => {
    const command = ["SET", "a", 1];
    for (const token of ["", "wrong", null, [skerry.server.token]]) {
      expect(await post("call", method, token, method === "command" ? command : [command])).toEqual(
        error("WRONGPASS"),
      );
    }
    expect(await call("DBSIZE")).toBe(0);
  });

  it("holds a token to its limits, until it is revoked", async () => {
    const { token, revoke } = await issueToken(skerry.server, { prefixes: ["z"] });
    const send = () =>
      post("call", "pipeline", token, [
        ["INCR", "a"],
        ["INCR", "z"],
      ]);
    expect(await send()).toEqual([error("NOPERM"), { result: 1 }]);
    await revoke();
    expect(await send()).toEqual(error("WRONGPASS"));
  });

  it("carries text of any length and alphabet, alone or among ASCII", async () => {
    const ascii = ["", "a\r\n\x7f", "x".repeat(300)];
    for (const texts of [ascii, [...ascii, "é", "\ufeff€", "é".repeat(300), "last"]]) {
      const echoes = texts.map((text) => ["ECHO", text]);
      expect(await invoke("pipeline", echoes)).toEqual(texts.map((result) => ({ result })));
    }
  });

  it("carries any bytes and any integer, both ways", async () => {
    expect(await job("bytes")).toEqual([
      { result: "OK" },
      { result: 257 },
      { result: { hex: "feff0d" } },
      { result: "9223372036854775807n" },
      error("a finite number"),
    ]);
    expect(await call("STRLEN", Buffer.from([254, 255]))).toBe(257);
  });

  it.each(["total", "per-key"])(
    "runs a pipeline in %s order, where a bad command fails alone",
    async (order) => {
      const commands = [["SET", "z", "\ufeff秋"], ["INCR", "z"], ["SET", "a", null], [], ["MGET", "a", "z"]];
      expect(await invoke("pipeline", commands, { order })).toEqual([
        { result: "OK" },
        error("not an integer"),
        error("an argument must be"),
        error("empty command"),
        { result: [null, "\ufeff秋"] },
      ]);
    },
  );

  it.each([
    ["command", "SET a 1", {}, "must be an array"],
    ["command", ["SET", "a", 1], { idempotencyKey: 7 }, "must be a string"],
    ["pipeline", [], {}, "one or more commands"],
    ["pipeline", [["SET", "a", 1], "GET"], {}, "must be an array"],
    ["pipeline", [["SET", "a", 1]], { order: "any" }, "total or per-key"],
    ["transaction", [["SET", "a", 1], ["秋"]], {}, "unknown command '秋'"],
  ])("refuses %s(%j, %j) whole", async (method, commands, options, text) => {
    expect(await invoke(method, commands, options)).toEqual(error(text));
    expect(await call("DBSIZE")).toBe(0);
  });

  it("shares idempotency keys with HTTP", async () => {
    const commands = [
      ["INCR", "a"],
      ["INCR", "z"],
    ];
    const first = await invoke("transaction", commands, { idempotencyKey: "once" });
    expect(first).toEqual([{ result: 1 }, { result: 1 }]);
    expect(await invoke("transaction", commands, { idempotencyKey: "once" })).toEqual(first);
    const headers = { "idempotency-key": "once" };
    expect(await (await skerry.request("/multi-exec", JSON.stringify(commands), { headers })).json()).toEqual(
      first,
    );
  });

  it("waits in a blocking command, and then goes on", async () => {
    const answer = invoke("pipeline", [
      ["BLPOP", "a", "z", 0],
      ["LLEN", "z"],
    ]);
    await skerry.blockedClients(1);
    await call("RPUSH", "z", "first", "second");
    expect(await answer).toEqual([{ result: ["z", "first"] }, { result: 1 }]);
  });

  it("pops nothing for a caller that has gone", async () => {
    const leaving = job("abandon");
    await skerry.blockedClients(2);
    await call("RPUSH", "leave", "now");
    await leaving;
    await call("RPUSH", "jobs", "kept");
    await expect.poll(() => skerry.info("blocked_clients")).toBe(0);
    expect(await call("LRANGE", "jobs", 0, -1)).toEqual(["kept"]);
  });

  it("refuses a request past the limit, and only those replies that do not fit", async () => {
    expect(await job("oversized")).toEqual(error("max request size exceeded"));
    await call("SETRANGE", "z", 11 * MIB - 1, "x");
    expect(
      await job("lengths", [
        ["GET", "z"],
        ["GET", "z"],
        ["INCR", "a"],
      ]),
    ).toEqual([11 * MIB, expect.stringContaining("The command ran"), 1]);
  });

  it("carries a subscription of @upstash/redis until it is ended", async () => {
    expect(await job("subscribe")).toEqual({ pattern: "news:*", channel: "news:local", message: { n: 1 } });
    await expect.poll(() => call("PUBSUB", "NUMPAT"), { timeout: 20_000 }).toBe(0);
  });

  it("serves @upstash/redis through skerry/client", async () => {
    expect(await job("upstash")).toEqual([
      "OK",
      { name: "秋", visits: 3 },
      [1, 1, { on: false }],
      [2, expect.closeTo(2 ** 60, -4)],
      null,
      expect.stringContaining("WRONGTYPE"),
    ]);
  });
});
