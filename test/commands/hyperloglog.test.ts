import { describeContract, error, type Step, WRONGTYPE } from "../support/contract.ts";

const NOT_A_SKETCH = error("WRONGTYPE Key is not a valid HyperLogLog string value.");
const CORRUPT = error("INVALIDOBJ Corrupted HLL object detected");

const STALE = "0000000000000080";
const sketch = (encoding: string, body: string, count = STALE) =>
  Buffer.from(`48594c4c${encoding}000000${count}${body}`, "hex");
const numbered = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => prefix + index);
const addDay = (day: number): Step => [["PFADD", `day${day}`, ...numbered(`${day}:`, 4000)], 1];

const DAYS = Array.from({ length: 45 }, (_, day) => `day${day}`);
const countDays = (expected: number): Step => [["PFCOUNT", ...DAYS], expected];

describeContract("HyperLogLog", {
  "reports whether an element changed the sketch": [
    ["PFCOUNT visitors", 0],
    ["PFADD visitors", 1],
    ["PFADD visitors", 0],
    ["PFADD visitors x y z", 1],
    ["PFADD visitors z x", 0],
    ["PFCOUNT visitors", 3],
    ["TYPE visitors", "string"],
    ["PFDEBUG DECODE visitors", "Z:8581 v:1,1 Z:6350 v:3,1 Z:1441 v:2,1 z:9"],
  ],
  "hashes empty and long elements as Redis does": [
    [["PFADD", "long", "", "x".repeat(8192), "y".repeat(20_003)], 1],
    ["PFDEBUG DECODE long", "Z:4822 v:1,1 Z:94 v:4,1 Z:1020 v:2,1 Z:10445"],
  ],
  "turns dense when it would pass 3,000 bytes": [
    [["PFADD", "users", ...numbered("u", 1688)], 1],
    ["STRLEN users", 3000],
    ["PFDEBUG ENCODING users", "sparse"],
    ["PFCOUNT users", 1687],
    ["PFADD users u1688", 1],
    ["STRLEN users", 12_304],
    ["PFDEBUG ENCODING users", "dense"],
    ["PFCOUNT users", 1688],
    ["PFADD users u7", 0],
  ],
  "counts and merges dense sketches, with and without an expiry": [
    ...[0, 1, 2, 3, 4].map(addDay),
    ["PEXPIREAT day1 4000000000000", 1],
    ["PFCOUNT day0", 4004],
    ["PFCOUNT day0 day1 day2 missing day3 day4", 19_965],
    ["PFMERGE day1 day0 day2 day3 day4 day1", "OK"],
    ["PFCOUNT day1", 19_965],
    ["PEXPIRETIME day1", 4_000_000_000_000],
    ["PFADD few x y z", 1],
    ["PFCOUNT day0 few", 4008],
  ],
  "sees every kind of change between two counts of many sketches": [
    ...DAYS.flatMap((day): Step[] => [
      [`PFADD ${day} ${day}`, 1],
      [`PFDEBUG TODENSE ${day}`, 1],
    ]),
    countDays(45),
    countDays(45),
    ["PFADD day3 x", 1],
    countDays(46),
    ["PFADD day40 a", 1],
    countDays(47),
    ["COPY day8 day7 REPLACE", 1],
    countDays(46),
    ["RENAME day44 day43", "OK"],
    countDays(45),
    [["SETRANGE", "day3", 16, "\0".repeat(12_288)], 12_304],
    countDays(43),
    ["PEXPIREAT day9 1", 1],
    countDays(42),
  ],
  "keeps a merge of sparse sketches sparse, and adds to its destination": [
    ["PFMERGE empty missing", "OK"],
    ["STRLEN empty", 18],
    ["PFADD left x y", 1],
    ["PFADD right z", 1],
    ["PFMERGE left right", "OK"],
    ["PFDEBUG DECODE left", "Z:8581 v:1,1 Z:6350 v:3,1 Z:1441 v:2,1 z:9"],
    ["PFDEBUG TODENSE right", 1],
    ["PFDEBUG TODENSE right", 0],
    ["PFMERGE left right", "OK"],
    ["PFDEBUG ENCODING left", "dense"],
    ["PFCOUNT left", 3],
  ],
  "trusts a cached count until the sketch changes": [
    [["SET", "moved", sketch("01", "7fff", "0500000000000000")], "OK"],
    ["PFCOUNT moved", 5],
    ["PFCOUNT moved moved", 0],
    ["PFADD moved x", 1],
    ["PFCOUNT moved", 1],
  ],
  "works on a sketch that was built in pieces": [
    [["SET", "pieces", sketch("00", "")], "OK"],
    [["SETRANGE", "pieces", 12_303, "\0"], 12_304],
    ["PFADD pieces x y z", 1],
    ["PFCOUNT pieces", 3],
    addDay(0),
    ["PFCOUNT day0 day0 day0 day0 pieces", 4008],
    ["PFMERGE pieces day0", "OK"],
    ["PFCOUNT pieces", 4008],
  ],
  "lists every register, and leaves the sketch dense": [
    [["SET", "first", sketch("01", "897ffd")], "OK"],
    ["PFDEBUG GETREG first", [3, 3, ...Array(16_382).fill(0)]],
    ["PFDEBUG DECODE first", error("ERR HLL encoding is not sparse")],
    ["PFDEBUG other first", error("ERR Unknown PFDEBUG subcommand 'other'")],
    ["PFDEBUG other missing", error("ERR The specified key does not exist")],
  ],
  "refuses other strings and other types": [
    ["SET text HYLL", "OK"],
    ["PFADD text x", NOT_A_SKETCH],
    [["SET", "short", sketch("00", "7fff")], "OK"],
    ["PFCOUNT short", NOT_A_SKETCH],
    [["SET", "unknown", sketch("02", "7fff")], "OK"],
    ["PFMERGE merged unknown", NOT_A_SKETCH],
    ["ZADD ranks 1 a", 1],
    ["PFCOUNT missing ranks", WRONGTYPE],
    ["EXISTS merged", 0],
  ],
  "refuses runs that do not cover the registers exactly": [
    ...["", "7ffe", "7fff80", "7ffe81", "7f", "7fff".repeat(50)].flatMap((body): Step[] => [
      [["SET", "broken", sketch("01", body)], "OK"],
      ["PFCOUNT broken", CORRUPT],
      ["PFMERGE merged broken", CORRUPT],
      ["PFDEBUG TODENSE broken", CORRUPT],
    ]),
    ["SETRANGE broken 1000000 x", 1_000_001],
    ["PFCOUNT broken", CORRUPT],
    [["SET", "broken", sketch("01", "00")], "OK"],
    ["PFADD broken x", CORRUPT],
    ["EXISTS merged", 0],
  ],
  "estimates forged registers as Redis does": [
    [["SET", "forged", sketch("00", "288aa2".repeat(4096))], "OK"],
    ["PFCOUNT forged", 12_994_641_697_113_596n],
    [["SET", "forged", sketch("00", "ff".repeat(12_288))], "OK"],
    ["PFCOUNT forged", -(2n ** 63n)],
  ],
  "passes its own checks": [["PFSELFTEST", "OK"]],
});
