/**
 * Kills the server under load. Each writer has keys of its own and one batch in flight, so after a restart
 * its keys must hold every acknowledged write, then some first part of that batch, in whole commands.
 *
 * SKERRY_SEED chooses other writes. The instant of the kill still differs from run to run.
 */
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { times } from "../scripts/support/lists.ts";
import { temporaryFolder } from "../scripts/support/processes.ts";
import { Random } from "../scripts/support/random.ts";
import { type Reply, RespClient, RespError } from "../scripts/support/resp-client.ts";
import { type SkerryProcess, startSkerryProcess } from "../scripts/support/skerry-process.ts";
import {
  bitmaps,
  sortedSets,
  streams,
  strings,
  type Workload,
  type Write,
} from "./support/crash-workloads.ts";

const SEED = Number(process.env.SKERRY_SEED ?? 1);
const TOKEN = "crash-test";
const SMALL_POOL_MB = 1;

/** One round each. The small pool keeps checkpoints and spills in flight; the default builds a long journal. */
const POOLS = [SMALL_POOL_MB, undefined, undefined, SMALL_POOL_MB, SMALL_POOL_MB, undefined, SMALL_POOL_MB];

/** Sends a pipeline, and returns the errors among its replies. Rejects if the connection is lost. */
type Send = (commands: Write["command"][]) => Promise<string[]>;

async function overResp({ respPort }: SkerryProcess): Promise<Send> {
  const client = await RespClient.connect(respPort, TOKEN);
  return async (commands) => {
    const replies = await client.pipeline(commands);
    return replies.filter((reply) => reply instanceof RespError).map((error) => error.message);
  };
}

async function overHttp({ url }: SkerryProcess): Promise<Send> {
  return async (commands) => {
    const response = await fetch(`${url}/pipeline`, {
      method: "POST",
      headers: { Authorization: `Bearer ${TOKEN}` },
      body: JSON.stringify(commands),
    });
    if (!response.ok) return [`${response.status} ${await response.text()}`];
    const envelopes = (await response.json()) as { error?: string }[];
    return envelopes.flatMap(({ error }) => error ?? []);
  };
}

function latin1(reply: Reply): unknown {
  if (Array.isArray(reply)) return reply.map(latin1);
  return Buffer.isBuffer(reply) ? reply.toString("latin1") : reply;
}

interface Writer {
  name: string;
  random: Random;
  workload: Workload;
  connect(server: SkerryProcess): Promise<Send>;
  inFlight: Write[];
}

function createWriters(random: Random): Writer[] {
  return [strings, bitmaps, sortedSets, streams].flatMap((family) =>
    [overHttp, overResp].map((connect) => {
      const name = `${family.name}:${connect.name}`;
      const own = new Random(random.below(2 ** 32));
      return { name, random: own, workload: family(name, own), connect, inFlight: [] };
    }),
  );
}

async function writeBatch(writer: Writer, send: Send): Promise<void> {
  writer.inFlight = times(writer.random.pick([1, 1, 3, 10]), writer.workload.next);
  expect(await send(writer.inFlight.map(({ command }) => command)), writer.name).toEqual([]);
  for (const write of writer.inFlight.splice(0)) write.apply();
}

async function killUnderLoad(server: SkerryProcess, writers: Writer[], random: Random): Promise<string> {
  const observer = await RespClient.connect(server.respPort, TOKEN);
  const sends = await Promise.all(writers.map((writer) => writer.connect(server)));
  const batches = 10 + random.below(20);
  let killed = false;

  // Every writer gets some batches acknowledged, and then keeps writing until the kill.
  const warmUps = writers.map(async (writer, index) => {
    for (let batch = 0; batch < batches; batch++) await writeBatch(writer, sends[index]);
  });
  const load = Promise.all(
    writers.map(async (writer, index) => {
      await warmUps[index];
      while (!killed) {
        await writeBatch(writer, sends[index]).catch((error) => {
          if (!killed || error.name === "AssertionError") throw error;
        });
      }
    }),
  );
  await Promise.race([Promise.all(warmUps), load]);

  const info = String(await observer.call("INFO"));
  await Promise.race([setTimeout(random.below(200)), load]);
  killed = true;
  await Promise.all([server.kill(), load]);
  return info;
}

/** Advances the model through the batch in flight until it matches. Returns the closest mismatch if none does. */
async function queriesThatDiffer(writer: Writer, client: RespClient): Promise<string[]> {
  const stored = (await client.pipeline(writer.workload.expected().map(({ query }) => query))).map(latin1);
  const differences = () =>
    writer.workload
      .expected()
      .filter(({ reply }, index) => !isDeepStrictEqual(reply, stored[index]))
      .map(({ query }) => query.join(" "));

  let closest = differences();
  for (const write of writer.inFlight.splice(0)) {
    if (closest.length === 0) break;
    write.apply();
    const next = differences();
    if (next.length < closest.length) closest = next;
  }
  return closest;
}

it("keeps every acknowledged write, and no half of one, through SIGKILL", { timeout: 180_000 }, async () => {
  const random = new Random(SEED);
  const writers = createWriters(random);
  const folder = temporaryFolder();
  const start = (poolMb?: number) => startSkerryProcess({ dataFolder: folder.path, token: TOKEN, poolMb });

  let server = await start(POOLS[0]);
  onTestFinished(async () => {
    await server.stop();
    folder.remove();
  });

  for (const [round, poolMb] of POOLS.entries()) {
    const info = await killUnderLoad(server, writers, random);
    if (poolMb === SMALL_POOL_MB) expect(info).toMatch(/^checkpoints:[1-9]/m);

    server = await start(POOLS[round + 1]);
    const client = await RespClient.connect(server.respPort, TOKEN);
    for (const writer of writers) {
      expect(await queriesThatDiffer(writer, client), `seed ${SEED}, round ${round}`).toEqual([]);
    }
  }
});
