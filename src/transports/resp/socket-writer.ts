import { KIB, MIB, STALLED_READER_MILLISECONDS } from "../../limits.ts";
import { Holding } from "../../routing/holding.ts";
import { Share, Tally } from "../../routing/tally.ts";
import type { Output } from "./connection.ts";

/**
 * Replies that the isolate's clients, all together, may leave unread before a connection stops taking commands.
 * Some clients write a whole pipeline before they read any of it, and would deadlock without this.
 */
const backlog = new Tally(16 * MIB);

/** Less than this is not worth counting at every write. `Holding` bounds it. */
const COUNTED_BYTES_MIN = 16 * KIB;

/** What a queued write takes besides its bytes. */
const WRITE_OVERHEAD_BYTES = KIB;

/** A large reply goes in pieces, so that a slow reader can be told from one that has stopped. */
const PIECE_BYTES = 256 * KIB;

export class SocketWriter implements Output {
  failed = false;
  sent: Promise<void> = Promise.resolve();
  private readonly writer: WritableStreamDefaultWriter;
  private readonly giveUp: () => void;
  private readonly holding = new Holding(() => this.abandon());
  private readonly share = new Share();
  private unsentBytes = 0;
  /** A piece keeps the whole of its reply alive. */
  private heldBytes = 0;
  private piecesSent = 0;
  private isWatched = false;

  /** `giveUp` must end the connection. A client that has stopped reading while the backlog is full is abandoned. */
  constructor(writable: WritableStream, giveUp: () => void) {
    this.writer = writable.getWriter();
    this.giveUp = giveUp;
  }

  get isBackedUp(): boolean {
    return backlog.isOver();
  }

  write(bytes: Uint8Array): void {
    if (!this.failed) this.heldBytes += bytes.length;
    for (let start = 0; start < bytes.length && !this.failed; start += PIECE_BYTES) {
      const piece = bytes.length > PIECE_BYTES ? bytes.subarray(start, start + PIECE_BYTES) : bytes;
      const cost = piece.length + WRITE_OVERHEAD_BYTES;
      const freed = start + PIECE_BYTES >= bytes.length ? bytes.length : 0;
      this.addUnsent(cost);
      this.sent = this.writer.write(piece).then(
        () => {
          this.piecesSent++;
          if (this.failed) return;
          this.heldBytes -= freed;
          this.addUnsent(-cost);
        },
        () => this.fail(),
      );
    }
    if (!this.isWatched && this.share.bytes > 0) this.watch();
  }

  /** Sends what is queued, and ends the output. A client that has gone is no error. */
  close(): Promise<void> {
    return this.writer.close().catch(() => undefined);
  }

  abandon(): void {
    this.fail();
    this.giveUp();
  }

  private async watch(): Promise<void> {
    this.isWatched = true;
    while (this.unsentBytes > 0) {
      const before = this.piecesSent;
      await scheduler.wait(STALLED_READER_MILLISECONDS);
      this.count();
      if (this.piecesSent === before && this.unsentBytes > PIECE_BYTES && this.isBackedUp) this.abandon();
    }
    this.isWatched = false;
  }

  private fail(): void {
    this.failed = true;
    this.heldBytes = 0;
    this.addUnsent(-this.unsentBytes);
  }

  private count(): void {
    if (this.unsentBytes >= COUNTED_BYTES_MIN) backlog.set(this.share, this.unsentBytes);
    else if (this.share.bytes > 0) backlog.set(this.share, 0);
  }

  private addUnsent(bytes: number): void {
    this.unsentBytes += bytes;
    this.count();
    this.holding.set(Math.max(this.unsentBytes, this.heldBytes));
  }
}
