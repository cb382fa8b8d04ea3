import type { Command } from "../command.ts";
import { counterCommands } from "./counters.ts";
import { rangeCommands } from "./ranges.ts";
import { get, set } from "./set.ts";

export const stringCommands: readonly Command[] = [set, get, ...rangeCommands, ...counterCommands];
