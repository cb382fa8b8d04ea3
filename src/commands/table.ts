import { type Arguments, SKETCHES, sketchOf } from "../protocol/arguments.ts";
import { quoted, ReplyError, wrongArity } from "../protocol/errors.ts";
import { INTERNAL_MARK } from "../protocol/items.ts";
import { absenceOf } from "./absent.ts";
import { dropDatabase, revokeToken } from "./access.ts";
import { restoreKey, restorePart } from "./backup/restore.ts";
import { bitmapCommands } from "./bitmap/index.ts";
import { bloomCommands } from "./bloom/index.ts";
import { client } from "./client.ts";
import type { Command } from "./command.ts";
import { connectionCommands } from "./connection.ts";
import { geoCommands } from "./geo/index.ts";
import { hashCommands } from "./hash/index.ts";
import { hyperLogLogCommands } from "./hyperloglog.ts";
import { idMapCommands } from "./id-map.ts";
import { keyCommands } from "./keys/index.ts";
import { listCommands } from "./list/index.ts";
import { pubsubCommands } from "./pubsub.ts";
import { scriptingCommands } from "./scripting/index.ts";
import { serverCommands } from "./server/index.ts";
import { setCommands } from "./set/index.ts";
import { sortedSetCommands } from "./sorted-set/index.ts";
import { streamCommands } from "./stream/index.ts";
import { readGroupOnly } from "./stream/read-group.ts";
import { stringCommands } from "./string/index.ts";
import { giveReply, runOnce, runTransaction, startWatches, transactionCommands } from "./transactions.ts";

/** Every command, under Redis's name for its group. */
export const groups: Readonly<Record<string, readonly Command[]>> = {
  string: stringCommands,
  hash: hashCommands,
  bitmap: bitmapCommands,
  hyperloglog: hyperLogLogCommands,
  geo: geoCommands,
  set: setCommands,
  "sorted-set": sortedSetCommands,
  stream: streamCommands,
  list: listCommands,
  bf: bloomCommands,
  idmap: idMapCommands,
  scripting: scriptingCommands,
  pubsub: pubsubCommands,
  generic: keyCommands,
  transactions: transactionCommands,
  connection: [...connectionCommands, client],
  server: serverCommands,
};

/** Only Skerry itself can send these. */
export const internalCommands: readonly Command[] = [
  runTransaction,
  giveReply,
  runOnce,
  startWatches,
  readGroupOnly,
  revokeToken,
  dropDatabase,
  restoreKey,
  restorePart,
];

/** Redis quotes this much of an unknown command's name, and this much of its arguments. */
const QUOTED_BYTES_MAX = 128;

/** A command under one word of its name. */
interface Entry {
  readonly word: string;
  readonly command: Command;
  /** The command that it is a subcommand of, or `INTERNAL`. */
  readonly within: Command | typeof INTERNAL | undefined;
  /** Another with the same sketch. */
  readonly next: Entry | undefined;
}

const INTERNAL = "internal";

/** By the sketch of the word, so that finding a command builds no string. */
const entries = new Array<Entry | undefined>(SKETCHES).fill(undefined);

function enter(command: Command, within: Entry["within"]): void {
  const word = command.name.slice(command.name.indexOf(" ") + 1);
  entries[sketchOf(word)] = { word, command, within, next: entries[sketchOf(word)] };
  for (const subcommand of command.subcommands ?? []) enter(subcommand, command);
}

for (const command of internalCommands) enter(command, INTERNAL);
// The first groups hold the commands that are used most, and so come first among those with one sketch.
for (const command of Object.values(groups).flat().reverse()) enter(command, undefined);

function lookUp(args: Arguments, position: number, within: Entry["within"]): Command | undefined {
  args.position = position + 1;
  let entry = entries[args.sketchAt(position)];
  while (entry && !(entry.within === within && args.is(position, entry.word))) entry = entry.next;
  return entry?.command;
}

function unknownCommand(args: Arguments): ReplyError {
  let sample = "";
  for (let position = 1; position < args.length && sample.length < QUOTED_BYTES_MAX; position++) {
    sample += `${quoted(args.at(position), QUOTED_BYTES_MAX - sample.length)} `;
  }
  const name = quoted(args.at(0), QUOTED_BYTES_MAX);
  return new ReplyError(`ERR unknown command ${name}${sample && `, with args beginning with: ${sample}`}`);
}

/** Finds the command that `args` names, checks its arity, and leaves `args` at its first argument. */
export function resolve(args: Arguments): Command {
  let command = lookUp(args, 0, args.mark === INTERNAL_MARK ? INTERNAL : undefined);
  if (!command) throw absenceOf(args, 1) ?? unknownCommand(args);
  if (command.subcommands && args.length > 1) {
    const parent = command.name;
    command = lookUp(args, 1, command);
    if (!command) {
      throw (
        absenceOf(args, 2) ??
        new ReplyError(`ERR unknown subcommand ${quoted(args.at(1), QUOTED_BYTES_MAX)}. Try ${parent} HELP.`)
      );
    }
  }
  const { arity } = command;
  if (arity > 0 ? args.length !== arity : args.length < -arity)
    throw wrongArity(command.name.replace(" ", "|"));
  return command;
}
