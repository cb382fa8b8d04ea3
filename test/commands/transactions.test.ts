import { expect } from "vitest";
import { RespError } from "../../scripts/support/resp-client.ts";
import { describeContract, error, NULL_ARRAY, type Step } from "../support/contract.ts";

const DISCARDED = error("EXECABORT Transaction discarded because of previous errors.");

/** MULTI, the commands, and EXEC with its reply. */
const transaction = (commands: string[], reply: unknown): Step[] => [
  ["MULTI", "OK"],
  ...commands.map((command): Step => [command, "QUEUED"]),
  ["EXEC", reply],
];

/** Whether EXEC runs after WATCH a and then `change`. */
const watching = (change: string, runs: boolean): Step[] => [
  ["WATCH a z", "OK"],
  [change, expect.toBeOneOf([expect.anything(), null])],
  ...transaction(["PING"], runs ? ["PONG"] : NULL_ARRAY),
];

describeContract(
  "transactions",
  {
    "runs queued commands in order, each seeing the last": transaction(
      ["SET a 1", "INCR z", "RENAME a m", "MGET a m z", "DBSIZE", "KEYS m", "UNWATCH"],
      ["OK", 1, "OK", [null, "1", "1"], 2, ["m"], "OK"],
    ),
    "keeps the other commands when one fails as it runs": [
      ...transaction(
        ["SET a x", "INCR a", "RENAME none z", "SET z 1"],
        ["OK", expect.any(RespError), expect.any(RespError), "OK"],
      ),
      ["MGET a z", ["x", "1"]],
    ],
    "flushes in the middle": [
      ["MSET a 1 z 2", "OK"],
      ...transaction(["SET m 1", "FLUSHALL", "SET z 3"], ["OK", "OK", "OK"]),
      ["KEYS *", ["z"]],
    ],
    "discards everything when a command cannot be queued": [
      ["MULTI", "OK"],
      ["SET a 1", "QUEUED"],
      ["GET", error("ERR wrong number of arguments for 'get' command")],
      ["SET z 1", "QUEUED"],
      ["EXEC", DISCARDED],
      ["EXISTS a z", 0],
    ],
    "refuses each of its commands out of place": [
      ["EXEC", error("ERR EXEC without MULTI")],
      ["DISCARD", error("ERR DISCARD without MULTI")],
      ["MULTI", "OK"],
      ["MULTI", error("ERR MULTI calls can not be nested")],
      ["WATCH a", error("ERR WATCH inside MULTI is not allowed")],
      ["EXEC", []],
      ["MULTI", "OK"],
      [
        "EXEC x",
        error("EXECABORT Transaction discarded because of: wrong number of arguments for 'exec' command"),
      ],
      ["EXEC", error("ERR EXEC without MULTI")],
    ],
    "drops the queue at DISCARD": [
      ["MULTI", "OK"],
      ["SET a 1", "QUEUED"],
      ["DISCARD", "OK"],
      ["GET a", null],
    ],
    "never blocks": transaction(
      ["BZPOPMIN a z 0", "BLPOP a 0", "BLMOVE a z LEFT LEFT 0", "XREAD BLOCK 0 STREAMS a z $ $"],
      [NULL_ARRAY, NULL_ARRAY, null, NULL_ARRAY],
    ),
    "runs a script over its keys": transaction(
      ["SET z 5", "EVAL return{redis.call('incr',KEYS[1]),redis.call('incr','z')} 1 a", "GET z"],
      ["OK", [1, 6], "6"],
    ),
    "fails when a watched string changes, and only then": [
      ...watching("DEL a", true),
      ...watching("SET a 1 PXAT 1000", true),
      ...watching("SET a 1", false),
      ...watching("SET a 1", false),
      ...watching("SET a 2 NX", true),
      ...watching("COPY a m", true),
      ...watching("BITOP NOT m a", true),
      ...watching("BITOP NOT a m", false),
      ...watching("EXPIRE a 1000", false),
      ...watching("RENAME a m", false),
      ...watching("RENAME m z", false),
      ...watching("MSETNX m 1 a 1 z 1", true),
    ],
    "fails when a watched collection changes inside": [
      ["ZADD a 1 x 2 y", 2],
      ...watching("ZADD a 1 x", true),
      ...watching("ZADD a 3 x", false),
      ...watching("ZUNIONSTORE m 1 a", true),
      ...watching("ZMPOP 2 m a MIN", true),
      ["SETBIT z 100000 1", 0],
      ...watching("SETRANGE z 12500 @", false),
    ],
    "fails when a watched record is changed in place": [
      ["HSET a f 1", 1],
      ...["HSET a f 2", "HSET a f 22", "HINCRBY a f 1"].flatMap((each) => watching(each, false)),
      ["DEL a", 1],
      ["RPUSH a x y", 2],
      ...["LSET a 0 x", "LPUSH a w", "RPOP a"].flatMap((each) => watching(each, false)),
      ["XADD z 1-1 f v", "1-1"],
      ...["XADD z 1-2 f v", "XDEL z 1-1"].flatMap((each) => watching(each, false)),
    ],
    "fails when a write leaves a watched string as it was": [
      ["SET a 5 PXAT 4000000000000", "OK"],
      ...["INCRBY a 0", "INCRBYFLOAT a 0", "PEXPIREAT a 4000000000000"].flatMap((each) =>
        watching(each, false),
      ),
      ["PERSIST a", 1],
      ...watching("GETEX a PERSIST", true),
      ["SETRANGE a 100000 x", 100_001],
      ...watching("SETRANGE a 100000 x", false),
    ],
    "fails when a write leaves a watched hash as it was": ["small", "x".repeat(100)].flatMap(
      (other): Step[] => [
        [`HSET a f 5 ${other} 1`, expect.any(Number)],
        ...["HSET a f 5", "HINCRBY a f 0"].flatMap((each) => watching(each, false)),
        ...["HSETNX a f 5", "HGETEX a PERSIST FIELDS 1 f"].flatMap((each) => watching(each, true)),
        ["HPEXPIREAT a 4000000000000 FIELDS 1 f", [1]],
        ...watching("HPEXPIREAT a 4000000000000 FIELDS 1 f", false),
      ],
    ),
    "fails when a write leaves a watched list or sketch as it was": [
      ...watching("LTRIM a 0 -1", true),
      ["RPUSH a x", 1],
      ["PFADD z x", 1],
      ["PFADD m x", 1],
      ...["LTRIM a 0 -1", "LMOVE a a LEFT RIGHT", "PFMERGE z m"].flatMap((each) => watching(each, false)),
      ...watching("PFMERGE m z", true),
    ],
    "takes no notice of what consumers do to a watched stream": [
      ["XADD a 1-1 f v", "1-1"],
      ...watching("XGROUP CREATE a g 0", true),
      ...watching("XREADGROUP GROUP g c STREAMS a >", true),
      ...watching("XCLAIM a g d 0 1-1", true),
      ...watching("XAUTOCLAIM a g c 0 0", true),
      ...watching("XACK a g 1-1", true),
      ...watching("XGROUP SETID a g 0", true),
      ...watching("XGROUP CREATECONSUMER a g e", true),
      ...watching("XGROUP DELCONSUMER a g e", true),
      ...watching("XSETID a 1-5", true),
      ...watching("XGROUP DESTROY a g", true),
      ...watching("XADD a 2-1 f v", false),
      ...watching("XGROUP CREATE z g 0 MKSTREAM", false),
    ],
    "notices a key that came and went": [
      ["WATCH a", "OK"],
      ["SET a 1", "OK"],
      ["DEL a", 1],
      ["WATCH a", "OK"],
      ...transaction(["SET z 1"], NULL_ARRAY),
      ["EXISTS z", 0],
    ],
    "notices a flush only if the key was there": [
      ["SET m 1", "OK"],
      ...watching("FLUSHALL", true),
      ["SET a 1", "OK"],
      ...watching("FLUSHALL", false),
    ],
    "ends its watches at EXEC, DISCARD and UNWATCH": [
      ...watching("SET a 1", false),
      ...transaction([], []),
      ["WATCH a", "OK"],
      ["UNWATCH", "OK"],
      ["SET a 2", "OK"],
      ...transaction([], []),
      ["WATCH a", "OK"],
      ["MULTI", "OK"],
      ["DISCARD", "OK"],
      ["SET a 3", "OK"],
      ...transaction([], []),
    ],
  },
  { needsConnection: true },
);
