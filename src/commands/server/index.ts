import type { Command } from "../command.ts";
import { flushall, flushdb } from "./flush.ts";
import { info } from "./info.ts";

export const serverCommands: readonly Command[] = [flushall, flushdb, info];
