/** Each conversation is held with Skerry over TCP, over WebSocket and on several shards, and with Redis. */
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { type RespClient, RespError, text } from "../../scripts/support/resp-client.ts";
import { eventually, listenerOn } from "../support/listener.ts";
import { hasRedis, startRedis, startSkerry, type TestRedis, type TestSkerry } from "../support/servers.ts";
import { connectWebSocket } from "../support/websocket.ts";

/** "> command" is the subscriber's, with the number of replies after a bar. The others are a second client's. */
const CONVERSATIONS: Record<string, (string | string[])[]> = {
  "channels, with repeats and unknown names": [
    ...["> SUBSCRIBE a b a|3", "PUBLISH a 1", "PUBLISH c 2", ["PUBLISH", "b", ""], "PUBSUB NUMSUB a c a"],
    ...["> UNSUBSCRIBE c a|2", "PUBLISH a 3", "PUBSUB CHANNELS", "> UNSUBSCRIBE|1", "> UNSUBSCRIBE|1"],
    ...["> GET a|1", "PUBSUB CHANNELS", "PUBSUB NUMSUB"],
  ],
  "patterns, which count with channels": [
    ...["> PSUBSCRIBE n?ws.* [ab]\\*|2", "> SUBSCRIBE news.x|1", "PUBLISH news.x 1", "PUBLISH a* 2"],
    ...[
      "PUBLISH ab 3",
      "PUBSUB NUMPAT",
      "PUBSUB NUMSUB news.x a*",
      "PUBSUB CHANNELS n*",
      "PUBSUB CHANNELS x*",
    ],
    ...[
      "> PUNSUBSCRIBE n?ws.*|1",
      "PUBLISH news.x 4",
      "> PUNSUBSCRIBE|1",
      "> PUNSUBSCRIBE|1",
      "PUBSUB NUMPAT",
    ],
  ],
  "shard channels, which are apart": [
    ...["> SSUBSCRIBE a z|2", "> PSUBSCRIBE *|1", "> SUBSCRIBE b|1", "SPUBLISH a 1", "SPUBLISH b 2"],
    ...["PUBLISH a 3", "PUBSUB SHARDNUMSUB a b", "PUBSUB SHARDCHANNELS a*", "PUBSUB CHANNELS"],
    ...[
      "> SUNSUBSCRIBE z|1",
      "> UNSUBSCRIBE|1",
      "> PUNSUBSCRIBE|1",
      "> GET a|1",
      "> SUNSUBSCRIBE|1",
      "> GET a|1",
    ],
  ],
  "other commands while subscribed": [
    ...["> SUBSCRIBE a|1", "> PING|1", "> PING hi|1", "> PING a b|1", "> GET a|1", "> GET|1", "> NOSUCH|1"],
    ...["> CLIENT GETNAME|1", "> PUBLISH b 1|1", "> EXEC|1", "> SUBSCRIBE|1"],
  ],
  "transactions and scripts": [
    ...["> SUBSCRIBE a|1", "MULTI", "SET z 1", "PUBLISH a 1", "SET b 1", "PUBLISH a 2", "EXEC"],
    ...["MULTI", "PUBLISH a 3", "DISCARD", "WATCH z", "INCR z", "MULTI", "PUBLISH a 4", "EXEC"],
    [
      "EVAL",
      "redis.call('publish', 'a', redis.call('get', 'b')) return redis.call('incr', KEYS[1])",
      "1",
      "z",
    ],
    ["EVAL", "redis.call('publish', 'a', 'kept') return redis.error_reply('ERR late')", "1", "z"],
    ["EVAL", "return redis.call('pubsub', 'numsub', 'a')", "1", "z"],
  ],
  "wrong arguments": [
    ...["PUBLISH a", "SPUBLISH a b c", "PUBSUB", "PUBSUB NO", "PUBSUB NUMPAT x", "PUBSUB channels a b"],
    ...["PUBSUB SHARDCHANNELS a b", "PSUBSCRIBE", "SSUBSCRIBE", "MONITOR x"],
  ],
};

const plain = (value: unknown) => (value instanceof RespError ? { error: value.message } : value);

