import { execFile } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { promisify } from "node:util";
import { describe, expect, it, onTestFinished } from "vitest";
import { findRedis } from "../../scripts/support/redis.ts";
import { encodeCommands } from "../../scripts/support/resp-client.ts";
import { hasRedis, startRedis } from "../support/servers.ts";
import { sharedServer } from "../support/shared-server.ts";

const skerry = sharedServer();
const { call } = skerry;

/** Sends bytes and ends the input, as netcat does, and returns all that comes back. */
function exchange(input: string | Buffer, port = skerry.server.respPort) {
  const socket = connect(port, "127.0.0.1");
  socket.end(input);
  return readText(socket);
}

async function authenticated(input: string | Buffer) {
  const output = await exchange(
    Buffer.concat([Buffer.from(`AUTH ${skerry.server.token}\r\n`), Buffer.from(input)]),
  );
  expect(output.slice(0, 5)).toBe("+OK\r\n");
  return output.slice(5);
}

describe("the token", () => {
  const NOAUTH = "-NOAUTH Authentication required.\r\n";
  const WRONGPASS = "-WRONGPASS invalid username-password pair or user is disabled.\r\n";

  it("is needed before any command", async () => {
    const { token } = skerry.server;
    const set = encodeCommands([["SET", "key", "value"]]);
    const input = `${set}${set}PING\r\nAUTH wrong\r\nAUTH someone ${token}\r\nAUTH a b c\r\nSET key value\r\n`;
    expect(await exchange(input)).toBe(
      `${NOAUTH.repeat(3)}${WRONGPASS.repeat(2)}-ERR syntax error\r\n${NOAUTH}`,
    );
    expect(await call("DBSIZE")).toBe(0);
  });

  it("may follow the default user, in the same packet as commands", async () => {
    const commands = [
      ["GET", "key"],
      ["auth", "default", skerry.server.token],
      ["PING"],
      ["AUTH", "wrong"],
      ["PING"],
    ];
    expect(await exchange(encodeCommands(commands))).toBe(`${NOAUTH}+OK\r\n+PONG\r\n${WRONGPASS}+PONG\r\n`);
  });

  it("is needed before a long argument is buffered", async () => {
    expect(await exchange("*2\r\n$4\r\nAUTH\r\n$100000\r\n")).toBe(
      "-ERR Protocol error: unauthenticated bulk length\r\n",
    );
  });
});

describe.each([
  ["PING\r\n\r\n  \nECHO  hi\n", "+PONG\r\n$2\r\nhi\r\n"],
  ['ECHO "a b\\x41\\n\\"\\q"\r\n', '$7\r\na bA\n"q\r\n'],
  ["ECHO 'it\\'s \\n'\r\nECHO x\"y z\"\r\nECHO ''\r\n", "$7\r\nit's \\n\r\n$4\r\nxy z\r\n$0\r\n\r\n"],
  ["*0\r\n*-1\r\n*1\r\n$4\r\nPING\r\n*0\r\nPING\r\n", "+PONG\r\n+PONG\r\n"],
  ["PING\r\nQUIT\r\nSET key value\r\n", "+PONG\r\n+OK\r\n"],
  ["*1\r\n$4\r\nPING\r\n*1\r\n$4\r\nquit\r\n*1\r\n$4\r\nPING\r\n", "+PONG\r\n+OK\r\n"],
  ["*3\r\n$3\r\nSET\r\n$3\r\nkey\r\n$5\r\nval", ""],
  ['PING\r\nSET key "value\r\nPING\r\n', "+PONG\r\n-ERR Protocol error: unbalanced quotes in request\r\n"],
  ['SET key "a"b\r\n', "-ERR Protocol error: unbalanced quotes in request\r\n"],
  ["*1\r\n$4\r\nPING\r\n*x\r\n", "+PONG\r\n-ERR Protocol error: invalid multibulk length\r\n"],
  [
    "*1\r\n$4\r\nPING\r\n*2\r\n$3\r\nGET\r\n:1\r\n",
    "+PONG\r\n-ERR Protocol error: expected '$', got ':'\r\n",
  ],
  ["*3\r\n$3\r\nSET\r\n$3\r\nkey\r\n$-1\r\n", "-ERR Protocol error: invalid bulk length\r\n"],
  ["*1\r\n$99999999999\r\n", "-ERR Protocol error: invalid bulk length\r\n"],
  ["*2\r\n$4\r\na\r\nb\r\n$1\r\nc\r\n", "-ERR unknown command 'a  b', with args beginning with: 'c' \r\n"],
])("%j", (input, output) => {
  it("gets Redis's answer and stores nothing", async () => {
    expect(await authenticated(input)).toBe(output);
    expect(await call("DBSIZE")).toBe(0);
  });

  it.skipIf(!hasRedis)("gets that answer from Redis", async () => {
    const redis = await startRedis();
    onTestFinished(redis.stop);
    expect(await exchange(input, redis.port)).toBe(output);
  });
});

