import type { Argument } from "../../scripts/support/resp-client.ts";
import { describeComparison, type Shown } from "../support/comparison.ts";
import type { Dice } from "../support/dice.ts";

const LATITUDE_MAX = 85.05112878;
const UNITS: [string, number][] = [
  ["m", 1],
  ["KM", 1000],
  ["ft", 0.3048],
  ["Mi", 1609.34],
];

/** Random places, so that no two are equally far from anywhere. */
const SCATTERED = ["places", "{few}"];
/** Shared points, the map's limits, neighbouring scores, and scores that no GEOADD gives. */
const TIED = "tied";
const DISTANCES = "distances";

const has = (command: readonly Argument[], ...words: string[]) =>
  command.some((each) => words.includes(String(each).toUpperCase()));
const isCutBySorting = (command: readonly Argument[]) => has(command, "COUNT") && !has(command, "ANY");

/** Redis leaves the order of ties open, and so which of them COUNT keeps. Its last bits are its C library's. */
function normalize(name: string, command: readonly Argument[], reply: Shown): Shown {
  if (!Array.isArray(reply)) return reply;
  if (name === "ZRANGE" && command[1] === DISTANCES) {
    return reply.map((each, index) => (index % 2 ? Number(String(each).slice(1)).toPrecision(11) : each));
  }
  if (!/^GEO(SEARCH|RADIUS)/.test(name) || command[1] !== TIED) return reply;
  const distances = has(command, "WITHDIST") ? reply.map((each) => each[1]) : reply.length;
  if (isCutBySorting(command)) return distances;
  return has(command, "ASC", "DESC") ? [distances, reply.map(String).sort()] : reply;
}

function geography(dice: Dice) {
  const signed = (size: number) => (2 * dice.fraction() - 1) * size;
  const anywhere = () => [signed(180), signed(LATITUDE_MAX)];
  const towns = [anywhere(), anywhere(), [180, signed(70)], [signed(180), 82], [signed(180), -82], [0, 0]];
  const near = (spread: number) => {
    const [longitude, latitude] = dice.pick(towns);
    return [((longitude + signed(spread) + 540) % 360) - 180, latitude + signed(spread)];
  };
  const scattered = () => (dice.chance(0.2) ? anywhere() : near(dice.pick([0.2, 0.2, 3])));
  const limit = () => [
    dice.pick([180, -180, 0, 90, 179.999999]),
    dice.pick([LATITUDE_MAX, -LATITUDE_MAX, 0, 66, 85.051127]),
  ];
  const tied = () => dice.pick([limit, limit, () => near(0), () => near(2e-5), anywhere])();
  return { scattered, tied };
}

