import { STEPS_PER_SECOND } from "../effort.ts";
import { COMMAND_SECONDS, MIB, SHARDS_MAX } from "../limits.ts";
import type { Settings } from "./environment.ts";

/** Each variable's default, least and greatest value. docs/shards.md says what they do. */
const VARIABLES = {
  // Of the isolate's 128 MB, it leaves 48 for the largest request's copies, 18 for connections, and the rest for code.
  SKERRY_POOL_MB: [50, 1, 511],
  // Far enough below 9 GB that writes go on while a shard splits.
  SKERRY_SPLIT_MB: [4096, 1, 8192],
  // An object takes about 1,000.
  SKERRY_SPLIT_CALLS: [600, 0, 1_000_000],
  SKERRY_SPLIT_SECONDS: [60, 1, 86_400],
  SKERRY_SHARDS_MAX: [64, 1, SHARDS_MAX],
  // What a paid plan allows unless `[limits]` says otherwise. See docs/deploying.md.
  SKERRY_SUBREQUESTS: [10_000, 0, 10_000_000],
  // The runtime resets an object whose writes have waited 30 seconds for their commit, whatever `cpu_ms` says.
  SKERRY_COMMAND_SECONDS: [COMMAND_SECONDS, 1, 25],
} as const;

export type Variable = keyof typeof VARIABLES;

export type Variables = { readonly [name in Variable]?: string | number };

export const VARIABLE_NAMES = Object.keys(VARIABLES) as Variable[];

export function readVariable(variables: Variables, name: Variable): number {
  const [usual, least, most] = VARIABLES[name];
  const value = Number(String(variables[name] ?? "") || usual);
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new RangeError(`${name} must be a whole number from ${least} to ${most}`);
}

export function readSettings(env: Variables): Settings {
  return {
    splitBytes: readVariable(env, "SKERRY_SPLIT_MB") * MIB,
    splitCallsPerSecond: readVariable(env, "SKERRY_SPLIT_CALLS"),
    splitSeconds: readVariable(env, "SKERRY_SPLIT_SECONDS"),
    shardsMax: readVariable(env, "SKERRY_SHARDS_MAX"),
    commandSteps: readVariable(env, "SKERRY_COMMAND_SECONDS") * STEPS_PER_SECOND,
    sliceBytes: 2 * MIB,
    largeKeyBytes: 32 * MIB,
  };
}
