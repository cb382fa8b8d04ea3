import { checkRights } from "../../../commands/access.ts";
import { checkKeySizes } from "../../../commands/key-spec.ts";
import { startWatches } from "../../../commands/transactions.ts";
import { ReplyError } from "../../../protocol/errors.ts";
import { Encoded, OK, type Reply } from "../../../protocol/reply.ts";
import { isNull, succeeded } from "../../../protocol/resp-reader.ts";
import type { Link } from "../../../routing/link.ts";
import { runItem } from "../../../routing/pipeline.ts";
import type { Session } from "../session.ts";
import { Forwarded, type Handlers, NO_REPLY } from "./handler.ts";

/**
 * Runs a transaction that holds commands on the connection itself. Those are answered first, and taken back if the
 * shards do not run the rest. So, unlike in Redis, the rest keeps the token and protocol that EXEC found.
 */
async function runWithLocalCommands(session: Session): Promise<Reply> {
  const link = session.link as Link;
  const before = { ...session.state };
  let hasRun = false;
  try {
    const item = await session.queue.toItemAnswering((command) => session.answerQueued(command));
    const reply = succeeded(await runItem(link, item));
    hasRun = !isNull(reply);
    return new Encoded(reply);
  } finally {
    link.reservation.hold(0);
    if (!hasRun) {
      Object.assign(session.state, before);
      session.link = link;
    }
  }
}

function exec(session: Session): Reply | Forwarded | Promise<Reply | Forwarded> {
  const { queue } = session;
  const { transaction, hasQueuedLocal } = session.state;
  if (transaction === "none") throw new ReplyError("ERR EXEC without MULTI");
  // EXEC takes along what WATCH was answered, and one with commands on the connection has a call to itself.
  if (session.hasGathered && (queue.watching.hasPending || hasQueuedLocal))
    return session.flush().then(() => (session.client.isGone ? NO_REPLY : exec(session)));
  if (transaction === "open" && hasQueuedLocal)
    return runWithLocalCommands(session).finally(() => session.endTransaction());
  try {
    if (transaction === "doomed")
      throw new ReplyError("EXECABORT Transaction discarded because of previous errors.");
    return new Forwarded(queue.toItem());
  } finally {
    session.endTransaction();
  }
}

export const transactionHandlers: Handlers = {
  MULTI: {
    skipsQueue: true,
    run({ state }) {
      if (state.transaction !== "none") throw new ReplyError("ERR MULTI calls can not be nested");
      state.transaction = "open";
      return OK;
    },
  },
  EXEC: { skipsQueue: true, run: exec },
  DISCARD: {
    skipsQueue: true,
    run(session) {
      if (session.state.transaction === "none") throw new ReplyError("ERR DISCARD without MULTI");
      session.endTransaction();
      return OK;
    },
  },
  WATCH: {
    skipsQueue: true,
    run(session, args) {
      if (session.state.transaction !== "none") throw new ReplyError("ERR WATCH inside MULTI is not allowed");
      checkRights((session.link as Link).caller, startWatches, args);
      checkKeySizes(args, 1, args.length);
      session.queue.watching.add(session.agenda, args.list());
      return NO_REPLY;
    },
  },
  UNWATCH: {
    run(session) {
      // A queued one comes too late: EXEC checks the watches first.
      if (session.state.transaction === "none") session.endTransaction();
      return OK;
    },
  },
};
