/**
 * How a client listens. Its Worker opens a `Feed` at the database's first shard, and the shard calls back with
 * events: confirmations, messages and MONITOR's lines, in order and in RESP2.
 *
 * A feed lives in the shard's memory and holds a call open, so a restart breaks it, and the client is disconnected
 * as it would be from Redis. Only a parked one (parking.ts) outlasts the shard's memory.
 */

export interface ListenRequest {
  /** Names the subscriber. */
  readonly id: string;
  readonly caller: Uint8Array;
  /** The first change of a new subscriber. There is none for one that was parked. */
  readonly commands: Uint8Array | undefined;
}

/**
 * Takes whole events, and resolves when the client is ready for more. A large event comes in pieces, each with the
 * number of bytes that follow it. The first piece is empty, so that the Worker can wait until it has room.
 */
export type Deliver = (events: Uint8Array, following?: number) => Promise<void>;

export type Counts = readonly [channels: number, patterns: number, shardChannels: number];

export interface Change {
  /** Bytes of the commands that were run, with one that was refused. */
  readonly consumed: number;
  /** Set if the last of them was refused, and changed nothing. */
  readonly error: string | undefined;
  readonly counts: Counts;
}

/** The runtime disposes of it when its Worker has gone, and that closes it. */
export interface Feed extends Partial<Disposable> {
  /** Runs MONITOR, or commands of the SUBSCRIBE family up to a refusal, and resolves once their replies are delivered. */
  change(commands: Uint8Array): Promise<Change>;
  /** Unless events are under way, ends the feed and keeps its subscriptions for `holder` to resume. */
  park(holder: number): Promise<boolean>;
  /** Resolves with the error to end the client with, or with nothing if the Worker has ended the feed itself. */
  ended(): Promise<string | undefined>;
  /** Ends the subscriber, unless that is parked. */
  close(): Promise<void>;
}

export interface Opening {
  /** Undefined if the first change has left nothing to listen to. */
  readonly feed: Feed | undefined;
  readonly change: Change | undefined;
}

/** The objects that hold a database's hibernating sockets, by number. */
export interface Holders {
  /** Resolves once the socket has resumed its subscriber, or has been closed, or is found to be gone. */
  wake(holder: number, subscriber: string): Promise<void>;
  /** Closes the sockets that a token has opened, or with none, all. */
  expel(tokenId: string | undefined): Promise<void>;
}

export const LOST = "ERR the subscription was interrupted, and messages may have been missed";
export const TOO_SLOW = "ERR the client has fallen too far behind with its messages";
export const DENIED = "WRONGPASS invalid or missing auth token";
