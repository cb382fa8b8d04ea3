/** Long strings take quicker ways to the client than short ones, and must arrive the same. */
import { expect, it, onTestFinished } from "vitest";
import { times } from "../../scripts/support/lists.ts";
import { Dice } from "../support/dice.ts";
import { sharedServer } from "../support/shared-server.ts";
import { openWebSocket } from "../support/websocket.ts";

const skerry = sharedServer();

it("shows nothing of an earlier reply in a later one's gaps", async () => {
  const [dense, small] = [Buffer.alloc(400_000, 0xff), new Dice(1).bytes(10_000)];
  const sparse = Buffer.alloc(300_001);
  sparse[5] = sparse[300_000] = 0x80;
  await skerry.pipeline([
    ["MSET", "dense", dense, "small", small],
    ["SETBIT", "sparse", 5 * 8, 1],
    ["SETBIT", "sparse", 300_000 * 8, 1],
  ]);
  for (const [command, expected] of [
    [["GET", "dense"], dense],
    [["GET", "sparse"], sparse],
    [["GETRANGE", "sparse", 3, 200_000], sparse.subarray(3, 200_001)],
    [["GETRANGE", "small", 7, 9000], small.subarray(7, 9001)],
    [["MGET", "small", "dense"], Buffer.concat([small, dense])],
    [["EVAL", "local old = redis.call('get', 'small') redis.call('del', 'small') return old", 0], small],
  ] as const) {
    const [reply] = await skerry.pipeline([command]);
    expect(Buffer.concat([reply].flat() as Buffer[]).equals(expected), command.join(" ")).toBe(true);
  }
});

it("gives HTTP clients any text at any length, as it is and in base64", async () => {
  const dice = new Dice(2);
  const odd = ['"', "\\", "\n", "\0", "\x1f", "\x7f", " ", "!", "#", "[", "]", "é", "€", "😀"];
  const values = times(600, (length) =>
    times(length, () => (dice.chance(0.05) ? dice.pick(odd) : "x")).join(""),
  );
  const body = JSON.stringify(values.map((value) => ["ECHO", value]));
  const resultsWith = async (headers: Record<string, string>) =>
    (await (await skerry.request("/pipeline", body, { headers })).json()).map(({ result }) => result);
  expect(await resultsWith({})).toEqual(values);
  expect(await resultsWith({ "upstash-encoding": "base64" })).toEqual(
    values.map((value) => Buffer.from(value).toString("base64")),
  );
});

it("gives each HTTP response its own bytes, though they are made in one buffer", async () => {
  const values = times(60, (index) => String(index % 10).repeat(1 + index * 500));
  const responses = await Promise.all(values.map((value) => skerry.request("/echo", value)));
  const results = await Promise.all(responses.map(async (response) => (await response.json()).result));
  expect(results).toEqual(values);
});

it("declines to compress a WebSocket's messages", async () => {
  const socket = await openWebSocket(skerry.server.url, skerry.server.token);
  onTestFinished(() => socket.close());
  expect(socket.extensions).toBe("");
});
