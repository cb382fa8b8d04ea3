import { wrongArity } from "../protocol/errors.ts";
import { Status } from "../protocol/reply.ts";
import { type Command, defineCommand } from "./command.ts";
import { noKeys } from "./key-spec.ts";

/** A command that is a family of subcommands, with a HELP written from their records. */
export function defineContainer(
  name: string,
  summary: string,
  members: readonly Command[],
  runBare?: Command["run"],
): Command {
  const help = defineCommand({
    name: `${name} HELP`,
    summary: "Lists the subcommands.",
    syntax: "",
    arity: 2,
    keys: noKeys,
    run: () =>
      [
        `${name} <subcommand> [<arg> [value] [opt] ...]. Subcommands are:`,
        ...subcommands.flatMap((each) => [
          `${each.name.slice(name.length + 1)} ${each.syntax}`.trimEnd(),
          `    ${each.summary}`,
        ]),
      ].map((line) => new Status(line)),
  });
  const subcommands: readonly Command[] = [...members, help];
  const refuse = (): never => {
    throw wrongArity(name);
  };
  const arity = runBare ? -1 : -2;
  return defineCommand({
    name,
    summary,
    syntax: "",
    arity,
    keys: noKeys,
    subcommands,
    run: runBare ?? refuse,
  });
}
