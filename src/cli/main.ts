/** The `skerry` command. */
import { Command } from "commander";
import { addServeCommand } from "./serve.ts";
import { UsageError } from "./usage-error.ts";

const program = new Command("skerry").showSuggestionAfterError(false);
addServeCommand(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  program.error(`error: ${error.message}`);
}
