import type { Command } from "../command.ts";
import { counterCommands } from "./counters.ts";
import { getCommands } from "./get.ts";
import { increx } from "./increx.ts";
import { lcs } from "./lcs.ts";
import { multipleCommands } from "./multiple.ts";
import { rangeCommands } from "./ranges.ts";
import { setCommands } from "./set.ts";

export const stringCommands: readonly Command[] = [
  ...setCommands,
  ...getCommands,
  ...multipleCommands,
  ...rangeCommands,
  ...counterCommands,
  increx,
  lcs,
];