describeComparison("GEO", {
  steps: 2000,
  readBack: [...SCATTERED, TIED, DISTANCES].flatMap((key) => [
    ["ZRANGE", key, 0, -1, "WITHSCORES"],
    ["PEXPIRETIME", key],
  ]),
  normalize,
  commands(dice) {
    const { scattered, tied } = geography(dice);
    const key = () =>
      dice.pick([...SCATTERED, "places", "places", TIED, TIED, dice.pick(["places", "missing", "ballast"])]);
    const position = (name: string) => (name === TIED ? tied() : scattered());
    const centre = (name: string) => (dice.chance(0.8) ? position(name) : tied());
    const member = () =>
      dice.chance(0.03) ? `${"long".repeat(300)}${dice.below(9)}` : dice.below(dice.pick([30, 4000]));
    const known = () => (dice.chance(0.9) ? dice.below(30) : member());
    const metres = () =>
      dice.chance(0.1)
        ? dice.pick([0, 0, 0.1, 1e7, 2.002e7, 4.1e7, 1e300])
        : 10 ** (dice.chance(0.2) ? 4 * dice.fraction() : 3.5 + 4 * dice.fraction());
    const lengths = (count: number) => {
      const [unit, size] = dice.pick(UNITS);
      return [...Array.from({ length: count }, () => metres() / size), unit];
    };
    const area = (name: string) => [
      dice.chance(0.4) ? ["FROMMEMBER", known()] : ["FROMLONLAT", ...centre(name)],
      dice.chance(0.6) ? ["BYRADIUS", ...lengths(1)] : ["BYBOX", ...lengths(2)],
    ];
    const selection = (mayCut = true) => [
      dice.maybe(dice.pick(["ASC", "desc"])),
      dice.maybe(
        "COUNT",
        dice.pick([1, 2, 10, 10, 100, 1500, 2n ** 63n - 1n]),
        ...(mayCut && dice.chance(0.7) ? [] : ["ANY"]),
      ),
    ];
    const details = () => [dice.maybe("WITHDIST"), dice.maybe("withhash"), dice.maybe("WITHCOORD")];
    const mixed = (...groups: Argument[][]) => dice.shuffled(groups).flat();
    const radius = (suffix: string, name: string) =>
      dice.chance(0.5)
        ? [`GEORADIUS${suffix}`, name, ...centre(name), ...lengths(1)]
        : [`GEORADIUSBYMEMBER${suffix}`, name, known(), ...lengths(1)];
    const target = (name: string) => (name === TIED ? "stored" : dice.pick(["stored", "stored", "{few}"]));
    const oddScore = () =>
      dice.pick([
        -1,
        "-0",
        0.5,
        1.5,
        "inf",
        "-inf",
        1e19,
        1e30,
        -5e18,
        2 ** 52,
        2 ** 53 + 2 * dice.below(9),
        3 * 2 ** 52,
        3377699720527872.5,
        dice.fraction() * 2 ** 54,
      ]);
    const search = (name: string) => [
      "GEOSEARCH",
      name,
      ...mixed(...area(name), ...selection(), ...details()),
    ];
    const makers = [
      search,
      search,
      search,
      (name: string) => [...radius(dice.pick(["", "_RO"]), name), ...mixed(...selection(), ...details())],
      (name: string) => [
        "GEOADD",
        name,
        ...(dice.chance(0.3) ? mixed(dice.maybe(dice.pick(["NX", "xx"])), dice.maybe("CH")) : []),
        ...dice.several(1, dice.pick([1, 30, name === "places" ? 200 : 9]), () => [
          ...position(name),
          member(),
        ]),
      ],
      (name: string) =>
        dice.pick([
          ["GEODIST", name, known(), known(), ...dice.maybe(dice.pick(UNITS)[0])],
          ["GEOPOS", name, ...dice.several(0, 5, known)],
          ["GEOHASH", name, ...dice.several(0, 5, known)],
        ]),
      (name: string) => {
        const options = selection(name !== TIED);
        return dice.pick([
          ["GEOSEARCHSTORE", target(name), name, ...mixed(...area(name), ...options)],
          ["GEOSEARCHSTORE", DISTANCES, name, ...mixed(...area(name), ...options, ["STOREDIST"])],
          [...radius("", name), ...mixed(...options, ["STORE", target(name)])],
          [...radius("", name), ...mixed(...options, ["STOREDIST", DISTANCES])],
        ]);
      },
      () =>
        dice.pick([
          ["ZRANGE", dice.pick(["stored", DISTANCES]), 0, -1, "WITHSCORES"],
          ["ZADD", TIED, oddScore(), known()],
          ["ZREM", key(), member()],
          ["PEXPIREAT", "{few}", 4e12],
        ]),
    ];
    return () => dice.pick(makers)(key());
  },
  /** Garbling may break a command, but not move what it stores, nor bring ties to a key that is to have none. */
  allows([name, ...args]) {
    if (!/^geo/i.test(String(name)) || has(args, "STORE", "STOREDIST")) return false;
    if (/^geoadd/i.test(String(name))) return args[0] === TIED;
    return !/^geosearchstore/i.test(String(name)) || (args[0] === "stored" && args[1] !== TIED);
  },
});
