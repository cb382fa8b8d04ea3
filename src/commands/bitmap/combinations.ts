/** Commands that combine whole bitmaps. */
import { BITOP_SOURCES_MAX, GRID_CELLS_MAX, GRID_CHUNK_PAIRS_MAX } from "../../limits.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError, syntaxError } from "../../protocol/errors.ts";
import type { BitSource } from "../../storage/bit-source.ts";
import { BIT_OPERATORS, type BitOperator, type BitRule } from "../../storage/combiner.ts";
import type { Keyspace } from "../../types/keyspace.ts";
import { combinationOf, openString, storeCombination } from "../../types/string.ts";
import { defineCommand } from "../command.ts";
import { readAtLeast } from "../counts.ts";
import { type KeySpec, keyRange } from "../key-spec.ts";

const PLAIN_OPERATORS = BIT_OPERATORS.filter((operator) => operator !== "ATLEAST").join("|");

/** Every argument after the operator, but for the number that ATLEAST has at `thresholdPosition`. */
function keysAround(thresholdPosition: number): KeySpec {
  return { ...keyRange(2, -1), except: (args) => (args.is(1, "ATLEAST") ? thresholdPosition : undefined) };
}

export function checkSourceCount(count: number): void {
  if (count <= BITOP_SOURCES_MAX) return;
  throw new ReplyError(`ERR too many source keys. The limit is ${BITOP_SOURCES_MAX}: combine them in groups`);
}

function readOperator(args: Arguments): BitOperator {
  const operator = BIT_OPERATORS.find((each) => args.take(each));
  if (!operator) throw syntaxError();
  return operator;
}

/** Reads the number of an ATLEAST, and checks that the keys that are left suit the operator. */
function readRule(args: Arguments, name: string, operator: BitOperator): BitRule {
  const threshold = operator === "ATLEAST" ? readAtLeast(args, 1, "ERR ATLEAST needs a positive integer") : 0;
  if (args.done) throw new ReplyError(`ERR ${name} ATLEAST must be called with at least one source key.`);
  if (operator === "NOT" && args.remaining > 1) {
    throw new ReplyError(`ERR ${name} NOT must be called with a single source key.`);
  }
  if (["DIFF", "DIFF1", "ANDOR"].includes(operator) && args.remaining < 2) {
    throw new ReplyError(`ERR ${name} ${operator} must be called with at least two source keys.`);
  }
  checkSourceCount(args.remaining);
  return { operator, threshold: Math.min(threshold, args.remaining + 1) };
}

export const bitop = defineCommand({
  name: "BITOP",
  summary: "Stores a bitwise combination of strings and returns its length.",
  syntax: `<${PLAIN_OPERATORS} destination | ATLEAST destination count> key [key ...]`,
  arity: -4,
  keys: keysAround(3),
  writes: true,
  grows: true,
  run(db, args) {
    const operator = readOperator(args);
    const destination = args.bytes();
    return storeCombination(db, destination, readRule(args, "BITOP", operator), args.list());
  },
});

export const bitopcount = defineCommand({
  name: "BITOPCOUNT",
  summary: "Counts the ones in a bitwise combination of strings, without storing it.",
  syntax: `<${PLAIN_OPERATORS} | ATLEAST count> key [key ...]`,
  arity: -3,
  keys: keysAround(2),
  run(db, args) {
    const rule = readRule(args, "BITOPCOUNT", readOperator(args));
    return db.store.countCombination(combinationOf(db, rule, args.list()));
  },
});

/** A grid's rows or its columns. */
function openSide(db: Keyspace, keys: readonly Uint8Array[]): { sources: BitSource[]; chunks: number[] } {
  const chunks: number[] = [];
  const sources = keys.map((key) => {
    const bitmap = openString(db, key);
    chunks.push(bitmap.chunkCount);
    return bitmap.bitSource;
  });
  return { sources, chunks };
}

function checkGridWork(rowChunks: readonly number[], columnChunks: readonly number[]): void {
  let pairs = 0;
  for (const row of rowChunks) for (const column of columnChunks) pairs += Math.min(row, column);
  if (pairs <= GRID_CHUNK_PAIRS_MAX) return;
  throw new ReplyError(
    `ERR the grid is too much work. The limit is ${GRID_CHUNK_PAIRS_MAX} pairs of 8 KiB chunks: ask for fewer rows at a time`,
  );
}

export const bitgrid = defineCommand({
  name: "BITGRID",
  summary: "Counts the ones that each row's bitmap shares with each column's. The rows' keys come first.",
  syntax: "numrows key [key ...]",
  arity: -4,
  keys: keyRange(2, -1),
  run(db, args) {
    const rowCount = readAtLeast(args, 1, "ERR numrows should be greater than 0");
    if (rowCount >= args.remaining) throw new ReplyError("ERR numrows must leave at least one column key");
    checkSourceCount(args.remaining);
    if (rowCount * (args.remaining - rowCount) > GRID_CELLS_MAX) {
      throw new ReplyError(
        `ERR too many cells. The limit is ${GRID_CELLS_MAX}: ask for fewer rows at a time`,
      );
    }
    const rows = openSide(db, args.list(rowCount));
    const columns = openSide(db, args.list());
    checkGridWork(rows.chunks, columns.chunks);
    return db.store.countGrid(rows.sources, columns.sources);
  },
});
