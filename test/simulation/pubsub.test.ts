/** Scripts count and publish the count, under faults. A subscriber hears every number in order, or is cut off. */
import { expect, it, onTestFinished, vi } from "vitest";
import { EMPTY, toText } from "../../src/bytes/bytes.ts";
import { commandOf } from "../../src/protocol/items.ts";
import { runItem } from "../../src/routing/pipeline.ts";
import type { Opening } from "../../src/shard/pubsub/protocol.ts";
import { Cluster } from "./cluster.ts";
import type { Instance } from "./host.ts";
import { HARSH_SEED_INTERVAL, World } from "./world.ts";

const SEEDS = 60;

/** "a" is on the first shard, and "y" and "z" are on another. */
const PUBLISHING = "redis.call('publish', 'count', '#' .. redis.call('incr', 'z'))";
const WRITING_TOO = `redis.call('incr', 'y') redis.call('incr', 'a') ${PUBLISHING}`;

/** It is called back through the shard's output gate. */
async function subscribe(instance: Instance, { timeline }: World) {
  const subscriber = { instance, heard: [] as number[], isCutOff: false };
  const deliver = (events: Uint8Array) =>
    new Promise<void>((resolve) =>
      instance.request(() => {
        for (const [, count] of toText(events).matchAll(/#(\d+)/g)) subscriber.heard.push(Number(count));
        timeline.after(1, () => instance.resume("a delivery", resolve));
      }),
    );
  const request = { id: "one", caller: EMPTY, commands: commandOf(["SUBSCRIBE", "count"]) };
  const { feed } = (await instance.service.listen(request, deliver)) as Opening;
  feed.ended().then(() => {
    subscriber.isCutOff = true;
  });
  return subscriber;
}

async function simulate(seed: number) {
  const world = new World(seed);
  const { dice, timeline } = world;
  const cluster = new Cluster(world, 0);
  const run = async (...command: string[]) =>
    toText(await runItem(dice.pick(cluster.isolates).openLink("client"), commandOf(command)));
  const phase = async <Result>(work: () => Promise<Result>) => {
    const result = work();
    expect(await timeline.drain(50_000)).toBe(true);
    return result;
  };
  const publish = async () => {
    for (let round = 0; round < 4; round++) {
      const script = dice.pick([PUBLISHING, WRITING_TOO]);
      await run("EVAL", script, "1", dice.pick(["a", "z", "z"])).catch(() => undefined);
    }
  };
  vi.spyOn(Date, "now").mockImplementation(() => Math.floor(timeline.now));
  await phase(() => run("SHARD", "SPLIT", "m"));
  const subscriber = await phase(() => subscribe(cluster.hosts[0].instance, world));
  world.hasFaults = true;
  world.isCalm = false;
  await phase(() => Promise.all([publish(), publish()]));
  world.hasFaults = false;
  // No further command may be needed to bring a message out.
  const heard = [...subscriber.heard];
  const isCutOff = subscriber.isCutOff || cluster.hosts[0].instance !== subscriber.instance;
  // A restart makes the first shard ask again how its last transaction ended.
  cluster.hosts[0].instance = undefined;
  const counts = await phase(() => Promise.all([..."ayz"].map((key) => run("INCRBY", key, "0"))));
  const [a, y, z] = counts.map((reply) => Number(reply.slice(1)));
  for (const host of cluster.hosts) host.disk.close();
  return { world, heard, isCutOff, a, y, z };
}

it("gives a subscriber each committed message once and in order, or cuts it off, whatever fails", async () => {
  onTestFinished(() => void vi.restoreAllMocks());
  const reached = new Set<string>();
  for (let round = 1; round <= SEEDS; round++) {
    const { world, heard, isCutOff, a, y, z } = await simulate(round * HARSH_SEED_INTERVAL);
    const committed = Array.from({ length: z }, (_, index) => index + 1);
    expect({ round, heard, a, problems: world.problems }).toEqual({
      round,
      heard: isCutOff ? committed.slice(0, heard.length) : committed,
      a: y,
      problems: [],
    });
    for (const path of [...world.reached.keys(), isCutOff ? "cut off" : "whole"]) reached.add(path);
  }
  expect([...reached]).toEqual(
    expect.arrayContaining(["cut off", "whole", "step vote: publishing", "loss of finish"]),
  );
});
