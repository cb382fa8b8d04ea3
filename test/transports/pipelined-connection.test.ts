/** Commands on the connection itself, in pipelines, where they share calls with their neighbours. */
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { times } from "../../scripts/support/lists.ts";
import { type Command, encodeCommands, RespError, text } from "../../scripts/support/resp-client.ts";
import { CHANNEL_BYTES_MAX, KEY_BYTES_MAX } from "../../src/limits.ts";
import { GATHERED_BYTES_MAX } from "../../src/routing/agenda.ts";
import { Dice } from "../support/dice.ts";
import { listenerOn } from "../support/listener.ts";
import { hasRedis, startRedis, startSkerry, type TestRedis, type TestSkerry } from "../support/servers.ts";
import { sharedServer } from "../support/shared-server.ts";
import { connectWebSocket } from "../support/websocket.ts";

const skerry = sharedServer();
const { growthOf } = skerry;

const words = (...lines: string[]): Command[] => lines.map((line) => line.split(" "));
const plain = (reply: unknown) => (reply instanceof RespError ? reply.message : text(reply));

async function callsOf(work: () => Promise<unknown>): Promise<number> {
  return (await growthOf("object_calls", work)) - (await growthOf("object_calls", async () => {}));
}

describe("a pipeline takes one call", () => {
  it.each([
    ["CLIENT ID", "INCR a", "CLIENT GETNAME", "CLIENT INFO"],
    ["WATCH a b", "GET a", "UNWATCH"],
    ["MULTI", "INCR a", "EXEC", "WATCH a", "GET a", "UNWATCH"],
  ])("with %s, %s and %s in it", async (...lines) => {
    const client = await skerry.connect();
    expect(await callsOf(() => client.pipeline(times(10, () => words(...lines)).flat()))).toBe(1);
  });

  it("for many changes of subscription", async () => {
    const client = await skerry.connect();
    const commands = times(20, () => words("SUBSCRIBE a", "UNSUBSCRIBE")).flat();
    expect(await callsOf(() => client.pipeline(commands))).toBe(1);
  });
});

describe("a pipelined WATCH", () => {
  it("notices another client's change once it has been answered", async () => {
    const client = await skerry.connect();
    await client.pipeline(words("WATCH a", "UNWATCH", "WATCH b", "MULTI", "INCR c"));
    await skerry.call("SET", "b", 1);
    expect((await client.pipeline(words("EXEC", "EXISTS c"))).at(-1)).toBe(0);
  });

  it("is counted at once, and refused whole for a bad key", async () => {
    const client = await skerry.connect();
    const long = "x".repeat(KEY_BYTES_MAX + 1);
    const replies = await client.pipeline(words("WATCH a b", "WATCH a", `WATCH c ${long}`, "CLIENT INFO"));
    expect(replies.slice(2).map(plain)).toEqual([
      expect.stringContaining("max key size"),
      expect.stringContaining(" watch=2 "),
    ]);
  });

  it("keeps its place among large replies", async () => {
    const [client, large] = [await skerry.connect(), "x".repeat(1_500_000)];
    await skerry.call("SET", "a", large);
    const commands = words(
      "GET a",
      "WATCH a",
      "GET a",
      "CLIENT GETNAME",
      "MULTI",
      "CLIENT GETNAME",
      "GET a",
      "EXEC",
    );
    const replies = (await client.pipeline(commands)).flatMap(plain);
    expect(replies.map((reply) => (reply === large ? "large" : reply))).toEqual([
      ...["large", "OK", "large", null],
      ...["OK", "QUEUED", "QUEUED", null, "large"],
    ]);
  });
});

