/** A connection by itself, with a shard that fails every batch and confirms any subscription. */
import { expect, it, vi } from "vitest";
import { times } from "../../scripts/support/lists.ts";
import { encodeCommands, parseReplies, RespError, text } from "../../scripts/support/resp-client.ts";
import { MIB } from "../../src/limits.ts";
import { Link } from "../../src/routing/link.ts";
import { Route } from "../../src/routing/route.ts";
import { ROOT } from "../../src/shard/caller.ts";
import { systemClock } from "../../src/shard/environment.ts";
import type { ShardCalls } from "../../src/shard/messages.ts";
import { Connection } from "../../src/transports/resp/connection.ts";

const shard: Partial<ShardCalls> = {
  run: () => Promise.reject(new Error("reset")),
  async listen({ commands }, deliver) {
    await deliver(encodeCommands([["subscribe", "a", 1]]));
    return { feed: undefined, change: { consumed: commands.length, error: undefined, counts: [0, 0, 0] } };
  },
};

const newLink = () =>
  new Link(new Route(systemClock), { connect: () => shard as ShardCalls, waitUntil: () => undefined }, ROOT);

const encodeLines = (lines: readonly string[]) => encodeCommands(lines.map((line) => line.split(" ")));

/** What it writes for a client that has authenticated. Each read takes one chunk off the list. */
async function writesFor(chunks: Uint8Array[], link = newLink()): Promise<Buffer[]> {
  const writes: Buffer[] = [];
  chunks.unshift(encodeLines(["AUTH token"]));
  await new Connection({
    input: {
      ended: false,
      overflowed: false,
      read: async () => chunks.shift(),
      watchForEnd: () => new Promise(() => undefined),
    },
    output: {
      failed: false,
      isBackedUp: false,
      sent: Promise.resolve(),
      write: (bytes) => writes.push(Buffer.from(bytes)),
      abandon: () => undefined,
    },
    admit: () => link,
  }).serve();
  return writes.slice(1);
}

it.each([
  ["GET a", "SUBSCRIBE a"],
  ["GET a", "MONITOR"],
  ["GET a", "HELLO 3"],
  ["GET a", "CLIENT ID", "QUIT"],
  ["WATCH a", "MULTI", "SET a 1", "EXEC"],
])("answers nothing after %s when its outcome is unknown, such as %s", async (...lines) => {
  // After a command on the connection, the others are gathered.
  const replies = parseReplies(await writesFor([encodeLines(["UNWATCH", ...lines])]));
  expect(replies.map((reply) => (reply instanceof RespError ? reply.message : text(reply)))).toEqual([
    expect.stringContaining("may or may not have run"),
  ]);
});

it("waits for a turn before each large request, though one follows another of its size", async () => {
  const request = encodeCommands([["UNWATCH", Buffer.alloc(4 * MIB)]]);
  const bytes = Buffer.concat([request, request]);
  const cuts = [0, 100, request.length - 100, request.length + 100, bytes.length];
  const chunks = times(4, (index) => bytes.subarray(cuts[index], cuts[index + 1]));
  const link = newLink();
  const reserve = vi.spyOn(link.reservation, "reserve").mockImplementation((wanted) => {
    return wanted > MIB && chunks.length === 1 ? Promise.reject(new Error("it waits")) : undefined;
  });
  await expect(writesFor(chunks, link)).rejects.toThrow("it waits");
  expect(reserve).toHaveBeenLastCalledWith(request.length, expect.anything());
});

it("holds back only some hundreds of short replies", async () => {
  const writes = await writesFor([encodeLines(times(3000, () => "CLIENT GETNAME"))]);
  expect(parseReplies(writes)).toHaveLength(3000);
  expect(parseReplies([writes[0]]).length).toBeLessThan(500);
});
