/** A WebSocket as a stream of bytes. Where its messages begin and end means nothing. */
import { EMPTY } from "../../bytes/bytes.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import {
  KIB,
  MIB,
  SOCKET_BACKLOG_BYTES_MAX,
  SOCKET_SPARED_BYTES,
  SOCKETS_INPUT_BYTES_MAX,
  STALLED_READER_MILLISECONDS,
} from "../../limits.ts";
import { Holding } from "../../routing/holding.ts";
import { Share, Tally } from "../../routing/tally.ts";
import { TOO_SLOW } from "../../shard/pubsub/protocol.ts";
import type { Input, Output } from "../resp/connection.ts";

export const NORMAL_CLOSURE = 1000;
export const ABNORMAL_CLOSURE = 1011;

/** Some clients refuse messages over 1 MiB by default. */
const PIECE_BYTES = 256 * KIB;

/** Unsent bytes past which a connection waits. The runtime has no event for their going, so it polls. */
const BUFFERED_BYTES_MAX = MIB;
const POLL_MILLISECONDS = 5;

const encoder = new TextEncoder();

const waitingInput = new Tally(SOCKETS_INPUT_BYTES_MAX);

/** Closing twice is no error. */
export function closeSocket(socket: WebSocket, code: number, reason = ""): void {
  try {
    socket.close(code, reason);
  } catch {}
}

/** A peer that has closed may still read. If it cannot, that is no failure: what it sent before must still run. */
function send(socket: WebSocket, message: string | ArrayBuffer | Uint8Array): void {
  try {
    socket.send(message);
  } catch (error) {
    if (socket.readyState === WebSocket.OPEN) throw error;
  }
}

export class FrameReader implements Input {
  ended = false;
  overflowed = false;
  private readonly unread = new ByteWriter(0);
  /** What a blocked client has sent, which may wait for ever. */
  private readonly holding = new Holding(() => this.abandon());
  private readonly share = new Share();
  private readonly onIdle: (() => void) | undefined;
  private wakeReader: (() => void) | undefined = undefined;
  private watcher: { readonly isWanted: () => boolean; readonly resolve: () => void } | undefined = undefined;

  /** `onIdle` is called whenever all input has been dealt with. */
  constructor(onIdle?: () => void) {
    this.onIdle = onIdle;
  }

  get isIdle(): boolean {
    return this.wakeReader !== undefined;
  }

  /** The runtime delivers messages as they come, without waiting for their handlers, so nothing can slow a sender. */
  push(message: string | ArrayBuffer | Uint8Array): void {
    if (this.ended) return;
    const bytes = typeof message === "string" ? encoder.encode(message) : new Uint8Array(message);
    const waiting = this.unread.length + bytes.length;
    const isCounted = !this.isIdle && waiting > SOCKET_SPARED_BYTES;
    if (
      (this.unread.length > 0 && waiting > SOCKET_BACKLOG_BYTES_MAX) ||
      (isCounted && waitingInput.isOver(waiting - this.share.bytes))
    ) {
      this.overflowed = true;
      this.end();
      return;
    }
    this.unread.bytes(bytes);
    if (isCounted) waitingInput.set(this.share, waiting);
    if (this.watcher?.isWanted()) this.holding.set(this.unread.length);
    this.wake();
  }

  end(): void {
    this.ended = true;
    this.holding.set(0);
    this.wake();
    if (this.watcher?.isWanted()) this.watcher.resolve();
  }

  async read(): Promise<Uint8Array | undefined> {
    while (this.unread.length === 0 && !this.ended) {
      await new Promise<void>((resolve) => {
        this.wakeReader = resolve;
        this.onIdle?.();
      });
    }
    return this.unread.length > 0 ? this.takeUnread() : undefined;
  }

  takeUnread(): Uint8Array {
    const bytes = this.unread.length > 0 ? this.unread.takeOwned() : EMPTY;
    this.discard();
    return bytes;
  }

  /** Ends it, and lets go of what has not been read. */
  abandon(): void {
    this.discard();
    this.end();
  }

  watchForEnd(isWanted: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      this.watcher = { isWanted, resolve };
      if (this.ended) resolve();
    });
  }

  private discard(): void {
    this.unread.clear();
    this.holding.set(0);
    if (this.share.bytes > 0) waitingInput.set(this.share, 0);
  }

  private wake(): void {
    this.wakeReader?.();
    this.wakeReader = undefined;
  }
}

export class FrameWriter implements Output {
  failed = false;
  private readonly socket: WebSocket;
  private readonly onFailure: () => void;
  private readonly holding = new Holding(() => this.abandon(TOO_SLOW));

  constructor(socket: WebSocket, onFailure: () => void) {
    this.socket = socket;
    this.onFailure = onFailure;
  }

  get isBackedUp(): boolean {
    return !this.failed && this.socket.bufferedAmount > BUFFERED_BYTES_MAX;
  }

  get sent(): Promise<void> {
    return this.drain();
  }

  write(bytes: Uint8Array): void {
    try {
      for (let start = 0; start < bytes.length && !this.failed; start += PIECE_BYTES) {
        send(this.socket, bytes.subarray(start, start + PIECE_BYTES));
      }
    } catch {
      this.abandon("");
    }
  }

  abandon(reason: string): void {
    this.failed = true;
    closeSocket(this.socket, ABNORMAL_CLOSURE, reason);
    this.onFailure();
  }

  private async drain(): Promise<void> {
    for (let movedAt = Date.now(); this.isBackedUp; ) {
      const before = this.socket.bufferedAmount;
      if (before !== this.holding.bytes) this.holding.set(before);
      await scheduler.wait(POLL_MILLISECONDS);
      if (this.socket.bufferedAmount < before) movedAt = Date.now();
      else if (Date.now() - movedAt > STALLED_READER_MILLISECONDS) this.abandon(TOO_SLOW);
    }
    this.holding.set(0);
  }
}

/**
 * Passes on one socket's messages and its end. Nothing can slow the sender, so a reader far behind is dropped,
 * like one that has stopped. After a close, `from` is left for the other direction to close.
 */
export function relay(from: WebSocket, to: WebSocket): void {
  const closeBoth = (code: number, reason?: string): void => {
    for (const socket of [to, from]) closeSocket(socket, code, reason);
  };
  const output = new FrameWriter(to, () => closeBoth(ABNORMAL_CLOSURE, TOO_SLOW));
  let isDraining = false;
  from.addEventListener("message", ({ data }) => {
    if (to.bufferedAmount > SOCKET_BACKLOG_BYTES_MAX) return output.abandon(TOO_SLOW);
    send(to, data);
    if (isDraining || !output.isBackedUp) return;
    isDraining = true;
    output.sent.then(() => {
      isDraining = false;
    });
  });
  from.addEventListener("close", ({ code, reason }) =>
    closeSocket(to, code === NORMAL_CLOSURE ? code : ABNORMAL_CLOSURE, reason),
  );
  from.addEventListener("error", () => closeBoth(ABNORMAL_CLOSURE));
}
