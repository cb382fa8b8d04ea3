import { once } from "node:events";
import { request } from "node:http";
import type { Socket } from "node:net";
import { expect, it, onTestFinished } from "vitest";
import { MIB } from "../../src/limits.ts";
import { eventually } from "../support/listener.ts";
import { sharedServer } from "../support/shared-server.ts";

const skerry = sharedServer();

/** By hand, since Node's WebSocket always reads. */
async function sendAndNeverRead(path: string, commands: string[]): Promise<void> {
  const headers = {
    connection: "upgrade",
    upgrade: "websocket",
    "sec-websocket-key": Buffer.alloc(16).toString("base64"),
    "sec-websocket-version": "13",
  };
  const socket: Socket = (await once(request(skerry.server.url + path, { headers }).end(), "upgrade"))[1];
  onTestFinished(() => void socket.destroy());
  socket.pause();
  for (const command of commands) {
    // A short binary message, with a mask of zeros.
    socket.write(
      Buffer.from([0x82, 0x80 + command.length + 2, 0, 0, 0, 0, ...Buffer.from(`${command}\r\n`)]),
    );
  }
}

it("holds back a WebSocket client that stops reading, and then drops it, also behind a relay", async () => {
  const { token } = skerry.server;
  await skerry.call("SET", "large", Buffer.alloc(15 * MIB, "x"));
  const stall = ["HELLO 3", "SUBSCRIBE stalled", "GET large"];
  await sendAndNeverRead(`/resp?_token=${token}`, [...stall, "GET large", "CLIENT ID", "SET after 1"]);
  await sendAndNeverRead("/resp", [`AUTH ${token}`, ...stall]);
  const subscribers = () => skerry.call("PUBSUB", "NUMSUB", "stalled");
  await eventually(subscribers).toEqual(["stalled", 2]);
  await eventually(subscribers).toEqual(["stalled", 0]);
  expect(await skerry.call("EXISTS", "after")).toBe(0);
});
