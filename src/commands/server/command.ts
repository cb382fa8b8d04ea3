import { fromText } from "../../bytes/bytes.ts";
import { EFFORT, spend } from "../../effort.ts";
import { Arguments } from "../../protocol/arguments.ts";
import { ReplyError, syntaxError } from "../../protocol/errors.ts";
import { type Reply, Shaped } from "../../protocol/reply.ts";
import { ARRAY_MARK, RespWriter } from "../../protocol/resp-writer.ts";
import { type Command, defineCommand, type Server } from "../command.ts";
import { defineContainer } from "../container.ts";
import { keyPositions, noKeys } from "../key-spec.ts";
import { compileCaselessPattern } from "../scan-options.ts";
import { type CatalogEntry, catalogOf } from "./catalog.ts";

/** The entries that the rest of the arguments name, or with no arguments, all at the top level. */
function* namedEntries(args: Arguments, server: Server): Iterable<CatalogEntry | undefined> {
  const catalog = catalogOf(server);
  if (args.done) yield* catalog.topLevel;
  while (!args.done) yield catalog.find(args.word());
}

const describe: Command["run"] = function* (_db, args, server): Iterable<Reply> {
  for (const entry of namedEntries(args, server)) yield entry?.info() ?? null;
};

const info = defineCommand({
  name: "COMMAND INFO",
  summary: "Returns the arity, flags and key positions of some commands, or of all.",
  syntax: "[command-name ...]",
  arity: -2,
  keys: noKeys,
  run: describe,
});

function* documentation(args: Arguments, server: Server): Iterable<Reply> {
  for (const entry of namedEntries(args, server)) if (entry) yield* entry.docs();
}

const docs = defineCommand({
  name: "COMMAND DOCS",
  summary: "Returns the summary and arguments of some commands, or of all.",
  syntax: "[command-name ...]",
  arity: -2,
  keys: noKeys,
  run: (_db, args, server) => new Shaped("map", documentation(args, server)),
});

const count = defineCommand({
  name: "COMMAND COUNT",
  summary: "Returns the number of commands.",
  syntax: "",
  arity: 2,
  keys: noKeys,
  run: (_db, _args, server) => catalogOf(server).topLevel.length,
});

function readFilter(args: Arguments): (entry: CatalogEntry) => boolean {
  if (args.done) return () => true;
  if (args.remaining !== 3 || !args.take("FILTERBY")) throw syntaxError();
  if (args.take("MODULE")) return () => false;
  if (args.take("ACLCAT")) {
    const category = args.word().toLowerCase();
    return (entry) => entry.categories.includes(category);
  }
  if (!args.take("PATTERN")) throw syntaxError();
  const pattern = compileCaselessPattern(args.text());
  return (entry) => pattern.matches(fromText(entry.name));
}

const list = defineCommand({
  name: "COMMAND LIST",
  summary: "Lists the names of commands and subcommands.",
  syntax: "[FILTERBY <MODULE module-name | ACLCAT category | PATTERN pattern>]",
  arity: -2,
  keys: noKeys,
  run(_db, args, server) {
    const { all } = catalogOf(server);
    spend(all.length * EFFORT.entry);
    return all.filter(readFilter(args)).map((entry) => entry.name);
  },
});

const writer = new RespWriter();

/** The rest of the arguments, as a command of their own. */
function readCommand(args: Arguments): Arguments {
  writer.clear().header(ARRAY_MARK, args.remaining);
  while (!args.done) writer.bulk(args.bytes());
  const command = new Arguments();
  command.load(writer.take(), 0);
  command.position = 0;
  return command;
}

function* keysOf(outer: Arguments, server: Server, withFlags: boolean): Iterable<Reply> {
  const args = readCommand(outer);
  const catalog = catalogOf(server);
  const name = args.word();
  let entry = name.includes("|") ? undefined : catalog.find(name);
  if (entry?.command.subcommands && !args.done) entry = catalog.find(`${name}|${args.word()}`);
  if (!entry) throw new ReplyError("ERR Invalid command specified");
  if (!entry.hasKeys) throw new ReplyError("ERR The command has no key arguments");
  try {
    server.resolve(args);
  } catch {
    throw new ReplyError("ERR Invalid number of arguments specified for command");
  }
  const { keys } = entry.command;
  const positions = keyPositions(keys, args);
  const isMalformed = positions.length === 0 || (keys.counted && keys.movable?.(args).length === 0);
  // A script needs no keys.
  if (isMalformed && entry.group !== "scripting") {
    throw new ReplyError("ERR Invalid arguments specified for command");
  }
  for (const position of positions) yield withFlags ? [args.at(position), entry.keyFlags] : args.at(position);
}

const getkeys = defineCommand({
  name: "COMMAND GETKEYS",
  summary: "Returns the keys among a command's arguments.",
  syntax: "command [arg ...]",
  arity: -3,
  keys: noKeys,
  run: (_db, args, server) => keysOf(args, server, false),
});

const getkeysandflags = defineCommand({
  ...getkeys,
  name: "COMMAND GETKEYSANDFLAGS",
  summary: "Returns a command's keys, each with RW if the command may write any, and otherwise RO.",
  run: (_db, args, server) => keysOf(args, server, true),
});

export const command = defineContainer(
  "COMMAND",
  "Describes the commands.",
  [count, docs, getkeys, getkeysandflags, info, list],
  describe,
);
