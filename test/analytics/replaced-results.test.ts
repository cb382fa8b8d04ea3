/** BITOP into the pages of its last result, which takes a pool that holds them. */
import { expect, it } from "vitest";
import { Dice } from "../support/dice.ts";
import { sharedServer } from "../support/shared-server.ts";

const skerry = sharedServer();
const { call, pipeline } = skerry;

const BYTES = 500 * 8192;

/** A range takes its count from each chunk's own. */
const describeBits = (key: string) =>
  pipeline([
    ["DIGEST", key],
    ["BITCOUNT", key],
    ["BITCOUNT", key, 1, -1],
  ]);

it("leaves over several leaves what a new key would get, after a restart and after an undo too", async () => {
  const dice = new Dice(1);
  for (const key of ["left", "right"]) await call("SET", key, dice.bytes(BYTES));
  await call("BITOP", "AND", "result", "left", "right");
  await call("BITOP", "XOR", "new", "left", "right");
  const expected = await describeBits("new");

  await call("BITOP", "XOR", "result", "left", "right");
  expect(await describeBits("result")).toEqual(expected);
  await skerry.server.evict(0);
  expect(await describeBits("result")).toEqual(expected);

  const script = "redis.call('BITOP', 'OR', 'result', 'left', 'right') while true do end";
  await expect(call("EVAL", script, 0)).rejects.toThrow("stopped and undone");
  expect(await describeBits("result")).toEqual(expected);
});
