/** A TCP socket's two directions, with the memory that each may hold kept small. */
import { ByteWriter } from "../../bytes/writer.ts";
import { KIB, MIB } from "../../limits.ts";
import { Reservation } from "../../routing/reservation.ts";

/** Hundreds of quiet connections must fit one isolate, so only a busy one gets a large buffer. */
const READ_BYTES_MIN = 4 * KIB;
const RESTING_BYTES_MAX = 32 * KIB;
const READ_BYTES_MAX = 256 * KIB;

/** What a blocked client may send before the connection stops reading, and so stops noticing a close. */
const READ_AHEAD_BYTES_MAX = MIB;

/**
 * Replies that the isolate's clients, all together, may leave unread before a connection stops taking commands.
 * Some clients write a whole pipeline before they read any of it, and would deadlock without this.
 */
const BACKLOG_BYTES_MAX = 16 * MIB;
let backlogBytes = 0;

export class SocketReader {
  /** Set once the client has closed or dropped. Bytes read ahead may remain. */
  ended = false;
  private readonly reader: ReadableStreamBYOBReader;
  private buffer = new ArrayBuffer(READ_BYTES_MIN);
  private previousLength = 0;
  /** What `watchForEnd` has read, and the read that it has pending. */
  private readonly ahead = new ByteWriter(0);
  private pending: Promise<void> | undefined = undefined;

  constructor(readable: ReadableStream) {
    this.reader = readable.getReader({ mode: "byob" });
  }

  /** The next bytes, good until the next call, or undefined at the end. */
  async read(): Promise<Uint8Array | undefined> {
    if (this.pending && this.ahead.length === 0) await this.pending;
    if (this.ahead.length > 0) return this.ahead.takeOwned();
    return this.ended ? undefined : this.readSocket();
  }

  /**
   * Resolves if the input ends while `isWanted`. Only a pending read notices a close, so this keeps one going
   * and saves what it gets.
   */
  async watchForEnd(isWanted: () => boolean): Promise<void> {
    while (!this.ended && isWanted() && this.ahead.length < READ_AHEAD_BYTES_MAX) {
      this.pending ??= this.readSocket().then((chunk) => {
        this.pending = undefined;
        if (chunk) this.ahead.bytes(chunk);
      });
      await this.pending;
    }
    if (!this.ended || !isWanted()) await new Promise(() => undefined);
  }

  private async readSocket(): Promise<Uint8Array | undefined> {
    const { value, done } = await this.reader
      .read(new Uint8Array(this.buffer))
      .catch(() => ({ value: undefined, done: true }));
    this.ended = done;
    if (done || !value) return undefined;
    const size = this.nextSize(value.length, value.buffer.byteLength);
    this.buffer = size === value.buffer.byteLength ? value.buffer : new ArrayBuffer(size);
    this.previousLength = value.length;
    return value;
  }

  /** Grows while reads fill the buffer. Otherwise it fits what came lately, so that a pipeline takes one read. */
  private nextSize(length: number, size: number): number {
    if (length === size) return Math.min(size * 4, READ_BYTES_MAX);
    let fitting = READ_BYTES_MIN;
    while (fitting <= length + this.previousLength && fitting < RESTING_BYTES_MAX) fitting *= 2;
    return fitting;
  }
}

export class SocketWriter {
  /** Set once a write has failed, which means that the client has gone. */
  failed = false;
  private readonly writer: WritableStreamDefaultWriter;
  private readonly reservation = new Reservation();
  private unsentBytes = 0;

  constructor(writable: WritableStream) {
    this.writer = writable.getWriter();
  }

  /** Queues bytes. The caller must await the result, if there is one, before it makes more. */
  write(bytes: Uint8Array): Promise<void> | undefined {
    const { length } = bytes;
    if (length === 0) return undefined;
    this.addUnsent(length);
    const written = this.writer.write(bytes).then(
      () => this.addUnsent(-length),
      () => {
        this.addUnsent(-length);
        this.failed = true;
      },
    );
    return backlogBytes > BACKLOG_BYTES_MAX ? written : undefined;
  }

  /** Sends what is queued, and ends the output. A client that has gone is no error. */
  close(): Promise<void> {
    return this.writer.close().catch(() => undefined);
  }

  private addUnsent(bytes: number): void {
    backlogBytes += bytes;
    this.unsentBytes += bytes;
    this.reservation.hold(this.unsentBytes);
  }
}
