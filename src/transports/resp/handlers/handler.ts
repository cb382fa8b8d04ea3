import { EMPTY } from "../../../bytes/bytes.ts";
import type { Arguments } from "../../../protocol/arguments.ts";
import { Encoded, type Reply } from "../../../protocol/reply.ts";
import type { Session } from "../session.ts";

/** An item (protocol/items.ts) whose reply is the command's. */
export class Forwarded {
  readonly item: Uint8Array;

  constructor(item: Uint8Array) {
    this.item = item;
  }
}

/** For a handler that has seen to its reply by itself. */
export const NO_REPLY = new Encoded(EMPTY);

/** How a session answers a command whose scope is the connection. */
export interface Handler {
  /** It works before authentication. */
  readonly isOpen?: boolean;
  /** It runs at once inside MULTI. The others are queued, and run at EXEC. */
  readonly skipsQueue?: boolean;
  /** It is refused inside MULTI. */
  readonly refusesQueue?: boolean;
  /** It works in RESP2's subscribed mode. */
  readonly worksSubscribed?: boolean;
  /** It may change the token or the protocol, so earlier commands for the shards are run first. */
  readonly changesCaller?: boolean;
  /** Earlier commands may not have run yet: `session.flush` runs them. */
  run(session: Session, args: Arguments, command: Uint8Array): Reply | Forwarded | Promise<Reply | Forwarded>;
}

/** By the name in the command table. */
export type Handlers = Readonly<Record<string, Handler>>;
