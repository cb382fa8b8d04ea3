/** Latency at a fixed offered rate. */
import { setTimeout } from "node:timers/promises";
import { median, percentile } from "../support/figures.ts";
import { times } from "../support/lists.ts";
import { slidingWindow } from "../support/rate-limiter.ts";
import { type Command, encodeCommands, RespClient } from "../support/resp-client.ts";
import {
  assertSameReplies,
  inTurn,
  type Rig,
  random,
  readCounters,
  type Side,
  sendToBoth,
} from "../support/rig.ts";
import { retentionGrid } from "./analytics.ts";
import { type Benchmark, bySide, type Row } from "./benchmark.ts";
import { loadBitmaps } from "./latency.ts";
import { CLIENTS } from "./load-generator.ts";
import { latenciesOf, offer, type Sample } from "./offered-load.ts";
import { collectionReads, KEYS, workloads } from "./workloads.ts";

export const MIXED = { perSecond: 1000, depth: 40, warmUpSeconds: 2, turnSeconds: 5, turns: 4 };
const LIMITED = { perSecond: 1000, depth: 1, seconds: 3, pauseMs: 100 };

async function connectClients({ server, redisPort }: Rig, side: Side): Promise<RespClient[]> {
  const address: [number, string?] = side === "peer" ? [redisPort] : [server.respPort, server.token];
  return Promise.all(times(CLIENTS, () => RespClient.connect(...address)));
}

const mixed: Benchmark = {
  name: "steady-mixed",
  async run(rig) {
    const { hget, zrange } = collectionReads;
    const { get, set, hset, zadd, setbit, pfadd, xadd } = workloads;
    const mix = [get, get, get, get, hget, zrange, set, hset, zadd, setbit, pfadd, xadd];
    for (const workload of [get, hget, zrange]) await workload.prepare(rig);
    const clients = await inTurn(0, (side) => connectClients(rig, side));
    function offerBoth(turn: number, seconds: number) {
      const requests = times(seconds * MIXED.perSecond * rig.effort, () =>
        encodeCommands(times(MIXED.depth, () => random.pick(mix).next())),
      );
      return inTurn(turn, async (side) => {
        // Under a steady load the shard never sleeps, as it would through two of Redis's turns.
        await readCounters(rig);
        return latenciesOf(await offer(clients[side], requests, MIXED));
      });
    }

    await offerBoth(1, MIXED.warmUpSeconds);
    const before = await readCounters(rig);
    const turns = [];
    while (turns.length < MIXED.turns) turns.push(await offerBoth(turns.length, MIXED.turnSeconds));
    const checkpoints = (await readCounters(rig)).checkpoints - before.checkpoints;
    await sendToBoth(rig, [["DBSIZE"], xadd.summary, pfadd.summary, ["BITCOUNT", "active"]]);

    const all = { skerry: turns.flatMap((turn) => turn.skerry), peer: turns.flatMap((turn) => turn.peer) };
    const [middle, p99, slowest] = [0.5, 0.99, 1].map((share) =>
      bySide((side) => percentile(all[side], share)),
    );
    const unit = "milliseconds";
    return [
      {
        job: `Mixed load, ${MIXED.perSecond.toLocaleString("en-US")} pipelines of ${MIXED.depth} a second, half writes: median`,
        unit,
        ...middle,
      },
      { job: "Mixed load: p99", unit, ...p99 },
      { job: `Mixed load: slowest (checkpoints: ${checkpoints})`, unit, ...slowest },
      {
        job: "Mixed load: p99 against the median",
        unit: "times",
        atMost: 5,
        ...bySide((side) => p99[side] / middle[side]),
      },
    ];
  },
};

/** Runs the query now and then while the limiter is asked steadily. Figures are medians over the queries. */
async function limitBeside(rig: Rig, side: Side, query: Command[]) {
  const clients = await connectClients(rig, side);
  const limit = () => encodeCommands([slidingWindow.limit(`user:${random.below(KEYS)}`)]);
  const offerFor = (seconds: number) =>
    offer(clients, times(seconds * LIMITED.perSecond * rig.effort, limit), LIMITED);
  await offerFor(1);
  const usual = median(latenciesOf(await offerFor(1)));

  const request = encodeCommands(query);
  const queries: Sample[] = [];
  let isOffering = true;
  async function keepQuerying() {
    for (;;) {
      await setTimeout(LIMITED.pauseMs);
      const sent = performance.now();
      const replies = await rig.clients[side].send(request, query.length);
      queries.push({ sent, latency: performance.now() - sent });
      if (!isOffering) return retentionGrid.comparable(replies);
    }
  }
  const stop = () => {
    isOffering = false;
  };
  const [limits, replies] = await Promise.all([offerFor(LIMITED.seconds).finally(stop), keepQuerying()]);
  const longestDuring = ({ sent, latency }: Sample) =>
    Math.max(0, ...latenciesOf(limits.filter((each) => each.sent >= sent && each.sent <= sent + latency)));
  const overlapped = queries.filter(longestDuring);
  return {
    replies,
    usual,
    query: median(latenciesOf(overlapped)),
    longest: median(overlapped.map(longestDuring)),
  };
}

const limiter: Benchmark = {
  name: "steady-limiter",
  async run(rig): Promise<Row[]> {
    const keys = await loadBitmaps(rig, retentionGrid);
    await sendToBoth(rig, [slidingWindow.load]);
    const queries = { skerry: retentionGrid.query(keys), peer: retentionGrid.peerQuery(keys) };
    const seen = await inTurn(0, (side) => limitBeside(rig, side, queries[side]));
    assertSameReplies(bySide((side) => seen[side].replies));
    const unit = "milliseconds";
    return [
      {
        job: "A sliding-window rate limiter, asked steadily: median",
        unit,
        ...bySide((side) => seen[side].usual),
      },
      { job: "The retention grid beside it, on the same shard", unit, ...bySide((side) => seen[side].query) },
      { job: "The limiter's longest wait during a grid", unit, ...bySide((side) => seen[side].longest) },
      {
        job: "The wait that a grid adds, against the grid's own time",
        unit: "times",
        atMost: 1,
        ...bySide((side) => (seen[side].longest - seen[side].usual) / seen[side].query),
      },
    ];
  },
};

export const steadinessBenchmarks: Benchmark[] = [mixed, limiter];
