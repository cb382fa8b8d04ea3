/** MONITOR and the SUBSCRIBE family. Their replies come from the first shard, in order with the messages. */
import { EMPTY } from "../../../bytes/bytes.ts";
import { resolve } from "../../../commands/table.ts";
import type { Arguments } from "../../../protocol/arguments.ts";
import { ReplyError } from "../../../protocol/errors.ts";
import { commandOf } from "../../../protocol/items.ts";
import { bodyOf, eachReply, isNull, numberIn } from "../../../protocol/resp-reader.ts";
import { ARRAY_MARK, RespWriter } from "../../../protocol/resp-writer.ts";
import { type Handler, type Handlers, NO_REPLY } from "./handler.ts";

const PUSH_MARK = 62;

/** Events as RESP3 has them. MONITOR's lines are the same in both protocols. */
export function asPushes(events: Uint8Array): Uint8Array {
  const writer = RespWriter.speaking(3);
  for (const event of eachReply(events)) {
    if (event[0] !== ARRAY_MARK) {
      writer.bytes(event);
      continue;
    }
    writer.header(PUSH_MARK, numberIn(event));
    for (const item of eachReply(bodyOf(event))) {
      if (isNull(item)) writer.reply(null);
      else writer.bytes(item);
    }
  }
  return writer.view();
}

export function notWhileSubscribed(command: string): ReplyError {
  return new ReplyError(
    `ERR Can't execute '${command.toLowerCase().replace(" ", "|")}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / ` +
      "PING / QUIT / RESET are allowed in this context",
  );
}

/** PING is the shards' to answer, except in RESP2's subscribed mode. */
export const subscribedPing: Handler = {
  worksSubscribed: true,
  run(_session, args) {
    if (args.remaining > 1) throw new ReplyError("ERR wrong number of arguments for 'ping' command");
    return ["pong", args.done ? EMPTY : args.bytes()];
  },
};

const CHANGES = ["", "P", "S"].flatMap((kind) => [`${kind}SUBSCRIBE`, `${kind}UNSUBSCRIBE`]);

/** Such a command is run alike whatever the ones before it do, so it need not wait for them. */
export function changesSubscriptions(args: Arguments): boolean {
  try {
    return CHANGES.includes(resolve(args).name);
  } catch {
    return false;
  }
}

const change: Handler = {
  refusesQueue: true,
  worksSubscribed: true,
  run({ changes }, _args, command) {
    changes.bytes(command);
    return NO_REPLY;
  },
};

export const listeningHandlers: Handlers = {
  ...Object.fromEntries(CHANGES.map((name) => [name, change])),
  MONITOR: {
    refusesQueue: true,
    async run(session) {
      await session.flush();
      await session.changeListening(commandOf(["MONITOR"]), true);
      return NO_REPLY;
    },
  },
};
