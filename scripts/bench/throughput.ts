/** The method of the throughput rows: in each round, both sides get the same freshly drawn commands. */
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { inBatches, times } from "../support/lists.ts";
import type { Command } from "../support/resp-client.ts";
import { inTurn, type Rig, readCounters, type Sides, sendToBoth } from "../support/rig.ts";
import { bySide, medians, p99Of, type Row, spreadOf } from "./benchmark.ts";
import { CLIENTS, type Endpoint, generateLoad } from "./load-generator.ts";
import type { Workload } from "./workloads.ts";

/**
 * Two rounds make one sample, with each side going first once. That also makes a sample long enough to hold its
 * share of Skerry's checkpoints, which the median of short rounds would leave out.
 */
const TIMED_ROUNDS = 6;
/** Untimed rounds go on until the slower side has run for this long, which lets V8 optimize Skerry and the proxy. */
const WARM_UP_SECONDS = 3;
/** A round is sized to take the slower side this long. */
const ROUND_SECONDS = 0.5;
/** Drawing, encoding and checking more would take longer than the measurement. */
const ROUND_COMMANDS_MAX = 100_000;
const FIRST_ROUND_STEPS = 40;

export interface Target extends Endpoint {
  encode(commands: Command[]): Uint8Array;
  /** Returns one value for each command. Throws on an error reply. */
  decode(response: string): unknown[];
}

export interface Turn {
  /** Commands a second. */
  rate: number;
  p99: number;
}

type Rates = Omit<Row, "job">;

/** A round runs `count` commands on both sides. The count is a multiple of `step`. */
export async function compareRates(
  rig: Rig,
  step: number,
  runRound: (count: number, round: number) => Promise<Sides<Turn>>,
): Promise<Rates> {
  let count = Math.min(step * Math.ceil(FIRST_ROUND_STEPS * rig.effort), ROUND_COMMANDS_MAX);
  let [rounds, commands, seconds] = [0, 0, 0];
  async function nextRound(): Promise<Sides<Turn>> {
    const round = await runRound(count, rounds++);
    const slower = Math.min(round.skerry.rate, round.peer.rate);
    commands += count;
    seconds += count / slower;
    count = Math.ceil((Math.min(slower * ROUND_SECONDS, ROUND_COMMANDS_MAX) * rig.effort) / step) * step;
    return round;
  }

  while (seconds < WARM_UP_SECONDS * rig.effort) await nextRound();
  const before = { commands, rows: (await readCounters(rig)).rows };
  const timed: Sides<Turn>[] = [];
  while (timed.length < TIMED_ROUNDS) timed.push(await nextRound());
  const rows = ((await readCounters(rig)).rows - before.rows) / (commands - before.commands);
  const samples = inBatches(timed, 2).map(([first, second]) =>
    bySide((side) => 2 / (1 / first[side].rate + 1 / second[side].rate)),
  );
  const p99 = medians(timed.map((round) => bySide((side) => round[side].p99)));
  const unit = "perSecond";
  return { unit, ...medians(samples), spread: spreadOf(unit, samples), p99, rows };
}

/** Connections overtake each other, so replies are compared by how often each one came. */
function tally(replies: unknown[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const reply of replies.map(String)) counts.set(reply, (counts.get(reply) ?? 0) + 1);
  return counts;
}

/** Each request has `depth` commands. */
export async function compareThroughput(rig: Rig, targets: Sides<Target>, workload: Workload, depth: number) {
  await workload.prepare?.(rig);

  return compareRates(rig, depth * CLIENTS, async (count, round) => {
    const batches = times(count / depth, () => times(depth, workload.next));
    const { encode } = targets.skerry;
    const encoded = batches.map(encode);
    const requests = {
      skerry: encoded,
      peer: targets.peer.encode === encode ? encoded : batches.map(targets.peer.encode),
    };
    // Nothing is decoded between the turns, so that neither runs beside the client's garbage collector.
    const loads = await inTurn(round, (side) => generateLoad(targets[side], requests[side]));

    const replies = bySide((side) => loads[side].responses.flatMap(targets[side].decode));
    assert.deepEqual([replies.skerry.length, replies.peer.length], [count, count]);
    if (workload.summary) await sendToBoth(rig, [workload.summary]);
    else
      assert.ok(
        isDeepStrictEqual(tally(replies.skerry), tally(replies.peer)),
        "The two sides replied differently",
      );
    return bySide((side) => ({ rate: count / loads[side].seconds, p99: p99Of(loads[side].latencies) }));
  });
}
