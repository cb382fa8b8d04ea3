/** What every benchmark is given, and what it reports. */
import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { type LocalServer, startLocalServer } from "../../src/cli/local-server.ts";
import { temporaryFolder } from "../support/processes.ts";
import { Random } from "../support/random.ts";
import { startRedisServer } from "../support/redis.ts";
import { type Command, type Reply, RespClient, RespError, text } from "../support/resp-client.ts";
import type { Row } from "./table.ts";

/** As durable as Skerry. Log rewrites are off, so that none takes a core in the middle of a measurement. */
const REDIS_SETTINGS = { appendonly: "yes", appendfsync: "always", "auto-aof-rewrite-percentage": "0" };

export const random = new Random(randomInt(2 ** 32));

export interface Sides<Value> {
  skerry: Value;
  peer: Value;
}

/** An empty Skerry with default settings, an empty Redis, and a connection to each. */
export interface Rig {
  server: LocalServer;
  redisPort: number;
  clients: Sides<RespClient>;
  /** Multiplies the time spent measuring. The size of the data stays the same. */
  effort: number;
  /** Whatever a benchmark starts is stopped with the rig. */
  cleanUp: AsyncDisposableStack;
}

export interface Benchmark {
  name: string;
  run(rig: Rig): Promise<Row[]>;
}

export async function runOnFreshServers(benchmark: Benchmark, effort: number): Promise<Row[]> {
  await using cleanUp = new AsyncDisposableStack();
  const folder = temporaryFolder();
  cleanUp.defer(folder.remove);
  const server = await startLocalServer({ dataFolder: folder.path, port: 0, respPort: 0 });
  cleanUp.defer(server.stop);
  const redis = await startRedisServer(REDIS_SETTINGS);
  cleanUp.defer(redis.stop);

  const clients = {
    skerry: await RespClient.connect(server.respPort, server.token),
    peer: await RespClient.connect(redis.port),
  };
  return await benchmark.run({ server, redisPort: redis.port, clients, effort, cleanUp });
}

/** Runs one side and then the other. They take turns to go first. */
export async function inTurn<Value>(
  round: number,
  run: (side: keyof Sides<Value>) => Promise<Value>,
): Promise<Sides<Value>> {
  if (round % 2 === 0) return { skerry: await run("skerry"), peer: await run("peer") };
  return { peer: await run("peer"), skerry: await run("skerry") };
}

export function assertNoError(replies: Reply[]): void {
  assert.ifError(replies.find((reply) => reply instanceof RespError));
}

export function assertSameReplies({ skerry, peer }: Sides<Reply[]>): void {
  assertNoError([...skerry, ...peer]);
  if (!isDeepStrictEqual(skerry, peer)) assert.deepEqual(text(skerry), text(peer));
}

/** Sends commands to both sides, untimed, and checks that they reply alike. */
export async function sendToBoth({ clients }: Rig, commands: Command[]): Promise<void> {
  const [skerry, peer] = await Promise.all([
    clients.skerry.pipeline(commands),
    clients.peer.pipeline(commands),
  ]);
  assertSameReplies({ skerry, peer });
}

export function median(values: number[]): number {
  return values.toSorted((left, right) => left - right)[values.length >> 1];
}

export function medians(rounds: Sides<number>[]): Sides<number> {
  return { skerry: median(rounds.map(({ skerry }) => skerry)), peer: median(rounds.map(({ peer }) => peer)) };
}
