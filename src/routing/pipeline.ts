import { EMPTY, fromText } from "../bytes/bytes.ts";
import { KIB } from "../limits.ts";
import { type BlockedCommand, leadingCommands } from "../shard/messages.ts";
import type { ShardLink } from "./shard-link.ts";

/** A wait is renewed this often, so that a shard is not kept awake for long by a Worker that has died. */
const LEASE_MILLISECONDS = 25_000;

const WINDOW_BYTES_MIN = 16 * KIB;

const TIMED_OUT = fromText("*-1\r\n").slice();
const CANNOT_BLOCK = fromText("-ERR a command cannot block in this response format\r\n").slice();

/** The client of a blocked command, as far as its transport can tell. */
export interface Listener {
  /** Resolves when the client leaves. It need look out for that only while `isWaiting`. */
  left(isWaiting: () => boolean): Promise<void>;
  /** Whether a reply sent now would reach the client. */
  isListening(): Promise<boolean>;
}

/** One client's commands, on their way through a shard in order. */
export class Pipeline {
  private readonly link: ShardLink;
  private readonly listener: Listener | undefined;
  private unsent: Uint8Array;
  /** After an early stop only so much is sent again, or a pipeline that often stops would take quadratic time. */
  private windowBytes = Number.POSITIVE_INFINITY;
  private withheld = 0;
  private blocked: BlockedCommand | undefined = undefined;

  /** With no listener, a command that would block fails. */
  constructor(link: ShardLink, listener: Listener | undefined, commands: Uint8Array) {
    this.link = link;
    this.listener = listener;
    this.unsent = commands;
  }

  get done(): boolean {
    return this.unsent.length === 0 && !this.blocked;
  }

  /** The next replies, in RESP2: usually all of them, and perhaps none. */
  async next(): Promise<Uint8Array> {
    if (this.blocked) return this.finishBlocked(this.blocked);
    const { link, unsent } = this;
    const commands = leadingCommands(unsent, this.windowBytes);
    const { consumed, replies, withheld, blocked } = await (this.withheld > 0
      ? link.submitWithRoom(commands, this.withheld)
      : link.submit(commands));
    this.unsent = consumed === unsent.length ? EMPTY : unsent.subarray(consumed);
    this.windowBytes = Math.max(2 * consumed, WINDOW_BYTES_MIN);
    this.withheld = withheld;
    this.blocked = blocked;
    link.reservation.hold(this.unsent.length + replies.length);
    return replies;
  }

  /** A client that leaves while it waits loses the rest of its commands, which might take something too. */
  private async finishBlocked(blocked: BlockedCommand): Promise<Uint8Array> {
    const { listener } = this;
    const reply = listener ? await this.wait(blocked, listener) : CANNOT_BLOCK;
    this.blocked = undefined;
    if (reply === EMPTY || (listener && !this.done && !(await listener.isListening()))) this.unsent = EMPTY;
    return reply;
  }

  /** The blocked command's reply, or nothing if its client leaves. */
  private async wait(
    { command, timeoutMilliseconds }: BlockedCommand,
    listener: Listener,
  ): Promise<Uint8Array> {
    const { link } = this;
    const since = Date.now();
    const deadline = timeoutMilliseconds === 0 ? Number.POSITIVE_INFINITY : since + timeoutMilliseconds;
    const request = { id: crypto.randomUUID(), command: command.slice(), since };
    let isWaiting = true;
    listener
      .left(() => isWaiting)
      .then(() => {
        // If this call fails, the lease ends the wait.
        if (isWaiting)
          link.waitUntil(link.callAlone((shard) => shard.cancelWait(request.id)).catch(() => undefined));
      });
    try {
      do {
        const milliseconds = Math.min(deadline - Date.now(), LEASE_MILLISECONDS);
        const reply = await link.callAlone((shard) =>
          shard.wait({ ...request, milliseconds }, async () => isWaiting && listener.isListening()),
        );
        if (reply) return reply;
        if (Date.now() >= deadline) return TIMED_OUT;
      } while (await listener.isListening());
      return EMPTY;
    } finally {
      isWaiting = false;
    }
  }
}
