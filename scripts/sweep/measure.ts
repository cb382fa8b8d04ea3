/**
 * Times one case. A round is a burst of up to ten pipelines of a hundred steps, each on its own connection, so that
 * both servers can share a commit between them. Bursts of slow commands are shorter.
 */
import { median } from "../support/figures.ts";
import { inBatches, times } from "../support/lists.ts";
import type { Argument, Command } from "../support/resp-client.ts";
import { assertNoError, type Rig, readCounters, type Side } from "../support/rig.ts";
import { cpuMilliseconds } from "../support/usage.ts";
import { type Case, compile, wordsOf } from "./case.ts";
import { type Channel, overTcp, type Plain, type Transport, transports } from "./channels.ts";
import { assertAlike, assertWorked, isEmpty } from "./checks.ts";
import { BURST_STEPS_MAX, copiesAt, drawBurst } from "./draw.ts";

const PIPELINE_STEPS = 100;
/** A burst is sized to take the slower side this long, or with its untimed work, the second. */
const [BURST_MS, ROUND_MS] = [15, 60];
/** V8 compiles a case's code while it first runs, so then it is warmed up for longer. */
const [FIRST_WARM_UP_MS, WARM_UP_MS, MEASURE_MS] = [400, 20, 70];
/** Collections up to this size have forms of their own, and so run other code than larger ones. */
const SMALL_SIZE_MAX = 128;
const SLOW_WARM_UP_MS = 1500;
/** From one burst to the next. */
const GROWTH_MAX = 40;
const ROUNDS_MIN = 5;
/** Rounds that have taken this long together are enough, however few. */
const PATIENCE_MS = 500;

export interface Setting {
  size: number;
  transport: Transport;
  /** A cold round is one step, sent to shards that were just evicted. */
  cache: "warm" | "cold";
  shards: 1 | 2;
}

/** Medians of the rounds, in microseconds a step. */
export interface Cost {
  wall: number;
  cpu: number;
}

export interface Measured {
  skerry: Cost;
  peer?: Cost;
  steps: number;
  rounds: number;
  /** Read from SQLite for each step and its untimed work. More than none means that the data outgrew the cache. */
  pagesLoaded?: number;
}

export type Lanes = Record<Side, Channel[]>;

export async function openLanes(rig: Rig, transport: Transport): Promise<Lanes> {
  const open = (one: () => Promise<Channel>) => Promise.all(times(BURST_STEPS_MAX / PIPELINE_STEPS, one));
  return {
    skerry: await open(() => transports[transport](rig)),
    peer: await open(() => overTcp(rig.redisPort)),
  };
}

export async function sendUntimed(
  rig: Rig,
  sides: Side[],
  commands: (side: Side) => Command[],
): Promise<void> {
  await Promise.all(
    sides.map(async (side) => {
      const batch = commands(side);
      if (batch.length > 0) assertNoError(await rig.clients[side].pipeline(batch));
    }),
  );
}

const warmedForms = new Set<string>();

function totalCpu({ pids }: Rig): number {
  const { user, system } = process.cpuUsage();
  return cpuMilliseconds(pids.skerry) + cpuMilliseconds(pids.peer) + (user + system) / 1000;
}

