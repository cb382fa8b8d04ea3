import { syntaxError } from "../../protocol/errors.ts";
import { defineCommand } from "../command.ts";
import { defineContainer } from "../container.ts";
import { keyRange, noKeys } from "../key-spec.ts";

export const dbsize = defineCommand({
  name: "DBSIZE",
  summary: "Returns the number of keys.",
  syntax: "",
  arity: 1,
  keys: noKeys,
  needs: "all keys",
  scope: "database",
  run: (db) => db.size,
});

export const time = defineCommand({
  name: "TIME",
  summary: "Returns the Unix time as seconds and microseconds, to the millisecond.",
  syntax: "",
  arity: 1,
  keys: noKeys,
  run: ({ now }) => [String(Math.floor(now / 1000)), String((now % 1000) * 1000)],
});

/** As in Redis, though a sample here is a leaf of the tree. */
const USUAL_SAMPLES = 5;

const usage = defineCommand({
  name: "MEMORY USAGE",
  summary: "Returns the bytes that a key and its value take in storage.",
  syntax: "key [SAMPLES count]",
  arity: -3,
  keys: keyRange(2, 2),
  run(db, args) {
    const key = args.bytes();
    let samples = USUAL_SAMPLES;
    while (!args.done) {
      samples = args.take("SAMPLES") ? args.number() : -1;
      if (samples < 0) throw syntaxError();
    }
    const slot = db.slot(key);
    return slot.exists ? slot.estimateBytes(samples || Number.POSITIVE_INFINITY) : null;
  },
});

export const memory = defineContainer("MEMORY", "Reports the space that data takes.", [usage]);
