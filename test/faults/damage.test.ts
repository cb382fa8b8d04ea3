/** Spoils rows in a stored database's files, and asks for them through each interface. */

import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { times } from "../../scripts/support/lists.ts";
import { text } from "../../scripts/support/resp-client.ts";
import { runCli } from "../support/cli.ts";
import { serveFixture } from "../support/fixtures.ts";
import { connectWebSocket } from "../support/websocket.ts";

/** It gives the value of its key. */
const STORED_SCRIPT = "d3c21d0c2b9ca22f82737626a27bcaf5d288f99f";

let server: Awaited<ReturnType<typeof serveFixture>>;

/** Keys from "d" are on the second shard, and from "t" on the third, where "wide" has two pages of its own. */
beforeAll(async () => {
  server = await serveFixture("format-1-shards", [
    "",
    "UPDATE journal SET effects = unhex(replace(hex(effects), hex('Palermo'), hex('Palerme')))",
    "UPDATE pages SET bytes = unhex(replace(hex(bytes), hex('pages stored'), hex('cages stored')))",
  ]);
});

afterAll(() => server?.[Symbol.asyncDispose]());

const WAYS: Record<string, (command: string[]) => Promise<unknown>> = {
  RESP: async (command) => (await server.connect()).call(...command),
  WebSocket: async (command) => (await connectWebSocket(server)).call(...command),
  async HTTP(command) {
    const headers = { authorization: `Bearer ${server.token}` };
    const response = await fetch(server.url, { method: "POST", headers, body: JSON.stringify(command) });
    const { result, error } = (await response.json()) as { result?: unknown; error?: string };
    if (!response.ok) throw new Error(error);
    return result;
  },
};

it.each(Object.keys(WAYS))("reports damage over %s, and serves none of it", async (way) => {
  const log = vi.spyOn(console, "error").mockImplementation(() => undefined);
  onTestFinished(() => log.mockRestore());
  for (const [key, row] of [
    ["wide", "page"],
    ["journal:string", "journal record"],
  ]) {
    for (const command of [
      ["GET", key],
      ["GETSET", key, "other"],
      ["MGET", "a", key],
      ["COPY", key, "a", "REPLACE"],
      ["EVALSHA", STORED_SCRIPT, "1", key],
    ]) {
      await expect(WAYS[way](command), String(command)).rejects.toThrow(
        new RegExp(`^ERR stored data is damaged: ${row} .* changed nothing$`),
      );
    }
  }
  await expect.poll(() => String(log.mock.calls), { timeout: 30_000 }).toContain("stored data is damaged");
});

it("refuses each command for a shard that cannot open, and keeps the connection", async () => {
  const log = vi.spyOn(console, "error").mockImplementation(() => undefined);
  onTestFinished(() => log.mockRestore());
  const client = await server.connect();
  const refused = [...times(2000, () => ["GET", "journal:string"]), ["INFO"], ["DBSIZE"]];
  const replies = await client.pipeline([...refused, ["GET", "z"]]);
  expect(text(replies.pop())).toBe("third");
  expect([...new Set(replies.map((reply) => (reply as Error).message))]).toEqual([
    expect.stringMatching(/^ERR stored data is damaged: journal record .* changed nothing$/),
  ]);
});

it("names the damage to a client that subscribes, and keeps the connection", async () => {
  const log = vi.spyOn(console, "error").mockImplementation(() => undefined);
  onTestFinished(() => log.mockRestore());
  await using damaged = await serveFixture("format-1-shards", ["UPDATE journal SET effects = x'00'"]);
  const damage = expect.stringMatching(/^ERR stored data is damaged: .* changed nothing$/);
  for (const client of [await damaged.connect(), await connectWebSocket(damaged)]) {
    const replies = await client.pipeline([["SUBSCRIBE", "a"], ["PSUBSCRIBE", "b"], ["MONITOR"], ["MULTI"]]);
    expect(replies.map((reply) => (reply as Error).message ?? reply)).toEqual([damage, damage, damage, "OK"]);
  }
  const response = await fetch(`${damaged.url}/subscribe/a?_token=${damaged.token}`);
  expect([response.status, await response.json()]).toEqual([400, { error: damage }]);
});

it("goes on serving what is sound", async () => {
  const client = await server.connect();
  expect(text(await client.call("MGET", "a", "z", "checkpoint:string"))).toEqual(["first", "third", "small"]);
});

it("has `skerry verify` list the damage of every shard, and fail", async () => {
  const { code, stdout } = await runCli(["verify"], { server });
  expect(stdout).toMatch(/^shard 1: cannot open: stored data is damaged: journal record \d+ /m);
  expect(stdout).toMatch(/^shard 2: stored data is damaged: page \d+ /m);
  expect(stdout).toMatch(/^Found \d+ problems in [\d,]+ pages and entries of 3 shards\.$/m);
  expect(code).toBe(1);
});

it("has `skerry verify` pass a sound database", async () => {
  await using sound = await serveFixture("format-1-shards");
  const { code, stdout } = await runCli(["verify", "--json"], { server: sound });
  expect([code, JSON.parse(stdout)]).toEqual([0, { shards: 3, checked: expect.any(Number), problems: [] }]);
});