function roundRunner(rig: Rig, lanes: Lanes, each: Case, { size, cache, shards }: Setting, sides: Side[]) {
  const [timed, before, after, reset] = [each.line, each.before, each.after, each.reset].map((line) =>
    compile(line, each.data),
  );
  const width = wordsOf(each.line).length;
  const given = { token: rig.server.token };
  let order = sides;

  return async (steps: number) => {
    const [began, cpuAtStart] = [performance.now(), totalCpu(rig)];
    const draws = drawBurst(size, steps);
    const preparation = [
      ...draws.slice(0, copiesAt(size)).flatMap((draw) => reset(draw, given)),
      ...draws.flatMap((draw) => before(draw, given)),
    ];
    await sendUntimed(rig, sides, () => preparation);
    if (cache === "cold") for (let shard = 0; shard < shards; shard++) await rig.server.evict(shard);
    const pipelines = inBatches(draws, each.alone ? steps : PIPELINE_STEPS).map((batch) =>
      batch.flatMap((draw) => timed(draw, given)),
    );

    order = order.toReversed();
    const turns = order
      .map((side) => ({
        side,
        sends: pipelines.map((commands, lane) => lanes[side][lane].prepare(commands)),
      }))
      .map((turn) => ({
        ...turn,
        cpuBefore: cpuMilliseconds(rig.pids[turn.side]),
        wall: 0,
        chunks: [] as Buffer[][],
      }));
    for (const turn of turns) {
      const started = performance.now();
      turn.chunks = await Promise.all(turn.sends.map((send) => send()));
      turn.wall = performance.now() - started;
    }

    const replies: Partial<Record<Side, Plain[]>> = {};
    const costs: Partial<Record<Side, Cost>> = {};
    for (const { side, chunks } of turns) replies[side] = chunks.flatMap(lanes[side][0].decode);
    // By now the servers are asleep, so their counts are up to date.
    for (const { side, wall, cpuBefore } of turns) {
      const cpu = cpuMilliseconds(rig.pids[side]) - cpuBefore;
      costs[side] = { wall: (1000 * wall) / steps, cpu: (1000 * cpu) / steps };
    }
    const lastReply = (side: Side, step: number) => replies[side]?.[(step + 1) * width - 1] ?? null;
    await sendUntimed(rig, sides, (side) =>
      draws.flatMap((draw) => after(draw, { reply: lastReply(side, draw.step) as Argument })),
    );
    if (replies.peer) assertAlike(each, replies.skerry ?? [], replies.peer);

    const empty = draws.filter(({ step }) => isEmpty(lastReply("skerry", step))).length;
    // CPU time, where it is known, keeps bursts long on a busy machine.
    const slowest = (Math.max(...Object.values(costs).map(({ cpu, wall }) => cpu || wall)) * steps) / 1000;
    const worked = totalCpu(rig) - cpuAtStart || performance.now() - began;
    const fitting = steps * Math.min(BURST_MS / slowest, ROUND_MS / worked, GROWTH_MAX);
    return { costs, empty, worked, fitting };
  };
}

export async function measure(
  rig: Rig,
  lanes: Lanes,
  each: Case,
  setting: Setting,
  sides: Side[],
): Promise<Measured> {
  const runRound = roundRunner(rig, lanes, each, setting, sides);
  const isWarm = setting.cache === "warm";
  const firstWarmUpMs = each.slowToWarm ? SLOW_WARM_UP_MS : FIRST_WARM_UP_MS;
  const form = [each.line, each.data.name, setting.size <= SMALL_SIZE_MAX].join();
  const warmUpMs = (warmedForms.has(form) ? WARM_UP_MS : firstWarmUpMs) * rig.effort;
  warmedForms.add(form);
  const first = await runRound(1);
  const rounds = first.worked > PATIENCE_MS || !isWarm ? [first] : [];

  // The best round so far sizes the next, so that one pause does not keep the bursts short.
  let [steps, fitting, spent] = [1, first.fitting, 0];
  const nextSteps = () => Math.max(1, Math.min(Math.floor(fitting), BURST_STEPS_MAX));
  const warmUp = async (milliseconds: number) => {
    while (rounds.length === 0 && (spent < milliseconds || nextSteps() > 1.3 * steps)) {
      steps = nextSteps();
      const round = await runRound(steps);
      fitting = Math.max(fitting, round.fitting);
      spent += round.worked;
    }
    return (await readCounters(rig)).pages;
  };
  const pagesAtStart = (await readCounters(rig)).pages;
  let pagesBefore = await warmUp(warmUpMs);
  // The cache still holds what the last case used, and takes thousands of reads to turn over.
  if (pagesBefore > pagesAtStart) pagesBefore = await warmUp(SLOW_WARM_UP_MS * rig.effort);

  const worked = () => rounds.reduce((sum, round) => sum + round.worked, 0);
  const roundsMin = isWarm ? ROUNDS_MIN : 3;
  const wantsMore = () =>
    rounds.length < roundsMin * rig.effort || (isWarm && worked() < MEASURE_MS * rig.effort);
  while (wantsMore() && worked() < PATIENCE_MS * rig.effort) rounds.push(await runRound(steps));
  const pagesLoaded = ((await readCounters(rig)).pages - pagesBefore) / (steps * rounds.length);
  assertWorked(
    each,
    rounds.reduce((sum, { empty }) => sum + empty, 0),
    steps * rounds.length,
  );

  const [skerry, peer] = sides.map((side) => ({
    wall: median(rounds.map(({ costs }) => Number(costs[side]?.wall))),
    cpu: median(rounds.map(({ costs }) => Number(costs[side]?.cpu))),
  }));
  return { skerry, peer, steps, rounds: rounds.length, pagesLoaded: isWarm ? pagesLoaded : undefined };
}
