import { once } from "node:events";
import { connect } from "node:net";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { STALLED_READER_MILLISECONDS } from "../../src/limits.ts";
import { sharedServer } from "../support/shared-server.ts";

const skerry = sharedServer();

it("drops an HTTP client that stopped reading before memory ran short", async () => {
  const { url, token } = skerry.server;
  await skerry.call("SET", "large", Buffer.alloc(12 << 20, "x"));
  const body = JSON.stringify([...Array(5).fill(["GET", "large"]), ["SET", "after", 1]]);
  const headers = `Host: localhost\r\nConnection: close\r\nAuthorization: ${token}\r\nContent-Length: ${body.length}`;
  const stalled = connect(Number(new URL(url).port), "127.0.0.1").pause();
  await once(stalled, "connect");
  stalled.write(`POST /pipeline HTTP/1.1\r\n${headers}\r\n\r\n${body}`);
  await sleep(1.3 * STALLED_READER_MILLISECONDS);

  // A slow upload of a large value keeps memory short.
  const uploader = await skerry.connect();
  await uploader.send("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$16000000\r\n", 0);
  for (let step = 0; step < 24; step++) {
    await sleep(STALLED_READER_MILLISECONDS / 20);
    await uploader.send("x", 0);
  }
  uploader.close();

  const received = await readText(stalled).catch(() => "");
  expect(received.includes('{"result":"OK"}')).toBe(false);
  expect(await skerry.call("EXISTS", "after")).toBe(0);
});
