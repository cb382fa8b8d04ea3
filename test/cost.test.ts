import { expect, it } from "vitest";
import type { Argument } from "../scripts/support/resp-client.ts";
import { sharedServer } from "./support/shared-server.ts";

const skerry = sharedServer();
const { call } = skerry;

const rowsWrittenBy = (work: () => Promise<unknown>) => skerry.growthOf("rows_written", work);

const post = async (commands: Argument[][]) =>
  (await skerry.request("/pipeline", JSON.stringify(commands))).json();

it("writes one row for a whole pipeline", async () => {
  const commands = Array.from({ length: 25 }, (_, index) => [
    ["INCR", `n:${index}`],
    ["SETBIT", "day", index * 100_000, 1],
    ["ZADD", "board", index, index],
    ["XADD", "orders", "*", "id", index],
  ]).flat();
  expect(await rowsWrittenBy(() => post(commands))).toBe(1);
});

it("writes no row for reads, even of expired keys just after waking", async () => {
  await post([
    ["SET", "brief", "x", "PX", 1],
    ["SETBIT", "day", 1_000_000, 1],
    ["PFADD", "visitors", "a"],
    ["GEOADD", "places", 13, 52, "here"],
    ["XADD", "orders", "1-1", "id", 1],
  ]);
  await skerry.server.evict();
  await expect.poll(() => call("GET", "brief")).toBe(null);
  const replies = await post([
    ["BITCOUNT", "day"],
    ["PFCOUNT", "visitors"],
    ["GEOSEARCH", "places", "FROMLONLAT", 13, 52, "BYRADIUS", 1, "km"],
    ["XLEN", "orders"],
    ["DBSIZE"],
  ]);
  expect(replies.map(({ result }) => result)).toEqual([1, 1, ["here"], 1, 4]);
  expect(await skerry.info("rows_written")).toBe(0);
});

it("writes no row for a write that changes nothing", async () => {
  await call("SETBIT", "day", 1_000_000, 1);
  const commands = [
    ["SETBIT", "day", 1_000_000, 1],
    ["DEL", "none"],
    ["SET", "day", "x", "NX"],
    ["INCR", "day"],
  ];
  expect(await rowsWrittenBy(() => post(commands))).toBe(0);
});

it("journals a BITOP as its recipe, and replays it", async () => {
  await call("SET", "left", Buffer.alloc(5_000_000, 0b0110));
  await call("SET", "right", Buffer.alloc(5_000_000, 0b0011));
  expect(await rowsWrittenBy(() => call("BITOP", "XOR", "either", "left", "right"))).toBe(1);
  await call("DEL", "left");
  await skerry.server.evict();
  expect(await call("GETRANGE", "either", -2, -1)).toBe("\x05\x05");
  expect(await call("BITCOUNT", "either")).toBe(10_000_000);
});

it("stores a bit at the largest offset in a few bytes", async () => {
  await call("SETBIT", "far", 2 ** 32 - 1, 1);
  expect(await call("STRLEN", "far")).toBe(2 ** 29);
  expect(await skerry.info("stored_bytes")).toBe(8192);
});

it("lets concurrent clients share calls and rows, and gives each its own reply", async () => {
  const clients = await Promise.all(Array.from({ length: 40 }, () => skerry.connect()));
  const rows = await rowsWrittenBy(() =>
    Promise.all(
      clients.map(async (client, index) => {
        for (let count = 1; count <= 25; count++) {
          expect(await client.call("INCRBY", `n:${index}`, index)).toBe(count * index);
        }
      }),
    ),
  );
  expect(rows).toBeLessThan((40 * 25) / 2);
});
