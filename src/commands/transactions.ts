/**
 * A connection queues a transaction's commands itself, and sends them as one internal command:
 *
 *   RUN-TRANSACTION commands [key watch ...]
 *
 * The watches are what START-WATCHES replied (types/watches.ts).
 */
import { eachItem, isAnswered } from "../protocol/items.ts";
import { Encoded, NULL_ARRAY, type Reply } from "../protocol/reply.ts";
import { RespWriter } from "../protocol/resp-writer.ts";
import { Elsewhere } from "../types/elsewhere.ts";
import { routingKeyOf } from "../types/receipts.ts";
import { type Command, defineCommand, type Server } from "./command.ts";
import { defineConnectionCommand } from "./connection.ts";
import { allKeys, keyRange, noKeys } from "./key-spec.ts";

export const transactionCommands: readonly Command[] = [
  defineConnectionCommand("MULTI", "Starts queueing commands, to be run as one by EXEC.", "", 1),
  defineConnectionCommand("EXEC", "Runs the queued commands, unless a watched key has changed.", "", 1),
  defineConnectionCommand("DISCARD", "Drops the queued commands, and ends all watches.", "", 1),
  defineConnectionCommand(
    "WATCH",
    "Makes the next EXEC fail if a key changes.",
    "key [key ...]",
    -2,
    allKeys,
  ),
  defineConnectionCommand("UNWATCH", "Ends all watches.", "", 1),
];

/** As in Redis, what these do to a stream's groups is no change to a watched key that exists. */
export const UNWATCHED_COMMANDS: ReadonlySet<string> = new Set([
  ...["XREADGROUP", "XACK", "XNACK", "XCLAIM", "XAUTOCLAIM", "XSETID", "XGROUP CREATE"],
  ...["XGROUP SETID", "XGROUP DESTROY", "XGROUP CREATECONSUMER", "XGROUP DELCONSUMER"],
  ...["XGROUP POLICY", "READ-GROUP-ONLY"],
]);

export const startWatches = defineCommand({
  name: "START-WATCHES",
  summary: "Returns a watch for each key.",
  syntax: "key [key ...]",
  arity: -2,
  keys: allKeys,
  run(db, args) {
    const slots = args.list().map((key) => db.slot(key));
    return slots.map((slot) => db.watches.start(slot));
  },
});

/** Keeps the place of a reply that the Worker has made, where that is more than a line. */
export const giveReply = defineCommand({
  name: "GIVE-REPLY",
  summary: "Replies with its argument, which is in RESP already.",
  syntax: "reply",
  arity: 2,
  keys: noKeys,
  run: (_db, args) => new Encoded(args.bytes()),
});

function* repliesTo(commands: Uint8Array, server: Server): Generator<Reply> {
  for (const item of eachItem(commands)) {
    yield new Encoded(isAnswered(item) ? item : server.call(item, server.protocol));
  }
}

export const runTransaction = defineCommand({
  name: "RUN-TRANSACTION",
  summary: "Runs commands as one, if all watches hold.",
  syntax: "commands [key watch ...]",
  arity: -2,
  keys: keyRange(2, -1, 2),
  nests: true,
  run(db, args, server) {
    const commands = args.bytes();
    while (!args.done) if (!db.watches.holds(db.slot(args.bytes()), args.bytes())) return NULL_ARRAY;
    return repliesTo(commands, server);
  },
});

/** `RUN-ONCE commands ticket` is a request with an idempotency key (types/receipts.ts). */
export const runOnce = defineCommand({
  name: "RUN-ONCE",
  summary: "Runs commands as one, or gives the replies that they had before.",
  syntax: "commands ticket",
  arity: 3,
  keys: noKeys,
  nests: true,
  run(db, args, server) {
    const [commands, ticket] = args.list();
    if (db.range && !db.has(routingKeyOf(ticket))) throw new Elsewhere([]);
    const earlier = db.receipts.find(ticket);
    if (earlier) return new Encoded(earlier);
    const reply = new RespWriter().reply(repliesTo(commands, server)).view();
    db.receipts.keep(ticket, reply);
    return new Encoded(reply);
  },
});
