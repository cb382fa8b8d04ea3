/** The commands that begin and end a conversation. */
import { readClientName } from "../../../commands/client.ts";
import type { Arguments } from "../../../protocol/arguments.ts";
import { quoted, ReplyError, syntaxError } from "../../../protocol/errors.ts";
import { OK, type Protocol, type Reply, Shaped, Status } from "../../../protocol/reply.ts";
import { REDIS_VERSION } from "../../../protocol/version.ts";
import type { Session } from "../session.ts";
import type { Handlers } from "./handler.ts";

const ONLY_USER = "default";

const RESET = new Status("RESET");

const decoder = new TextDecoder();

/** Undefined for a user that does not exist. */
function readToken(args: Arguments, hasUser: boolean): string | undefined {
  const user = hasUser ? args.text() : ONLY_USER;
  const token = decoder.decode(args.bytes());
  return user === ONLY_USER ? token : undefined;
}

function readProtocol(args: Arguments): Protocol {
  const version = args.integer("ERR Protocol version is not an integer or out of range");
  if (version !== 2 && version !== 3) throw new ReplyError("NOPROTO unsupported protocol version");
  return version;
}

function hello(session: Session, args: Arguments): Reply {
  const { state } = session;
  const protocol = args.done ? state.protocol : readProtocol(args);
  let login: { token: string | undefined } | undefined;
  let { name } = state;
  while (!args.done) {
    if (args.remaining > 2 && args.take("AUTH")) login = { token: readToken(args, true) };
    else if (args.remaining > 1 && args.take("SETNAME")) name = readClientName(args);
    else throw new ReplyError(`ERR Syntax error in HELLO option ${quoted(args.bytes())}`);
  }
  if (login) session.logIn(login.token);
  if (!session.link) {
    throw new ReplyError(
      "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH " +
        "<user> <pass> option can be used to authenticate the client and select the RESP protocol version " +
        "at the same time",
    );
  }
  state.name = name;
  session.speak(protocol);
  return new Shaped("map", [
    ...["server", "skerry", "version", REDIS_VERSION, "proto", protocol, "id", state.id],
    ...["mode", "standalone", "role", "master", "modules", []],
  ]);
}

export const handshakeHandlers: Handlers = {
  HELLO: { isOpen: true, changesCaller: true, run: hello },
  AUTH: {
    isOpen: true,
    changesCaller: true,
    run(session, args) {
      if (args.remaining > 2) throw syntaxError();
      session.logIn(readToken(args, args.remaining === 2));
      return OK;
    },
  },
  RESET: {
    isOpen: true,
    skipsQueue: true,
    worksSubscribed: true,
    changesCaller: true,
    run(session) {
      session.logOut();
      session.speak(2);
      session.endTransaction();
      // As in Redis, the library's name and version stay.
      session.state.name = "";
      return session.listening ? session.stopListening().then(() => RESET) : RESET;
    },
  },
  QUIT: {
    isOpen: true,
    skipsQueue: true,
    worksSubscribed: true,
    run(session) {
      session.hasQuit = true;
      return OK;
    },
  },
};
