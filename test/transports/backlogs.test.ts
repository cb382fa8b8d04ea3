/** What an isolate's connections may have waiting, all together. */
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, expect, it, onTestFinished, vi } from "vitest";
import { encodeCommands } from "../../scripts/support/resp-client.ts";
import { KIB, MIB, STALLED_CLIENT_MILLISECONDS, STALLED_READER_MILLISECONDS } from "../../src/limits.ts";
import { Holding } from "../../src/routing/holding.ts";
import { Reservation } from "../../src/routing/reservation.ts";
import { SocketWriter } from "../../src/transports/resp/socket-writer.ts";
import { FrameReader } from "../../src/transports/websocket/frames.ts";
import { sharedServer } from "../support/shared-server.ts";

const skerry = sharedServer();

const forever = () => new Promise<void>(() => undefined);
const unreadSocket = () => new SocketWriter(new WritableStream({ write: forever }), () => undefined);

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

it("forgets the unread replies of a connection that was killed, but not of one that lives", async () => {
  vi.useFakeTimers();
  const [killed, living, other] = [unreadSocket(), unreadSocket(), unreadSocket()];
  vi.stubGlobal("scheduler", { wait: forever });
  killed.write(new Uint8Array(17 * MIB));
  expect(other.isBackedUp).toBe(true);
  await vi.advanceTimersByTimeAsync(10 * STALLED_READER_MILLISECONDS);
  expect(other.isBackedUp).toBe(false);

  vi.stubGlobal("scheduler", { wait: (time: number) => new Promise((resolve) => setTimeout(resolve, time)) });
  living.write(new Uint8Array(10 * MIB));
  await vi.advanceTimersByTimeAsync(10 * STALLED_READER_MILLISECONDS);
  other.write(new Uint8Array(7 * MIB));
  expect(other.isBackedUp).toBe(true);
  for (const each of [killed, living, other]) each.abandon();
});

it.each([
  ["is kept while stalled ones are in the way", 32 * KIB, ["stalled"]],
  ["is dropped if its own memory keeps every turn from coming", 8 * MIB, ["waiting", "stalled"]],
])("a client that waits for its turn %s", async (_, heldBytes, expected) => {
  vi.useFakeTimers();
  vi.stubGlobal("scheduler", { wait: (time: number) => new Promise((resolve) => setTimeout(resolve, time)) });
  const dropped: string[] = [];
  const [stalled, moving, waiting] = ["stalled", "moving", "waiting"].map(
    (name) => new Holding(() => dropped.push(name)),
  );
  const [first, second] = [new Reservation(), new Reservation()];
  stalled.set(9 * MIB);
  moving.set(9 * MIB);
  waiting.set(heldBytes);
  const turns = [first.reserve(15 * MIB), second.reserve(15 * MIB, waiting)];
  for (let half = 0; half < 3; half++) {
    await vi.advanceTimersByTimeAsync(STALLED_CLIENT_MILLISECONDS / 2);
    moving.set(9 * MIB);
  }
  expect(dropped).toEqual(expected);

  for (const holding of [moving, waiting]) holding.set(0);
  for (const reservation of [first, second]) reservation.hold(0);
  await vi.advanceTimersByTimeAsync(100);
  await Promise.all(turns);
});

it("refuses WebSocket input that is past the isolate's limit, until some has been read", async () => {
  const overflows = (bytes: number, reader = new FrameReader()) => {
    reader.push(new ArrayBuffer(bytes));
    return reader.overflowed;
  };
  const [first, second] = [new FrameReader(), new FrameReader()];
  expect([overflows(12 * MIB, first), overflows(12 * MIB, second)]).toEqual([false, false]);
  expect([overflows(MIB), overflows(KIB)]).toEqual([true, false]);
  await first.read();
  expect(overflows(MIB)).toBe(false);
});

const LARGEST = 16_000_000;

it.each(["RESP", "HTTP"])("serves large requests while a client trickles one over %s", async (way) => {
  const { respPort, url, token } = skerry.server;
  const trickler = connect(way === "RESP" ? respPort : Number(new URL(url).port), "127.0.0.1").resume();
  trickler.on("error", () => undefined);
  await once(trickler, "connect");
  const start =
    way === "RESP"
      ? `${encodeCommands([["AUTH", token]])}*3\r\n$3\r\nSET\r\n$1\r\na\r\n$${LARGEST}\r\n`
      : `POST /set/a HTTP/1.1\r\nHost: localhost\r\nAuthorization: ${token}\r\nContent-Length: ${LARGEST}\r\n\r\n`;
  trickler.write(`${start}x`);
  const timer = setInterval(() => trickler.write("x"), 100);
  onTestFinished(() => {
    clearInterval(timer);
    trickler.destroy();
  });
  // By its reply, the trickler has taken its turn.
  await skerry.request("/ping");
  for (const size of [MIB, 15 * MIB]) expect(await skerry.call("SET", "b", Buffer.alloc(size))).toBe("OK");
});

it("serves a large request while a client trickles commands into a large transaction", async () => {
  const trickler = await skerry.connect();
  await trickler.pipeline([["MULTI"], ["SET", "a", Buffer.alloc(12 * MIB)]]);
  const timer = setInterval(() => trickler.call("PING").catch(() => undefined), 100);
  onTestFinished(() => clearInterval(timer));
  expect(await skerry.call("SET", "b", Buffer.alloc(15 * MIB))).toBe("OK");
  await trickler.closed;
});

it("keeps a client that pauses in a large request while nobody needs its memory", async () => {
  const client = await skerry.connect();
  const request = encodeCommands([["SET", "a", Buffer.alloc(LARGEST)]]);
  await client.send(request.subarray(0, MIB), 0);
  await sleep(STALLED_CLIENT_MILLISECONDS + 200);
  await client.send(request.subarray(MIB, MIB + 1), 0);
  expect(await skerry.call("SET", "b", Buffer.alloc(MIB))).toBe("OK");
  expect(await client.send(request.subarray(MIB + 1), 1)).toEqual(["OK"]);
});
