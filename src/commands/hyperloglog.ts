import type { Command } from "./command.ts";

export const hyperLogLogCommands: readonly Command[] = [];
