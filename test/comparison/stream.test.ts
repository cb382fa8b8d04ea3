import type { Argument } from "../../scripts/support/resp-client.ts";
import { describeComparison, type Family, type Shown } from "../support/comparison.ts";
import type { Dice } from "../support/dice.ts";

const KEYS = ["a", "{tag}b"];
/** Its IDs lie in the future, so that "*" does not depend on the clock. */
const FUTURE_KEY = "future";
const FUTURE = 4e12;
/** Its IDs lie at the ends of 64 bits and of a double's integers. */
const EDGE_KEY = "edge";
const ALL_KEYS = [...KEYS, FUTURE_KEY, EDGE_KEY];
const GROUPS = ["g", "g\0h", "streams"];
const CONSUMERS = ["ann", "bob", "", "c".repeat(1200)];
/** An idle time that no test reaches by waiting. */
const LONG_IDLE = 1e9;
const HALVES = [0, 1, 2n ** 53n - 1n, 2n ** 53n, 2n ** 63n - 1n, 2n ** 63n, 2n ** 64n - 2n, 2n ** 64n - 1n];

/** Whether a reply's number is a time or an idle time, and so only its rough size counts. */
function roughTime(value: Shown): Shown {
  if (typeof value !== "number" || value < 0) return value;
  return value < LONG_IDLE ? "small" : "large";
}

function roughAt(index: number) {
  return (row: Shown) =>
    Array.isArray(row) && row.length > index ? row.with(index, roughTime(row[index])) : row;
}

function normalizeInfo(reply: Shown): Shown {
  if (!Array.isArray(reply)) return reply;
  return reply.map((value, index) => {
    const field = reply[index - 1];
    if (field === "$radix-tree-nodes") return typeof value;
    if (/^\$(idle|inactive|seen-time|active-time)$/.test(String(field))) return roughTime(value);
    if (field !== "$pending" || !Array.isArray(value)) return normalizeInfo(value);
    return value.map((row) => roughAt((row as Shown[]).length - 2)(row));
  });
}

function dependsOnClock(words: string[]): boolean {
  const isShort = (word: string | undefined) => Number(word) > 0 && Number(word) < LONG_IDLE;
  if (words[0].endsWith("CLAIM") && isShort(words[4])) return true;
  if (words.some((word, index) => /^(IDLE|CLAIM)$/.test(word) && isShort(words[index + 1]))) return true;
  if (words.includes("*")) return words[1] !== "FUTURE" || words[2] !== "NOMKSTREAM";
  return words.includes("FUTURE") && /^X(ADD|SETID|GROUP)$/.test(words[0]);
}

const shared: Omit<Family, "commands"> = {
  readBack: ALL_KEYS.flatMap((key) => [
    ["XINFO", "STREAM", key, "FULL", "COUNT", 0],
    ["PEXPIRETIME", key],
  ]),
  allows(command) {
    const words = command.map((each) => String(each).toUpperCase());
    // A huge ID would end a stream's adds, and a huge count of entries added overflows in Redis.
    const isHuge = /^X(ADD|SETID)$/.test(words[0]) && words.some((word) => word.startsWith("92233"));
    return words[0].startsWith("X") && !isHuge && !dependsOnClock(words);
  },
  normalize(name, _command, reply) {
    if (!Array.isArray(reply)) return reply;
    if (name === "XINFO") return normalizeInfo(reply);
    if (name === "XPENDING") return Array.isArray(reply[0]) ? reply.map(roughAt(2)) : reply;
    if (name !== "XREADGROUP") return reply;
    return (reply as Shown[][][]).map(([key, entries]) => [key, entries.map(roughAt(2))]);
  },
};

interface Mix {
  /** Of every 100 commands, how many are plain adds. */
  readonly adds: number;
  /** How far back from the newest entry IDs and lengths reach. */
  readonly reach: number;
}

