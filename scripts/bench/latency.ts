/** The jobs that Skerry exists for: one RESP client, median latency. */
import { randomFillSync } from "node:crypto";
import { inBatches, times } from "../support/lists.ts";
import { type Command, encodeCommands, type Reply } from "../support/resp-client.ts";
import {
  assertSameReplies,
  inTurn,
  type Rig,
  random,
  readCounters,
  type Sides,
  sendToBoth,
} from "../support/rig.ts";
import { type Benchmark, bySide, medians, p99Of, type Row, spreadOf } from "./benchmark.ts";

/** Each phase lasts for at least this long and this many rounds. */
const WARM_UP = { milliseconds: 800, rounds: 4 };
const TIMED = { milliseconds: 2000, rounds: 20 };
/** The timed rounds are cut into this many parts, whose ratios give the spread. */
const PARTS = 5;

/** One round: an untimed change, so that no answer can be remembered, and then the timed query. */
type Round = {
  changes: Command[];
  query: Command[];
  /** How Redis does the job, where it lacks the query's commands. */
  peerQuery?: Command[];
  /** The part of a side's replies that must agree, if not all. */
  comparable?: (replies: Reply[]) => Reply[];
};

async function timeQuery(rig: Rig, round: Round, turn: number): Promise<Sides<number>> {
  const { query, peerQuery = query, comparable = (replies) => replies } = round;
  const timed = await inTurn(turn, async (side) => {
    const commands = side === "peer" ? peerQuery : query;
    const request = encodeCommands(commands);
    const started = performance.now();
    const replies = await rig.clients[side].send(request, commands.length);
    return { replies, elapsed: performance.now() - started };
  });
  assertSameReplies(bySide((side) => comparable(timed[side].replies)));
  return bySide((side) => timed[side].elapsed);
}

export async function compareLatency(
  rig: Rig,
  job: string,
  target: number | undefined,
  nextRound: () => Round,
): Promise<Row> {
  async function runPhase(least: typeof TIMED, beforeQuery?: () => Promise<() => Promise<void>>) {
    const rounds: Sides<number>[] = [];
    const deadline = performance.now() + least.milliseconds * rig.effort;
    while (rounds.length < least.rounds * rig.effort || performance.now() < deadline) {
      const round = nextRound();
      await sendToBoth(rig, round.changes);
      const afterQuery = await beforeQuery?.();
      rounds.push(await timeQuery(rig, round, rounds.length));
      await afterQuery?.();
    }
    return rounds;
  }

  // Rows are counted while warming up, where the extra calls disturb nothing.
  let rows = 0;
  const warmUp = await runPhase(WARM_UP, async () => {
    const before = await readCounters(rig);
    return async () => {
      rows += (await readCounters(rig)).rows - before.rows;
    };
  });
  const rounds = await runPhase(TIMED);
  const unit = "milliseconds";
  return {
    job,
    unit,
    target,
    ...medians(rounds),
    spread: spreadOf(unit, inBatches(rounds, Math.ceil(rounds.length / PARTS)).map(medians)),
    p99: bySide((side) => p99Of(rounds.map((round) => round[side]))),
    rows: rows / warmUp.length,
  };
}

/** Random bits, of which one in 2 ** halvings is set. */
function randomBitmap(bits: number, halvings: number): Uint8Array {
  const words = randomFillSync(new Uint32Array(bits / 32));
  for (let halving = 1; halving < halvings; halving++) {
    const mask = randomFillSync(new Uint32Array(words.length));
    for (let index = 0; index < words.length; index++) words[index] &= mask[index];
  }
  return new Uint8Array(words.buffer);
}

interface BitmapJob {
  job: string;
  target?: number;
  bitmaps: number;
  bits: number;
  halvings: number;
  /** Both are also given the same random offset. */
  query(keys: string[], offset: number): Command[];
  peerQuery?(keys: string[], offset: number): Command[];
  comparable?(replies: Reply[]): Reply[];
}

export async function loadBitmaps(rig: Rig, { bitmaps, bits, halvings }: BitmapJob): Promise<string[]> {
  const keys = times(bitmaps, (index) => `active:${index}`);
  for (const key of keys) await sendToBoth(rig, [["SET", key, randomBitmap(bits, halvings)]]);
  return keys;
}

