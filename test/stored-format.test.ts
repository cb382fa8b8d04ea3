/**
 * Databases as format version 1 stored them. Every later release must open them, so never make them again.
 * In each the same keys stand twice: under "checkpoint:" in its pages, and under "journal:" only in its journal.
 */
import { expect, it } from "vitest";
import { type RespClient, text } from "../scripts/support/resp-client.ts";
import { serveFixture } from "./support/fixtures.ts";
import { damageIn } from "./support/verify.ts";

async function expectReplies(client: RespClient, replies: [command: string, expected: unknown][]) {
  for (const prefix of ["checkpoint:", "journal:"]) {
    for (const [template, expected] of replies) {
      const command = template.replaceAll("@", prefix);
      expect(text(await client.call(...command.split(" "))), command).toEqual(expected);
    }
  }
  expect(await damageIn(client)).toEqual([]);
}

it("opens a database of one shard", async () => {
  await using server = await serveFixture("format-1");
  // Redis's replies, after the commands that filled it.
  await expectReplies(await server.connect(), [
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
  ]);
});

it("opens a database of three shards, with every type, functions and scripts", async () => {
  await using server = await serveFixture("format-1-shards");
  const farFuture = 4_102_444_800_000;
  await expectReplies(await server.connect(), [
    ["DBSIZE", 44],
    // One transaction wrote these last, and two of its shards have yet to learn that it committed.
    ["MGET a k z", ["first", "second", "third"]],
    ["GET @string", "small"],
    ["PEXPIRETIME @string", farFuture],
    ["GET {@tag}string", "overflow".repeat(1000)],
    [`GET @${"long".repeat(300)}`, "key"],
    ["GETRANGE @bits 8995 9000", "dense\0"],
    // The result of BITOP ATLEAST, which the journal holds as a recipe.
    ["BITCOUNT @two", 4],
    ["BITPOS @two 1 500001", 4_000_009],
    ["PFCOUNT @sketch", 40],
    ["HGETALL @small-hash", ["field1", "value1", "field0", "value0", "field2", "value2"]],
    ["HPEXPIRETIME @small-hash FIELDS 2 field0 field1", [-1, farFuture]],
    ["HMGET @hash field4 field599 large", ["value4", "value599", "value".repeat(4000)]],
    ["HPEXPIRETIME @hash FIELDS 2 field4 field5", [farFuture, -1]],
    ["SMEMBERS @integers", ["10", "11", "12", "13", "14"]],
    ["SMISMEMBER @small-set member4 member5", [1, 0]],
    ["SMISMEMBER @set member199 member200", [1, 0]],
    ["LRANGE @small-list 3 -1", ["element3", "element4"]],
    ["LRANGE @list 7 9", ["element7", "inserted", "element8"]],
    ["ZRANGE @zset -1 -1 WITHSCORES", ["member199", "1199"]],
    ["ZPEXPIRETIME @zset MEMBERS 2 member2 member3", [farFuture, -1]],
    ["GEODIST @places Palermo Catania", "166274.1516"],
    ["BF.MEXISTS @bloom item0 item49 item50", [1, 1, 0]],
    ["BF.INFO @bloom FILTERS", [2]],
    ["IDMAP.OFFSETS @ids user2 user3 user19", [2, null, 19]],
    ["XRANGE @stream 50 51", [["51-1", ["n", "50"]]]],
    ["XPENDING @stream plain", [4, "1-1", "5-1", [["ada", "4"]]]],
    ["XPENDING @stream careful", [3, "1-1", "3-1", [["bob", "3"]]]],
    [
      "XINFO POLICY @stream careful",
      [
        "retry",
        7_884_000_000,
        "backoff",
        "2",
        "max-delay",
        31_536_000_000,
        "max-deliveries",
        3,
        "dead-letter",
        expect.stringMatching(/:dead$/),
      ],
    ],
    ["FCALL length 1 @string", 5],
    ["EVALSHA d3c21d0c2b9ca22f82737626a27bcaf5d288f99f 1 @string", "small"],
  ]);
});

it("opens a database whose next checkpoint was being written, with nodes in their short form", async () => {
  await using server = await serveFixture("format-1-halves");
  await expectReplies(await server.connect(), [
    ["DBSIZE", 16],
    ["LLEN padding", 1288],
    ["GET closed", "in the closed epoch"],
    ["HMGET @hash field0 field599 field600", ["value0", "value599", null]],
    [`GET @${"k".repeat(2000)}`, "long key"],
    ["DIGEST @medium", "5c5fda2d7fdad279"],
    ["DIGEST @large", "3b82403597661209"],
    // The result of PFMERGE, which the journal holds as a recipe.
    ["PFCOUNT @both", 4985],
  ]);
});

it.each(["checkpoint", "journal"])(
  "refuses to read or write under a %s of an unknown version",
  async (table) => {
    await using server = await serveFixture("format-1", [`UPDATE ${table} SET version = 2`]);
    for (const command of [["GET", "journal:word"], ["FLUSHALL"]]) {
      const refusal = "stored data has format version 2, and this release of Skerry reads version 1";
      await expect((await server.connect()).call(...command)).rejects.toThrow(refusal);
    }
  },
);
