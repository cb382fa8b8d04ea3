/** One seed, from an empty database to its verdict. The same seed always takes the same course. */
import { vi } from "vitest";
import { ReplayCost } from "../../src/storage/replay-cost.ts";
import { audit } from "./audit.ts";
import { checkHistory, type Operation } from "./checker.ts";
import { Client } from "./client.ts";
import { Cluster } from "./cluster.ts";
import { Workload } from "./workload.ts";
import { World } from "./world.ts";

/** Several times what the busiest seeds take. */
const TURNS_MAX = 50_000;

/** Far less than the time after which a Worker would ask again by itself. */
const WAKING_MILLISECONDS = 1000;

class Simulation {
  private readonly world: World;
  private readonly workload: Workload;
  private readonly cluster: Cluster;
  private readonly history: Operation[] = [];
  private clients = 0;

  constructor(world: World) {
    this.world = world;
    this.workload = new Workload(world);
    this.cluster = new Cluster(world, this.workload.words.largestValueBytes);
  }

  async run(): Promise<void> {
    const { world, workload, cluster } = this;
    try {
      await this.phase("setting up", () => workload.prepare(this.newClient()));
      await this.phase("the faults", () => this.workUnderFaults());
      world.isCalm = true;
      await this.phase("waking a waiter", () => this.wakeWaiter());
      await this.phase("the last reads", () => this.newClient().pipeline(workload.words.readsOfAll()));
      if (world.problems.length > 0) return;
      const verdict = checkHistory(this.history);
      world.problems.push(...(verdict ? [verdict] : []), ...audit(cluster, workload.boundaries));
    } catch (error) {
      world.problems.push((error as Error).stack as string);
    } finally {
      for (const host of cluster.hosts) host?.disk.close();
    }
  }

  /** Runs `work`, and then all that it has set going. */
  private async phase(name: string, work: () => Promise<unknown>): Promise<void> {
    const { world } = this;
    if (world.problems.length > 0) return;
    let hasEnded = false;
    world.log("simulation", name);
    work()
      .catch((error) => world.problems.push(error.stack))
      .then(() => {
        hasEnded = true;
      });
    if (!(await world.timeline.drain(TURNS_MAX)))
      world.problems.push(`The database never rests after ${name}`);
    else if (!hasEnded) world.problems.push(`A client waits for ever during ${name}`);
  }

  private newClient(): Client {
    const isolate = this.world.dice.pick(this.cluster.isolates);
    if (this.world.dice.chance(0.2)) isolate.forgetMap();
    return new Client(`client ${this.clients++}`, this.world, isolate, this.history);
  }

  private async workUnderFaults(): Promise<void> {
    const { world, workload } = this;
    world.hasFaults = true;
    world.isCalm = false;
    const clients = Array.from({ length: world.dice.between(2, 5) }, () => this.newClient());
    await Promise.all(clients.map((client) => workload.run(client, Math.ceil(30 / clients.length))));
    world.hasFaults = false;
  }

  /** A push races with the start of a wait, and perhaps with a split that moves the key. */
  private async wakeWaiter(): Promise<void> {
    const { dice, timeline, problems } = this.world;
    const keys = dice.shuffled(["b:queue", "n:queue", "x:queue"]).slice(0, dice.between(1, 3));
    const key = dice.pick(keys);
    const pusher = this.newClient();
    const woken = this.newClient()
      .call("BLPOP", ...keys, "60")
      .then(() => timeline.now);
    await timeline.sleep(dice.fraction() * 20);
    if (dice.chance(0.3)) await pusher.call("SHARD", "SPLIT", key[0]);
    await (dice.chance(0.5)
      ? pusher.call("RPUSH", key, "job")
      : pusher.call("RPUSH", "e:queue", "job").then(() => pusher.call("RENAME", "e:queue", key)));
    const pushedAt = timeline.now;
    if ((await woken) > pushedAt + WAKING_MILLISECONDS) problems.push("A waiter was not woken");
  }
}

/** No seed writes enough for a journal to grow slow, so in some a checkpoint is due after three commits. */
function hurryCheckpoints(): () => void {
  const spy = vi.spyOn(ReplayCost.prototype, "microseconds", "get");
  spy.mockImplementation(function (this: ReplayCost) {
    return Math.min(this.records, 3) * 70_000;
  });
  return () => spy.mockRestore();
}

/** Returns the world as the seed has left it. */
export async function simulate(seed: number): Promise<World> {
  const world = new World(seed);
  const { now } = Date;
  // A Worker's reservations of memory use the platform's own time.
  Date.now = () => Math.floor(world.timeline.now);
  Object.assign(globalThis, {
    scheduler: { wait: (milliseconds: number) => world.timeline.sleep(milliseconds) },
  });
  const stopHurrying = seed % 3 === 0 ? hurryCheckpoints() : undefined;
  try {
    await new Simulation(world).run();
  } finally {
    stopHurrying?.();
    Date.now = now;
  }
  return world;
}
