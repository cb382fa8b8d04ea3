/** A RESP conversation over any stream of bytes: TCP, or a WebSocket. */
import { KIB } from "../../limits.ts";
import { droppedForMemory, ReplyError, tooFarAhead } from "../../protocol/errors.ts";
import { RespWriter } from "../../protocol/resp-writer.ts";
import { Holding, Pace } from "../../routing/holding.ts";
import { DeniedError, type Link, OutOfSubrequestsError, UnknownOutcomeError } from "../../routing/link.ts";
import type { Subrequests } from "../../routing/subrequests.ts";
import { LOST } from "../../shard/pubsub/protocol.ts";
import { Framer } from "./framer.ts";
import { type Client, type SavedSession, Session } from "./session.ts";

export interface Input {
  /** Set once the client has closed or dropped. Bytes read ahead may remain. */
  readonly ended: boolean;
  /** Set if the input was ended because the client sent too much that had to wait. */
  readonly overflowed: boolean;
  /** The next bytes, good until the next call, or undefined at the end. */
  read(): Promise<Uint8Array | undefined>;
  /** Resolves if the input ends while `isWanted`. */
  watchForEnd(isWanted: () => boolean): Promise<void>;
}

export interface Output {
  /** Set once the client has gone, or has been given up on. */
  readonly failed: boolean;
  /** Whether the caller must await `sent` before it makes more to write. */
  readonly isBackedUp: boolean;
  /** Resolves when what is queued has been sent, or has failed. */
  readonly sent: Promise<void>;
  write(bytes: Uint8Array): void;
  /** Ends the connection at once, whatever is still queued. */
  abandon(reason: string): void;
}

export interface Transport {
  readonly input: Input;
  readonly output: Output;
  /** The link that a token opens, if it is a good one. */
  admit(token: string): Link | undefined;
  /** If set, `serve` returns as soon as the client has authenticated, for another to go on. */
  readonly handsOver?: boolean;
  /** Set if nothing refills them, so that the connection must end before they do. */
  readonly subrequests?: Subrequests;
  /** Told of each delivery to a client that listens. */
  onEvents?(): void;
}

/** Input that leaves this much still awaited is part of one long argument. */
const LONG_ARGUMENT_BYTES = 64 * KIB;

export class Connection implements Client {
  readonly framer = new Framer();
  readonly session: Session;
  private readonly transport: Transport;
  private readonly input: Input;
  private readonly output: Output;
  /** Its input, while that waits for the client. */
  private readonly holding = new Holding(() => this.hangUp(droppedForMemory().message));
  private readonly pace = new Pace();
  private closing = false;

  constructor(transport: Transport, saved?: SavedSession) {
    this.transport = transport;
    this.input = transport.input;
    this.output = transport.output;
    this.session = new Session(this, saved);
  }

  get isGone(): boolean {
    return this.closing || this.output.failed;
  }

  /** Returns when the conversation is over. The transport then sends what is queued, and closes. */
  async serve(): Promise<void> {
    const { session } = this;
    try {
      await this.converse();
    } catch (error) {
      // Nothing unanswered has run. Clients send it again after a close, but would not after an error.
      if (error instanceof OutOfSubrequestsError) return;
      // After any of these, commands and replies no longer pair up, so the connection ends.
      if (
        !(error instanceof ReplyError || error instanceof UnknownOutcomeError || error instanceof DeniedError)
      )
        throw error;
      this.output.write(new RespWriter().error(error.message).view());
    } finally {
      this.release();
      session.link?.rest();
      await session.stopListening();
    }
  }

  /** Gives up its share of the isolate's memory. */
  release(): void {
    this.holding.set(0);
    this.session.link?.reservation.hold(0);
  }

  admit(token: string): Link | undefined {
    const link = this.transport.admit(token);
    if (link) this.framer.authenticated = true;
    return link;
  }

  /** A client with no token gets no share of the backlog. */
  send(replies: Uint8Array): Promise<void> | undefined {
    const { output } = this;
    output.write(replies);
    this.pace.add(replies.length);
    this.transport.subrequests?.chargeForOutput(replies.length);
    return output.isBackedUp || !this.session.link ? output.sent : undefined;
  }

  /** Later events wait at the shard meanwhile, which bounds them. */
  sendEvents(events: Uint8Array): Promise<void> {
    this.output.write(events);
    this.transport.onEvents?.();
    const { sent } = this.output;
    const hasTime = this.transport.subrequests?.chargeForEvents(events.length) ?? true;
    return hasTime ? sent : sent.then(() => this.hangUp(LOST));
  }

  /** As in Redis, no error is sent: a client would take it for the reply to its next command. */
  hangUp(reason: string): void {
    this.closing = true;
    this.output.abandon(reason);
  }

  left(isWaiting: () => boolean): Promise<void> {
    this.holding.set(this.framer.heldBytes);
    return this.input.watchForEnd(isWaiting);
  }

  async isListening(): Promise<boolean> {
    if (this.input.ended || this.output.failed) this.closing = true;
    return !this.closing;
  }

  /** Given that every whole command has been answered: whether a new connection could carry on from here. */
  private get isAtPause(): boolean {
    const { state, queue, listening } = this.session;
    return (
      this.framer.unread.length === 0 &&
      state.transaction === "none" &&
      queue.watching.count === 0 &&
      !listening
    );
  }

  private async converse(): Promise<void> {
    const { framer, session } = this;
    const { handsOver = false } = this.transport;
    try {
      while (!this.isGone && !session.hasQuit && !(handsOver && session.link)) {
        const commands = framer.next();
        if (commands && this.holding.bytes > 0) this.holding.set(0);
        if (commands) {
          const waiting = session.receive(commands, framer.isLocal);
          if (waiting) await waiting;
          this.pace.keep(session.queue.bytes);
        } else if (session.hasGathered) await session.flush();
        else if (this.transport.subrequests?.areLow && this.isAtPause) this.closing = true;
        else await this.fill();
      }
    } finally {
      // What came before QUIT or a protocol error still runs.
      if (!this.isGone) await session.flush();
    }
    if (this.input.overflowed) throw tooFarAhead();
  }

  private async fill(): Promise<void> {
    const { framer, holding, pace, session } = this;
    const { awaitedBytes } = framer;
    const wanted = awaitedBytes + session.queue.bytes;
    const turn = pace.hasMoved(wanted) && session.link?.reservation.reserve(wanted, holding);
    if (turn) {
      holding.set(framer.heldBytes + session.queue.bytes);
      await pace.excuse(turn);
    }
    holding.set(wanted, pace.movedAt);
    const chunk = await this.input.read();
    pace.add(chunk?.length ?? 0);
    this.transport.subrequests?.chargeForInput(chunk?.length ?? 0, awaitedBytes > LONG_ARGUMENT_BYTES);
    if (chunk) framer.push(chunk);
    else this.closing = true;
  }
}
