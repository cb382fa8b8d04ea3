import type { Arguments } from "../protocol/arguments.ts";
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
import {
  giveReply,
  runOnce,
  runTransaction,
  showWatch,
  startWatches,
  transactionCommands,
} from "./transactions.ts";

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
  showWatch,
  readGroupOnly,
  revokeToken,
  dropDatabase,
  restoreKey,
  restorePart,
];

/** Redis quotes this much of an unknown command's name, and this much of its arguments. */
const QUOTED_BYTES_MAX = 128;

const byName = new Map(
  Object.values(groups).flatMap((group) => group.map((each) => [each.name, each] as const)),
);

/** Pipelines repeat a few commands, and checking the recent ones builds no string. */
const recent: Command[] = [];
const RECENT_COUNT = 4;
let nextRecent = 0;

function lookUp(args: Arguments): Command | undefined {
  args.position = 1;
  if (args.mark === INTERNAL_MARK) return internalCommands.find(({ name }) => args.is(0, name));
  for (const command of recent) if (args.is(0, command.name)) return command;
  args.position = 0;
  const command = byName.get(args.word());
  if (command) {
    recent[nextRecent] = command;
    nextRecent = (nextRecent + 1) % RECENT_COUNT;
  }
  return command;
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
  let command = lookUp(args);
  if (!command) throw absenceOf(args, 1) ?? unknownCommand(args);
  if (command.subcommands && args.length > 1) {
    const parent = command.name;
    const name = `${parent} ${args.word()}`;
    command = command.subcommands.find((each) => each.name === name);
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
