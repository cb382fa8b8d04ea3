/** What Cloudflare would bill, and how long a sleeping database takes to answer. These rows have no peer. */
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { median } from "../support/figures.ts";
import { inBatches, times } from "../support/lists.ts";
import type { Command } from "../support/resp-client.ts";
import { assertNoError, type Rig, random, readCounters } from "../support/rig.ts";
import type { Benchmark, Row } from "./benchmark.ts";
import { KEYS, keyAt } from "./workloads.ts";

/** Commands written between two looks at INFO. */
const STEP = 1000;
/** Lone writes are slow, so the wait for their checkpoints is bounded. The row says how many it saw. */
const CHECKPOINT_WAIT_MS = 40_000;
const WAKING_KEYS = 1_000_000;
const SHORT_JOURNAL_WRITES = 500;

async function send({ clients }: Rig, commands: Command[], depth: number): Promise<void> {
  for (const batch of inBatches(commands, depth)) assertNoError(await clients.skerry.pipeline(batch));
}

const fill = (rig: Rig, keys: number) =>
  send(
    rig,
    times(keys, (index) => ["SET", keyAt(index), index]),
    5000,
  );
const increments = (count: number, keys: number) => times(count, () => ["INCR", keyAt(random.below(keys))]);

/** Writes until a checkpoint has happened, or until the time is up. Returns what that took. */
async function writeUntilCheckpoint(rig: Rig, { keys, depth }: { keys: number; depth: number }) {
  const deadline = performance.now() + CHECKPOINT_WAIT_MS * rig.effort;
  const before = await readCounters(rig);
  let after = before;
  let commands = 0;
  while (after.checkpoints === before.checkpoints && performance.now() < deadline) {
    await send(rig, increments(STEP, keys), depth);
    commands += STEP;
    after = await readCounters(rig);
  }
  return { commands, rows: after.rows - before.rows, checkpoints: after.checkpoints - before.checkpoints };
}

/** Measures one whole cycle, from just after a checkpoint to just after the next. */
async function rowsPerWrite(rig: Rig, job: string, depth: number, atMost: number): Promise<Row> {
  await writeUntilCheckpoint(rig, { keys: KEYS, depth: 100 });
  const { commands, rows, checkpoints } = await writeUntilCheckpoint(rig, { keys: KEYS, depth });
  const sample = `${commands.toLocaleString("en-US")} INCR, checkpoints: ${checkpoints}`;
  return { job: `${job} (${sample})`, unit: "count", skerry: rows / commands, atMost };
}

async function rowsWithoutWrites(rig: Rig): Promise<Row> {
  const before = await readCounters(rig);
  await send(
    rig,
    times(1000, () => ["GET", keyAt(random.below(KEYS))]),
    1,
  );
  // Well short of the ten idle seconds after which the counters would start again.
  await setTimeout(3000);
  const rows = (await readCounters(rig)).rows - before.rows;
  return { job: "Rows written by 1,000 reads and 3 idle seconds", unit: "count", skerry: rows, atMost: 0 };
}

async function timeWaking(rig: Rig): Promise<number> {
  const read = ["GET", keyAt(random.below(WAKING_KEYS))];
  const expected = await rig.clients.skerry.call(...read);
  await rig.server.evict();

  const started = performance.now();
  const reply = await rig.clients.skerry.call(...read);
  const elapsed = performance.now() - started;
  assert.deepEqual(reply, expected);
  return elapsed;
}

async function timeWakings(rig: Rig, count: number): Promise<number[]> {
  const elapsed = [];
  while (elapsed.length < count) elapsed.push(await timeWaking(rig));
  return elapsed;
}

export const costBenchmarks: Benchmark[] = [
  {
    name: "cost",
    async run(rig) {
      await fill(rig, KEYS);
      return [
        await rowsPerWrite(rig, "Rows per lone write", 1, 1.05),
        await rowsPerWrite(rig, "Rows per write in pipelines of 100", 100, 0.02),
        await rowsWithoutWrites(rig),
      ];
    },
  },
  {
    name: "waking",
    async run(rig) {
      const load = { keys: WAKING_KEYS, depth: 100 };
      await fill(rig, WAKING_KEYS);
      await writeUntilCheckpoint(rig, load);
      const cycle = await writeUntilCheckpoint(rig, load);

      // The journal is at its longest just before the next checkpoint is in force.
      await send(rig, increments(Math.floor(cycle.commands * 0.95), WAKING_KEYS), load.depth);
      const longest = Math.max(...(await timeWakings(rig, 5)));

      // A write that is too large for the journal empties it.
      await send(rig, [["SET", "large", "x".repeat(5 << 20)]], 1);
      await send(rig, increments(SHORT_JOURNAL_WRITES, WAKING_KEYS), load.depth);
      const short = median(await timeWakings(rig, 9));

      const job = "First reply after eviction, 1M keys";
      return [
        { job: `${job}, short journal`, unit: "milliseconds", skerry: short, atMost: 20 },
        {
          job: `${job}, nearly full journal, worst of 5`,
          unit: "milliseconds",
          skerry: longest,
          atMost: 300,
        },
      ];
    },
  },
];