function streamCommands(dice: Dice, { adds, reach }: Mix): () => Argument[] {
  const clocks = new Map(KEYS.map((key) => [key, 1]));
  let key = KEYS[0];
  let valueBytes = 0;
  const clock = () => clocks.get(key) ?? 0;
  const group = () => dice.pick([GROUPS[0], dice.pick(GROUPS)]);
  const consumer = () => dice.pick([CONSUMERS[0], CONSUMERS[1], dice.pick(CONSUMERS)]);
  const edgeId = () =>
    `${dice.pick(HALVES)}${dice.pick(["", `-${dice.pick(HALVES)}`, `-${dice.pick(HALVES)}`])}`;
  const id = () => {
    if (key === EDGE_KEY) return edgeId();
    if (key === FUTURE_KEY) return `${FUTURE}-${dice.below(30)}`;
    const time = Math.max(0, clock() + 1 - dice.below(dice.pick([4, reach / 4, reach])));
    return dice.pick([`${time}`, `${time}-0`, `${time}-${dice.below(3)}`]);
  };
  const newId = () => {
    if (key === EDGE_KEY) return dice.chance(0.3) ? `${dice.pick(HALVES)}-*` : edgeId();
    if (key === FUTURE_KEY) return `${FUTURE}-*`;
    clocks.set(key, clock() + (dice.chance(0.8) ? 1 : 0));
    return dice.chance(0.97) ? `${clock()}-*` : `${clock()}-${dice.pick([0, 200, 5000, 2 ** 40])}`;
  };
  const ids = () => dice.several(1, 5, id);
  const idBlock = (list = ids()) => ["IDS", list.length, ...list];
  const edge = (end: string) => dice.pick([end, end, id(), `(${id()}`]);
  const count = () => dice.maybe("COUNT", dice.pick([0, 1, 2, 3, 10, 40]));
  const idle = () => dice.pick([0, 0, LONG_IDLE]);
  const policy = () => dice.maybe(dice.pick(["KEEPREF", "DELREF", "acked", "ACKED"]));
  const value = () =>
    dice.chance(0.3)
      ? BigInt.asIntN(
          64,
          dice.pick([1n, -1n]) * 2n ** BigInt(dice.pick([0, 7, 12, 15, 23, 31, 63])) - BigInt(dice.below(2)),
        )
      : "v".repeat(dice.chance(0.004) ? 5000 : dice.below(valueBytes));
  const body = () =>
    dice.chance(0.8)
      ? ["f", value(), "7", value()]
      : dice.several(1, dice.pick([2, 2, 2, 70]), () => [dice.pick(["f", "7"]), value()]);
  const trimming = () => {
    const approximate = dice.chance(0.6);
    const kept = dice.chance(0.1) ? dice.below(reach / 4) : dice.between(reach / 2, reach);
    const oldest = dice.chance(0.1) ? id() : Math.max(0, clock() - kept);
    const sign = approximate ? ["~"] : dice.maybe("=");
    const bound = dice.chance(0.5) ? ["MAXLEN", ...sign, kept] : ["MINID", ...sign, oldest];
    return [
      ...bound,
      ...(approximate ? dice.maybe("LIMIT", dice.pick([0, 1, 30, 100, 150])) : []),
      ...policy(),
    ];
  };
  const streams = (start: () => Argument) => {
    const keys = [key, ...(dice.chance(0.3) ? [dice.pick(KEYS)] : [])];
    return ["STREAMS", ...keys, ...keys.map(start)];
  };
  const entriesRead = () => dice.maybe("ENTRIESREAD", dice.between(-1, reach));
  const claimOption = () =>
    dice.pick([
      ["IDLE", dice.pick([0, -5, 2 * LONG_IDLE])],
      ["TIME", dice.pick([0, 1000, 2000, -1, FUTURE])],
      ["RETRYCOUNT", dice.pick([-1, 0, 5, 2n ** 63n - 1n])],
      ["LASTID", id()],
      ["FORCE"],
      ["JUSTID"],
    ]);
  const readGroup = () => [
    ...["XREADGROUP", "GROUP", group(), consumer(), ...count()],
    ...(dice.chance(0.3) ? ["CLAIM", idle()] : []),
    ...(dice.chance(0.2) ? ["NOACK"] : []),
    ...streams(() => dice.pick([">", ">", ">", ">", 0, id()])),
  ];
  const idempotentAdd = () => [
    ...["XADD", FUTURE_KEY, "NOMKSTREAM"],
    ...dice.pick([["IDMP", dice.pick(["p", "q"]), dice.below(6)], ["IDMPAUTO", dice.pick(["p", "r"])], []]),
    ...dice.maybe("MAXLEN", 20),
    ...[
      "*",
      ...dice
        .shuffled([
          ["x", dice.below(3)],
          ["y", dice.below(2)],
        ])
        .flat(),
    ],
  ];
  const rare = [
    () => ["DEL", dice.pick([key, EDGE_KEY, EDGE_KEY])],
    () => ["DEL", EDGE_KEY],
    () => ["SET", EDGE_KEY, "text"],
    () => ["EXPIREAT", key, 4e9],
    () => ["COPY", KEYS[0], EDGE_KEY, "REPLACE"],
    () => ["XGROUP", "DESTROY", key, group()],
    () => ["XGROUP", "DELCONSUMER", key, group(), consumer()],
    () => ["XGROUP", "CREATECONSUMER", key, group(), consumer()],
    () => [
      "XCFGSET",
      FUTURE_KEY,
      ...dice.maybe("IDMP-MAXSIZE", dice.between(0, 4)),
      ...dice.maybe("IDMP-DURATION", 900),
    ],
    () => ["XLEN", key],
  ];
  const makers = [
    () => ["XADD", key, ...dice.maybe("NOMKSTREAM"), ...trimming(), newId(), ...body()],
    () => ["XTRIM", key, ...trimming()],
    idempotentAdd,
    () => ["XRANGE", key, edge("-"), edge("+"), ...count()],
    () => ["XREVRANGE", key, edge("+"), edge("-"), ...count()],
    () => ["XREAD", ...count(), ...streams(() => dice.pick([id(), id(), "$", "+"]))],
    () =>
      dice.pick([
        ["XDEL", key, ...ids()],
        ["XDELEX", key, ...policy(), ...idBlock()],
      ]),
    () => ["XACKDEL", key, group(), ...policy(), ...idBlock()],
    () =>
      key === FUTURE_KEY
        ? ["XLEN", key]
        : [
            "XSETID",
            key,
            id(),
            ...dice.maybe("ENTRIESADDED", dice.below(reach * 3)),
            ...dice.maybe("MAXDELETEDID", id()),
          ],
    () => [
      "XGROUP",
      "CREATE",
      key,
      group(),
      dice.pick([0, "$", id()]),
      ...(key === FUTURE_KEY ? [] : dice.maybe("MKSTREAM")),
      ...entriesRead(),
    ],
    () => ["XGROUP", "SETID", key, group(), dice.pick([0, "$", id(), id()]), ...entriesRead()],
    readGroup,
    readGroup,
    readGroup,
    () => ["XACK", key, group(), ...dice.several(1, 30, id)],
    () => [
      ...["XNACK", key, group(), dice.pick(["SILENT", "fail", "FATAL"]), ...idBlock()],
      ...dice.several(0, 1, () => dice.pick([["FORCE"], ["RETRYCOUNT", dice.below(4)]])),
    ],
    () => [
      "XPENDING",
      key,
      group(),
      ...dice.maybe(
        ...dice.maybe("IDLE", idle()),
        edge("-"),
        edge("+"),
        dice.below(30),
        ...dice.maybe(consumer()),
      ),
    ],
    () => ["XCLAIM", key, group(), consumer(), idle(), ...ids(), ...dice.several(0, 3, claimOption)],
    () => ["XAUTOCLAIM", key, group(), consumer(), idle(), edge("-"), ...count(), ...dice.maybe("JUSTID")],
    () => ["XINFO", "STREAM", key, ...dice.maybe("FULL", ...count())],
    () => ["XINFO", "GROUPS", key],
    () => ["XINFO", "CONSUMERS", key, group()],
    () => dice.pick(rare)(),
  ];
  return () => {
    if (dice.chance(0.005)) valueBytes = dice.pick([0, 10, 70, 140, 600]);
    key = dice.pick([KEYS[0], KEYS[0], KEYS[0], dice.pick(ALL_KEYS)]);
    return dice.below(100) < adds ? ["XADD", key, newId(), ...body()] : dice.pick(makers)();
  };
}

describeComparison("short streams", {
  ...shared,
  commands: (dice) => streamCommands(dice, { adds: 20, reach: 16 }),
});

describeComparison("streams of many nodes", {
  ...shared,
  steps: 6000,
  commands: (dice) => streamCommands(dice, { adds: 85, reach: 1200 }),
});