async function transcript(
  connect: () => Promise<RespClient>,
  protocol: number,
  steps: (string | string[])[],
) {
  const [client, other] = await Promise.all([connect(), connect()]);
  await other.call("FLUSHALL");
  await client.call("HELLO", protocol);
  const subscriber = listenerOn(client);
  const record: unknown[] = [];
  for (const step of steps) {
    const [, command, count] = /^> (.*)\|(\d)$/.exec(String(step)) ?? [];
    if (command) {
      record.push(step, (await subscriber.ask(command, Number(count))).map(plain));
      continue;
    }
    const [reply] = await other.pipeline([Array.isArray(step) ? step : step.split(" ")]);
    // Its confirmation comes after all messages so far.
    subscriber.send("SUNSUBSCRIBE marker");
    await eventually(() => JSON.stringify(subscriber.heard)).toContain("marker");
    record.push(step, plain(text(reply)), subscriber.heard.splice(0));
  }
  record.push(await subscriber.ask("RESET"), await other.call("PUBLISH", "a", "after"));
  other.close();
  return record;
}

describe.skipIf(!hasRedis)("pub/sub, beside Redis", () => {
  let single: TestSkerry;
  let sharded: TestSkerry;
  let redis: TestRedis;
  beforeAll(async () => {
    [single, sharded, redis] = await Promise.all([
      startSkerry(),
      startSkerry({ boundaries: ["b", "m"] }),
      startRedis(),
    ]);
  });
  afterAll(() => Promise.all([single, sharded, redis].map((server) => server?.stop())));

  describe.each([2, 3])("on RESP%i", (protocol) => {
    it.each(Object.entries(CONVERSATIONS))("answers alike for %s", async (_, steps) => {
      const expected = await transcript(redis.connect, protocol, steps);
      for (const connect of [single.connect, () => connectWebSocket(single), sharded.connect]) {
        expect(await transcript(connect, protocol, steps)).toEqual(expected);
      }
    });
  });

  async function monitored({ connect }: Pick<TestRedis, "connect">) {
    const client = await connect();
    await client.call("FLUSHALL");
    const monitor = listenerOn(await connect());
    expect(await monitor.ask("MONITOR")).toEqual(["OK"]);
    const script = "redis.call('incr', 'z') redis.call('mset', 'a', 1, 'c', 2) return redis.call('get', 'z')";
    const pipelines = [
      [["NOSUCH"], ["GET"], ["set", "a", Buffer.from('q"\\\n\r\t\x07\b\0\x7f\xff ~', "latin1")]],
      [["MSET", "a", "", "z", 2]],
      [["INCR", "a"]],
      [["RENAME", "a", "c"]],
      [["DBSIZE"]],
      [["WATCH", "a", "z"]],
      [["MULTI"], ["SET", "z", 1], ["SET", "a", 1], ["EVAL", script, 1, "z"], ["DEL", "a", "z"], ["EXEC"]],
      [["WATCH", "y"], ["MULTI"], ["INCR", "y"], ["INCR", "z"], ["EXEC"]],
      [["EVAL", script, 0]],
      [["EVAL", script, 1, "z"]],
      [["BLPOP", "x", 0.01]],
      [["BLPOP", "a1", "x", 0.01]],
      [["PUBLISH", "a", "hi"]],
    ];
    const lines: unknown[] = [];
    // Lines from different shards may overtake each other, so each pipeline's are awaited.
    for (const commands of pipelines) {
      await client.pipeline(commands);
      await eventually(() => String(monitor.heard)).toContain(`"${commands.at(-1)[0]}"`);
      lines.push(...monitor.heard.splice(0));
    }
    client.close();
    return lines.map((line) => String(line).replace(/^\d{10}\.\d{6} \[0 (?:(lua)|[\d.]+:\d+)\]/, "$1>"));
  }

  it("shows MONITOR the lines that Redis shows, on one shard and on several", async () => {
    const expected = await monitored(redis);
    expect(await monitored(single)).toEqual(expected);
    expect(await monitored(sharded)).toEqual(expected);
  });
});
