/**
 * A database as format version 1 stored it. Every later release must open it, so never make it again.
 * The same keys stand twice: under "checkpoint:" in its pages, and under "journal:" only in its journal.
 * The expected replies are Redis's, after the commands that filled it.
 */
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { temporaryFolder } from "../scripts/support/processes.ts";
import { RespClient, text } from "../scripts/support/resp-client.ts";
import { startLocalServer } from "../src/cli/local-server.ts";

/** Where the local server keeps the first shard. */
const SHARD_FOLDER = "do/skerry-Shard";
const SHARD_FILE = "32094ad676eb0d8b800b16f4fa5f26d731dd4e810d580820bc00de0df5365b57.sqlite";

it.each(["checkpoint:", "journal:"])("opens version 1 and finds every type under %s", async (prefix) => {
  await using cleanUp = new AsyncDisposableStack();
  const folder = temporaryFolder();
  cleanUp.defer(folder.remove);
  mkdirSync(join(folder.path, SHARD_FOLDER), { recursive: true });
  const stored = gunzipSync(readFileSync(join(import.meta.dirname, "fixtures/format-1.sqlite.gz")));
  writeFileSync(join(folder.path, SHARD_FOLDER, SHARD_FILE), stored);
  const server = await startLocalServer({ dataFolder: folder.path, port: 0, respPort: 0 });
  cleanUp.defer(server.stop);
  const client = await RespClient.connect(server.respPort, server.token);

  for (const [command, expected] of [
    ["DBSIZE", 22],
    ["GET @word", "秋"],
    ["PEXPIRETIME @word", 4_102_444_800_000],
    ["GET {@tag}key", "tagged"],
    [`GET @${"k".repeat(2000)}`, "long key"],
    ["DIGEST @medium", "4385ab00bff313cc"],
    ["BITCOUNT @bits", 86_537],
    ["BITPOS @bits 1 30000", 4_000_000_000],
    ["BITCOUNT @xor 1 -1", 73_380],
    ["PFCOUNT @sparse", 3],
    ["PFCOUNT @dense", 4985],
    ["ZRANGE @board 4 5 WITHSCORES", ["m4", "1.5", "m101", "98.5"]],
    [`ZRANK @board ${"m".repeat(20_000)}`, 504],
    ["GEODIST @places a b km", "9.7636"],
    [
      "XRANGE @orders 6 8",
      [
        ["6-1", ["n", "5"]],
        ["8-1", ["n", "7"]],
      ],
    ],
    ["XPENDING @orders packers", [4, "2-1", "5-1", [["ada", "4"]]]],
    ["XTRIM @orders MAXLEN ~ 100", 99],
    ["EXISTS @gone", 0],
  ] as const) {
    expect(text(await client.call(...command.replace("@", prefix).split(" "))), command).toEqual(expected);
  }
});
