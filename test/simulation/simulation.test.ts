/**
 * Runs the real routing, transactions and storage under faults, in virtual time. docs/simulation.md says how.
 *
 * SKERRY_SEEDS=10000 runs more seeds, and SKERRY_FIRST_SEED=n starts from the one that failed.
 */
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { plans } from "../../src/shard/spanning/plans.ts";
import { BUGS } from "./planted-bugs.ts";
import { simulate } from "./simulate.ts";
import { HARSH_SEED_INTERVAL, type World } from "./world.ts";

const USUAL_SEEDS = 100;
const FIRST_SEED = Number(process.env.SKERRY_FIRST_SEED ?? 1);
const SEEDS = Number(process.env.SKERRY_SEEDS ?? USUAL_SEEDS);
const IS_CHOSEN = FIRST_SEED !== 1 || SEEDS !== USUAL_SEEDS;

/** Any change to the code changes every seed's course. So a rare path or a planted bug is looked for, up to here. */
const HUNTED_SEEDS_MAX = 1000;

/** What the seeds must reach between them, so that the simulation cannot quietly stop testing something. */
const PATHS = [
  ...["run", "span", "step run", "step vote", "finish"].flatMap((message) => [
    `crash before ${message}`,
    `crash after ${message}`,
    `loss of ${message}`,
    `loss of the response to ${message}`,
    `delay of ${message}`,
  ]),
  ...["repeat of step run", "repeat of step vote", "repeat of finish", "eviction when idle"],
  ...[
    "crash in SQL at INSERT journal",
    "SQL error at INSERT journal",
    "last writes kept",
    "last writes lost",
  ],
  ...["step vote: prepared", "step vote: unchanged", "step vote: lost", "step run: busy", "step run: ahead"],
  ...["statusOf: committed", "statusOf: aborted", "statusOf: running", "step undo: done", "step share: done"],
  ...["SQL at INSERT proposed checkpoint", "SQL at DELETE proposed checkpoint", "SQL at DROP pages"],
  ...["SQL at INSERT the row that closes an epoch", "crash in SQL at INSERT checkpoint"],
  ...["step pack: done", "step putEntries: done", "alarm: done", "awaitReady: done", "a call back: done"],
  ...["unknown outcome", "changed nothing", "left while blocked", "sent again with its idempotency key"],
  ...["DEL", "MGET", "MSETNX", "BLPOP", "XREADGROUP", "LMOVE", "SMOVE", "BITOP", "RENAME", "SORT", "EVALSHA"]
    .concat("FLUSHALL", "DBSIZE", "KEYS", "RANDOMKEY", "INFO", "SCAN", "RUN-TRANSACTION", "RUN-ONCE")
    .concat("XREAD", "XGROUP POLICY", "IDMAP.SETBIT", "BITSTREAK", "SHARD LIST", "START-WATCHES")
    .map((command) => `plan for ${command}`),
];

function failureOf(seed: number, { problems, trace }: World): string {
  const file = join(mkdtempSync(join(tmpdir(), "skerry-simulation-")), `seed-${seed}.txt`);
  writeFileSync(file, trace.join("\n"));
  return `Seed ${seed}, whose every step is in ${file}:\n${problems.join("\n")}`;
}

it("keeps histories strictly serializable, and comes to rest, whatever fails", {
  timeout: Math.max(SEEDS, HUNTED_SEEDS_MAX) * 1000,
}, async () => {
  const reached = new Map<string, number>();
  const count = (path: string, times = 1) => reached.set(path, (reached.get(path) ?? 0) + times);
  const get = (name: string) => count(`plan for ${name}`) && Map.prototype.get.call(plans, name);
  Object.assign(plans, { get });
  onTestFinished(() => void Reflect.deleteProperty(plans, "get"));

  const missed = () => (IS_CHOSEN ? [] : PATHS.filter((path) => !reached.has(path)));
  const isOver = (done: number) => done >= SEEDS && (missed().length === 0 || done >= HUNTED_SEEDS_MAX);
  for (let seed = FIRST_SEED; !isOver(seed - FIRST_SEED); seed++) {
    const world = await simulate(seed);
    if (world.problems.length > 0) expect.fail(failureOf(seed, world));
    for (const [path, times] of world.reached) count(path, times);
  }
  if (SEEDS > USUAL_SEEDS) console.table(Object.fromEntries([...reached].sort()));
  expect(missed()).toEqual([]);
});

describe.skipIf(IS_CHOSEN)("the simulation", () => {
  it("takes the same course each time that it runs a seed", async () => {
    const traces = async (seeds: number[]) => {
      const all: string[][] = [];
      for (const seed of seeds) all[seed] = (await simulate(seed)).trace;
      return all;
    };
    expect(await traces([1, 2, 3])).toEqual(await traces([3, 2, 1]));
  });

  it.each(BUGS)("notices when $name", { timeout: HUNTED_SEEDS_MAX * 1000 }, async ({ plant, symptom }) => {
    onTestFinished(plant());
    for (let round = 1; round <= HUNTED_SEEDS_MAX; round++) {
      const { problems } = await simulate(round * HARSH_SEED_INTERVAL);
      if (problems.some((problem) => symptom.test(problem))) return;
    }
    expect.fail("No seed caught it");
  });
});