it.each([
  ["a transaction under WATCH", ["WATCH a", "GET a", "MULTI", "SET a 1", "EXEC"]],
  ["a transaction with a command on the connection", ["MULTI", "CLIENT ID", "SET a 1", "EXEC"]],
  ["a large transaction", ["MULTI", `SET a ${"x".repeat(GATHERED_BYTES_MAX - 60)}`, "EXEC"]],
])("drops %s when the client leaves while it is blocked before it", async (_, rest) => {
  const commands = encodeCommands(words("CLIENT ID", "BLPOP list 0", ...rest));
  // One message is read at once, as it might not be over TCP.
  const client = await connectWebSocket(skerry.server);
  await client.send(commands, 1);
  await skerry.blockedClients(1);
  client.close();
  await skerry.blockedClients(0);
  // What it would run takes a call or two to arrive.
  for (let round = 0; round < 10; round++) expect(await skerry.call("EXISTS", "a")).toBe(0);
});

it("refuses one change of subscription in its turn, and runs the others", async () => {
  const listener = listenerOn(await skerry.connect());
  listener.send("SUBSCRIBE a", ["SUBSCRIBE", "x".repeat(CHANNEL_BYTES_MAX + 1)], "SUBSCRIBE b");
  expect((await listener.take(3)).map(plain)).toEqual([
    ["subscribe", "a", 1],
    expect.stringContaining("max channel size"),
    ["subscribe", "b", 2],
  ]);
});

it("sends the replies that come before a command that blocks", async () => {
  const listener = listenerOn(await skerry.connect());
  listener.send("CLIENT GETNAME", "WATCH a", "UNWATCH", "BLPOP a 0", "CLIENT GETNAME");
  expect(await listener.take(3)).toEqual([null, "OK", "OK"]);
  await skerry.call("RPUSH", "a", 1);
  expect(await listener.take(2)).toEqual([["a", "1"], null]);
});

describe.skipIf(!hasRedis)("random pipelines", () => {
  let sharded: TestSkerry;
  let redis: TestRedis;
  beforeAll(async () => {
    [sharded, redis] = await Promise.all([startSkerry({ boundaries: ["b", "m"] }), startRedis()]);
  });
  afterAll(() => Promise.all([sharded?.stop(), redis?.stop()]));

  /** Each step leaves no transaction or subscription open, and each command in it has one reply. */
  function step(dice: Dice): Command[] {
    const key = () => dice.pick(["a", "c", "z"]);
    const kind = dice.pick(["", "P", "S"]);
    const others = () => dice.pick([[], [], ["PING"], [`INCR ${key()}`], ["NOSUCH"], ["CLIENT GETNAME"]]);
    return words(
      ...dice.pick([
        [`WATCH ${key()} ${key()}`],
        [`WATCH ${key()}`],
        ["UNWATCH"],
        others(),
        [`CLIENT SETNAME ${key()}`, "CLIENT GETNAME"],
        ["MULTI", `INCR ${key()}`, ...others(), "EXEC"],
        ["MULTI", `INCR ${key()}`, dice.pick(["EXEC", "DISCARD"])],
        [`${kind}SUBSCRIBE one`, ...others(), `${kind}SUBSCRIBE`, `${kind}UNSUBSCRIBE`, ...others()],
        [`${kind}SUBSCRIBE two`, `${kind}UNSUBSCRIBE two`, `${kind}UNSUBSCRIBE`],
      ]),
    );
  }

  it("get Redis's replies, over TCP and WebSocket and on several shards", async () => {
    const transcriptOf = async ({ connect }: Pick<TestRedis, "connect">) => {
      const [dice, client] = [new Dice(1), await connect()];
      const replies = [await client.call("FLUSHALL")];
      for (let round = 0; round < 40; round++)
        replies.push(...(await client.pipeline(times(dice.between(1, 20), () => step(dice)).flat())));
      client.close();
      return replies.map(plain);
    };
    const expected = await transcriptOf(redis);
    for (const server of [skerry.server, { connect: () => connectWebSocket(skerry.server) }, sharded])
      expect(await transcriptOf(server)).toEqual(expected);
  });
});
