/** Every command that stores its result in another key, over keys of every type. */
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { RespError, text } from "../../scripts/support/resp-client.ts";
import { sharedServer } from "../support/shared-server.ts";

const VALUES: Record<string, (key: string) => string> = {
  string: (key) => `SET ${key} old`,
  "chunked string": (key) => `SETBIT ${key} 900000 1`,
  sketch: (key) => `PFADD ${key} ${key}`,
  "sorted set": (key) => `GEOADD ${key} 13 38 ${key}`,
  stream: (key) => `XADD ${key} 5-0 old 1`,
};

/** The type of the source, and a command that replaces the key "to" by something made of the key "from". */
const REPLACERS = [
  ["string", "BITOP NOT to from"],
  ["chunked string", "BITOP XOR to from missing"],
  ["sorted set", "ZUNIONSTORE to 1 from"],
  ["sorted set", "ZINTERSTORE to 2 from from"],
  ["sorted set", "ZDIFFSTORE to 2 from missing"],
  ["sorted set", "ZRANGESTORE to from 0 -1"],
  ["sorted set", "GEOSEARCHSTORE to from FROMLONLAT 13 38 BYRADIUS 1 km"],
  ["sorted set", "GEORADIUS from 13 38 1 km STOREDIST to"],
  ["stream", "COPY from to REPLACE"],
  ["sorted set", "RENAME from to"],
];
const KEEPERS = [
  ["sketch", "PFMERGE to from"],
  ["stream", "COPY from to"],
  ["chunked string", "RENAMENX from to"],
];
const READ_BACK = ["TYPE to", "PTTL to", "DIGEST to", "ZRANGE to 0 -1 WITHSCORES", "XRANGE to - +", "DBSIZE"];

const skerry = sharedServer();

/** Runs `command` after `setUp`. An `expired` key is still stored then, since only a later write reclaims it. */
async function outcome(setUp: string[], command: string, expired?: string): Promise<unknown[]> {
  for (const each of ["FLUSHALL", ...setUp]) await skerry.call(...each.split(" "));
  if (expired) {
    await skerry.call("PEXPIRE", expired, 1);
    while (await skerry.call("EXISTS", expired)) await sleep(2);
  }
  const replies = await skerry.pipeline([command, ...READ_BACK].map((each) => each.split(" ")));
  return replies.map((reply) => (reply instanceof RespError ? reply.message : text(reply)));
}

describe.each([...REPLACERS, ...KEEPERS])("from a %s, %s", (type, command) => {
  const source = VALUES[type]("from");

  it("takes an expired source for a missing one", async () => {
    const target = VALUES[type]("to");
    expect(await outcome([source, target], command, "from")).toEqual(await outcome([target], command));
  });

  it("takes an expired destination of any type for a missing one", async () => {
    const whenMissing = await outcome([source], command);
    expect(whenMissing[1]).not.toBe("none");
    for (const make of Object.values(VALUES)) {
      expect(await outcome([source, make("to")], command, "to")).toEqual(whenMissing);
    }
  });
});

it.each(REPLACERS)("keeps nothing of a destination or its expiry: from a %s, %s", async (type, command) => {
  const source = VALUES[type]("from");
  const whenMissing = await outcome([source], command);
  for (const make of Object.values(VALUES)) {
    expect(await outcome([source, make("to"), "EXPIRE to 1000"], command)).toEqual(whenMissing);
  }
});
