/** CLIENT. Connections end in isolates that know nothing of each other, so each can describe only itself. */
import { readClientName, readLibraryAttribute } from "../../../commands/client.ts";
import type { Arguments } from "../../../protocol/arguments.ts";
import { quoted, ReplyError, syntaxError } from "../../../protocol/errors.ts";
import { OK, Verbatim } from "../../../protocol/reply.ts";
import type { Session } from "../session.ts";
import type { Handler, Handlers } from "./handler.ts";

const OTHER_CLIENT_TYPES = ["MASTER", "REPLICA", "SLAVE"];

/** Those of Redis's fields that have a meaning here, in its order. */
function describe({ state, queue, listening }: Session, command: string): Verbatim {
  const isInTransaction = state.transaction !== "none";
  const [sub, psub, ssub] = listening?.counts ?? [0, 0, 0];
  const flags = [listening?.isMonitoring && "O", listening?.isSubscribed && "P", isInTransaction && "x"];
  const fields = {
    id: state.id,
    name: state.name,
    age: Math.floor((Date.now() - state.openedAt) / 1000),
    idle: 0,
    flags: flags.filter(Boolean).join("") || "N",
    db: 0,
    sub,
    psub,
    ssub,
    multi: isInTransaction ? state.queued : -1,
    watch: queue.watching.count,
    cmd: command,
    user: "default",
    redir: -1,
    resp: state.protocol,
    "lib-name": state.libraryName,
    "lib-ver": state.libraryVersion,
  };
  const words = Object.entries(fields).map((field) => field.join("="));
  return new Verbatim(`${words.join(" ")}\n`);
}

function passesFilter({ state: { id }, listening }: Session, args: Arguments): boolean {
  if (args.done) return true;
  if (args.remaining === 2 && args.take("TYPE")) {
    if (args.take("NORMAL")) return !listening?.isSubscribed;
    if (args.take("PUBSUB")) return listening?.isSubscribed === true;
    if (OTHER_CLIENT_TYPES.some((type) => args.take(type))) return false;
    throw new ReplyError(`ERR Unknown client type ${quoted(args.bytes())}`);
  }
  if (args.remaining < 2 || !args.take("ID")) throw syntaxError();
  let isListed = false;
  while (!args.done) if (args.integer("ERR Invalid client ID") === id) isListed = true;
  return isListed;
}

/** For a switch that turns off something which Skerry never does. */
const idleSwitch: Handler = {
  run(_session, args) {
    if (!args.take("ON") && !args.take("OFF")) throw syntaxError();
    return OK;
  },
};

export const clientHandlers: Handlers = {
  "CLIENT ID": { run: ({ state }) => state.id },
  "CLIENT GETNAME": { run: ({ state }) => state.name || null },
  "CLIENT SETNAME": {
    run({ state }, args) {
      state.name = readClientName(args);
      return OK;
    },
  },
  "CLIENT SETINFO": {
    run({ state }, args) {
      const { attribute, value } = readLibraryAttribute(args);
      state[attribute] = value;
      return OK;
    },
  },
  "CLIENT INFO": { run: (session) => describe(session, "client|info") },
  "CLIENT LIST": {
    run: (session, args) =>
      passesFilter(session, args) ? describe(session, "client|list") : new Verbatim(""),
  },
  "CLIENT NO-EVICT": idleSwitch,
  "CLIENT NO-TOUCH": idleSwitch,
};