it("refuses an argument longer than it said", async () => {
  expect(await authenticated("*3\r\n$3\r\nSET\r\n$3\r\nkey\r\n$2\r\nvalue\r\n")).toBe(
    "-ERR Protocol error: expected CRLF after bulk data\r\n",
  );
  expect(await call("DBSIZE")).toBe(0);
});

it("refuses an oversized command from its header alone", async () => {
  expect(await authenticated("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$17000000\r\n")).toContain(
    "max request size exceeded",
  );
  expect(await authenticated("*2000000\r\n")).toContain("max request size exceeded");
  expect(await authenticated("x".repeat(65_537))).toBe("-ERR Protocol error: too big inline request\r\n");
});

it("says why to a client that is still sending an oversized command", async () => {
  const client = await skerry.connect();
  await expect(client.call("SET", "key", Buffer.alloc(40 << 20))).rejects.toThrow(
    "max request size exceeded",
  );
});

it("serves a client that writes a long pipeline before it reads anything", async () => {
  const socket = connect(skerry.server.respPort, "127.0.0.1").pause();
  const echo = ["ECHO", "x".repeat(1000)];
  socket.end(encodeCommands([["AUTH", skerry.server.token], ...Array(14_000).fill(echo)]));
  await once(socket, "finish");
  expect((await readText(socket)).length).toBe(
    "+OK\r\n".length + 14_000 * "$1000\r\n\r\n".length + 14_000_000,
  );
});

it("drops clients that stop reading large replies, and goes on serving others", async () => {
  await call("SET", "large", Buffer.alloc(12 << 20, 1));
  const stalled = connect(skerry.server.respPort, "127.0.0.1").pause();
  stalled.on("error", () => {});
  const commands = [["AUTH", skerry.server.token], ...Array(5).fill(["GET", "large"]), ["SET", "after", 1]];
  stalled.write(encodeCommands(commands));
  // Only a write learns that a paused socket has been closed.
  await expect
    .poll(() => !stalled.write("PING\r\n") && stalled.destroyed, { timeout: 50_000, interval: 250 })
    .toBe(true);
  expect(await call("EXISTS", "after")).toBe(0);
  expect(await call("STRLEN", "large")).toBe(12 << 20);
});

describe.skipIf(!hasRedis)("Redis's own tools", () => {
  async function tool(name: string, args: string[], input = "") {
    const { respPort, token } = skerry.server;
    const running = promisify(execFile)(join(findRedis(), name), ["-p", `${respPort}`, "-a", token, ...args]);
    running.child.stdin.end(input);
    return (await running).stdout;
  }

  it("redis-cli", async () => {
    expect(await tool("redis-cli", ["SET", "key", "a value"])).toBe("OK\n");
    expect(await tool("redis-cli", [], "GET key\nSTRLEN key\n")).toBe("a value\n7\n");
    expect(await tool("redis-cli", ["--scan"])).toBe("key\n");
  });

  it("redis-cli --pipe", async () => {
    const input = encodeCommands(
      Array.from({ length: 50_000 }, (_, index) => ["SET", `key:${index}`, index]),
    );
    expect(await tool("redis-cli", ["--pipe"], `${input}`)).toContain("errors: 0, replies: 50000");
    expect(await call("DBSIZE")).toBe(50_000);
  });

  it("redis-benchmark", async () => {
    const output = await tool("redis-benchmark", [
      "-t",
      "ping,incr",
      "-n",
      "4000",
      "-c",
      "20",
      "-P",
      "10",
      "--csv",
    ]);
    expect(output).toMatch(/PING_INLINE[\s\S]*PING_MBULK[\s\S]*INCR/);
    expect(await call("GET", "counter:__rand_int__")).toBe("4000");
  });
});