export function bitmapBenchmark(name: string, bitmapJob: BitmapJob): Benchmark {
  const { job, target, bits, query, peerQuery, comparable } = bitmapJob;
  return {
    name,
    async run(rig) {
      const keys = await loadBitmaps(rig, bitmapJob);
      const flip = (): Command => ["BITFIELD", random.pick(keys), "INCRBY", "u1", random.below(bits), 1];
      const round = () => {
        const offset = random.below(bits);
        return {
          changes: [flip()],
          query: query(keys, offset),
          peerQuery: peerQuery?.(keys, offset),
          comparable,
        };
      };
      return [await compareLatency(rig, job, target, round)];
    },
  };
}

export const countCombined = (operator: string) => (keys: string[]) => [
  ["BITOP", operator, "result", ...keys],
  ["BITCOUNT", "result"],
];

const scatteredIds: Benchmark = {
  name: "bitmap-scattered",
  async run(rig) {
    const writes = times(10_000, () => ["SETBIT", "ids", random.below(2 ** 32), 1]);
    await sendToBoth(rig, [...writes, ["BITCOUNT", "ids"]]);
    const usage = await inTurn(0, async (side) =>
      Number(await rig.clients[side].call("MEMORY", "USAGE", "ids")),
    );
    return [{ job: "MEMORY USAGE of 10,000 IDs scattered below 2^32", unit: "bytes", target: 500, ...usage }];
  },
};

const yearOfSketches: Benchmark = {
  name: "hyperloglog",
  async run(rig) {
    const keys = times(365, (day) => `visitors:${day}`);
    const visitors = (count: number) => times(count, () => random.below(2 ** 32));
    // A sketch turns dense before its 2,000th visitor.
    for (const key of keys) await sendToBoth(rig, [["PFADD", key, ...visitors(4000)]]);

    // Skerry keeps the union of a list of keys up to date, so one that it does not remember is timed too.
    const changing =
      (changed: () => string[], listed = () => keys) =>
      () => ({
        changes: changed().map((key) => ["PFADD", key, ...visitors(10)]),
        query: [["PFCOUNT", ...listed()]],
      });
    const one = () => [random.pick(keys)];
    const all = () => keys;
    let turns = 0;
    const rotated = () => {
      turns++;
      return keys.map((_, day) => keys[(day + turns) % keys.length]);
    };
    const job = "PFCOUNT over 365 dense sketches";
    return [
      await compareLatency(rig, `${job}, one changed`, 2, changing(one)),
      await compareLatency(rig, `${job}, all changed`, 2, changing(all)),
      await compareLatency(rig, `${job}, first count`, 2, changing(one, rotated)),
    ];
  },
};

const nearestPlaces: Benchmark = {
  name: "geo",
  async run(rig) {
    const [places, batch] = [1_000_000, 5000];
    const anyPoint = () => [(2 + random.fraction()).toFixed(6), (48 + random.fraction()).toFixed(6)];
    for (let first = 0; first < places; first += batch) {
      const entries = times(batch, (index) => [...anyPoint(), `place:${first + index}`]);
      await sendToBoth(rig, [["GEOADD", "places", ...entries.flat()]]);
    }

    const within = (km: number) => () => ({
      changes: [["GEOADD", "places", ...anyPoint(), `place:${random.below(places)}`]],
      query: [
        [
          "GEOSEARCH",
          "places",
          "FROMLONLAT",
          ...anyPoint(),
          "BYRADIUS",
          km,
          "km",
          "ASC",
          "COUNT",
          10,
          "WITHDIST",
        ],
      ],
    });
    return [
      await compareLatency(rig, "Nearest 10 within 3 km, 1M places in one square degree", 5, within(3)),
      await compareLatency(rig, "Nearest 10 within 50 km, same places", 500, within(50)),
    ];
  },
};

export const latencyBenchmarks: Benchmark[] = [
  bitmapBenchmark("bitmap-count", {
    job: "BITCOUNT, 100M dense bits",
    target: 2,
    bitmaps: 1,
    bits: 100_000_000,
    halvings: 1,
    query: ([key]) => [["BITCOUNT", key]],
  }),
  bitmapBenchmark("bitmap-and", {
    job: "BITOP AND of two such + BITCOUNT",
    target: 3,
    bitmaps: 2,
    bits: 100_000_000,
    halvings: 1,
    query: countCombined("AND"),
  }),
  scatteredIds,
  yearOfSketches,
  nearestPlaces,
];
