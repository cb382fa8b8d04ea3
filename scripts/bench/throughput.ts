/** The method of the throughput rows: in each round, both sides get the same freshly drawn commands. */
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { times } from "../support/lists.ts";
import type { Command } from "../support/resp-client.ts";
import { inTurn, medians, type Rig, type Sides, sendToBoth } from "./benchmark.ts";
import { CLIENTS, type Endpoint, generateLoad } from "./load-generator.ts";
import type { Workload } from "./workloads.ts";

const TIMED_ROUNDS = 3;
/** A round is sized to take the slower side this long. */
const ROUND_SECONDS = 1.5;
/** Drawing, encoding and checking more would take longer than the measurement. */
const ROUND_COMMANDS_MAX = 500_000;

export interface Target extends Endpoint {
  encode(commands: Command[]): Uint8Array;
  /** Returns one value for each command. Throws on an error reply. */
  decode(response: string): unknown[];
}

/**
 * Warms both sides up, and returns their median rates. A round runs `count` commands on both sides
 * and returns commands per second. The count is a multiple of `step`.
 */
export async function medianRates(
  { effort }: Rig,
  { warmUp, step }: { warmUp: number; step: number },
  runRound: (count: number, round: number) => Promise<Sides<number>>,
): Promise<Sides<number>> {
  const rounds = [await runRound(Math.ceil((warmUp * effort) / step) * step, 0)];
  while (rounds.length <= TIMED_ROUNDS) {
    const { skerry, peer } = rounds[rounds.length - 1];
    const count = Math.min(Math.min(skerry, peer) * ROUND_SECONDS, ROUND_COMMANDS_MAX) * effort;
    rounds.push(await runRound(Math.ceil(count / step) * step, rounds.length));
  }
  return medians(rounds.slice(1));
}

/** Connections overtake each other, so replies are compared by how often each one came. */
function tally(replies: unknown[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const reply of replies.map(String)) counts.set(reply, (counts.get(reply) ?? 0) + 1);
  return counts;
}

/** Returns commands per second, with `depth` commands in each request. */
export async function compareThroughput(rig: Rig, targets: Sides<Target>, workload: Workload, depth: number) {
  await workload.prepare?.(rig);
  const sizes = { warmUp: depth === 1 ? 20_000 : 300_000, step: depth * CLIENTS };

  return medianRates(rig, sizes, async (count, round) => {
    const batches = times(count / depth, () => times(depth, workload.next));
    const { skerry, peer } = await inTurn(round, async (side) => {
      const target = targets[side];
      const { seconds, responses } = await generateLoad(target, batches.map(target.encode));
      const replies = responses.flatMap(target.decode);
      assert.equal(replies.length, count, `replies from ${side}`);
      return { rate: count / seconds, replies };
    });

    if (workload.summary) await sendToBoth(rig, [workload.summary]);
    else
      assert.ok(
        isDeepStrictEqual(tally(skerry.replies), tally(peer.replies)),
        "The two sides replied differently",
      );
    return { skerry: skerry.rate, peer: peer.rate };
  });
}
