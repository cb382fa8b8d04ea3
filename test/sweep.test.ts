import { describe, expect, it } from "vitest";
import { ReplyCounter } from "../scripts/support/reply-counter.ts";
import { withRegions } from "../scripts/support/results.ts";
import { families, namesIn, SKIPPED } from "../scripts/sweep/cases/index.ts";
import { assertAlike, assertWorked } from "../scripts/sweep/checks.ts";
import { drawBurst } from "../scripts/sweep/draw.ts";
import { growthsOf, type Result } from "../scripts/sweep/findings.ts";
import { groups } from "../src/commands/table.ts";

describe("the sweep's cases", () => {
  const inTable = Object.values(groups)
    .flat()
    .flatMap((command) => [command, ...(command.subcommands ?? [])])
    .filter(({ subcommands, arity }) => !subcommands || Math.abs(arity) === 1)
    .map(({ name }) => name.replace(/.* HELP$/, "HELP"));
  const timed = new Set(Object.values(families).flat().flatMap(namesIn));

  it("time every command, or give the reason why not", () => {
    expect(inTable.filter((name) => timed.has(name) === name in SKIPPED)).toEqual([]);
  });

  it("name no command that the table lacks", () => {
    expect([...timed, ...Object.keys(SKIPPED)].filter((name) => !inTable.includes(name))).toEqual([]);
  });

  it.each([10, 1000, 1_000_000])("touch no member twice in a burst, at size %d", (size) => {
    expect(new Set(drawBurst(size, 1000).map(({ copy, index }) => `${copy} ${index}`)).size).toBe(1000);
  });
});

describe("the sweep's checks", () => {
  it("let replies overtake each other, but not differ", () => {
    assertAlike({}, [1, ["a", "b"]], [["a", "b"], 1]);
    expect(() => assertAlike({}, [["a", "b"]], [["b", "a"]])).toThrow("Skerry replied");
    const at = (name: string, distance: string) => [[[name, distance]]];
    assertAlike({ differs: "ties" }, at("a", "1.5"), at("b", "1.5"));
    expect(() => assertAlike({ differs: "ties" }, at("a", "1.5"), at("a", "1.6"))).toThrow("Skerry replied");
    expect(() => assertAlike({ differs: "content" }, ["a"], [null])).toThrow("Skerry replied");
  });

  it("refuse a case whose data ran out", () => {
    expect(() => assertWorked({ before: "RPUSH $key $fresh" }, 1, 1000)).toThrow("found no data");
  });

  it.each([
    ["O(log(N))", true, true],
    ["O(N) where N is the set cardinality.", true, false],
    ["O(N) where N is the number of members to be removed.", false, true],
  ])("judge linear growth against %s", (complexity, linear, isTooSteep) => {
    const at = (size: number): Result => ({
      ...{ family: "", line: "", data: "", transport: "resp", cache: "warm", shards: 1, steps: 1, rounds: 1 },
      ...{ size, complexity, linear, skerry: { wall: size, cpu: size } },
    });
    expect(growthsOf([at(1000), at(100_000)])).toMatchObject([{ skerry: 100, isTooSteep }]);
  });
});

it("counts replies to their last byte, wherever they are cut", () => {
  const bytes = Buffer.from(
    "+OK 1\r\n:-2\r\n*3\r\n$-1\r\n*0\r\n*1\r\n$0\r\n\r\n*-1\r\n-ERR 5\r\n$4\r\n:1\r\n\r\n",
  );
  for (let cut = 0; cut < bytes.length; cut++) {
    const counter = new ReplyCounter(6);
    expect([counter.push(bytes.subarray(0, cut)), counter.push(bytes.subarray(cut))]).toEqual([false, true]);
  }
});

it("rewrites a page's marked regions and nothing else", () => {
  const page = "a\n<!-- x -->\nold\n<!-- /x -->\nb";
  expect(withRegions(page, { x: "$& new" })).toBe("a\n<!-- x -->\n\n$& new\n\n<!-- /x -->\nb");
  expect(() => withRegions(page, { y: "" })).toThrow("no region");
});
