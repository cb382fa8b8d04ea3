import type { Command } from "../command.ts";
import { zadd, zcard, zincrby, zmscore, zrank, zrem, zrevrank, zscore } from "./members.ts";
import { rangeCommands } from "./ranges.ts";

export const sortedSetCommands: readonly Command[] = [
  zadd,
  zincrby,
  zrem,
  zcard,
  zscore,
  zmscore,
  zrank,
  zrevrank,
  ...rangeCommands,
];
