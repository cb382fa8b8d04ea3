/** A TCP socket's two directions, with the memory that each may hold kept small. */
import { KIB, MIB } from "../../limits.ts";

/** Hundreds of quiet connections must fit one isolate, so only a busy one gets a large buffer. */
const READ_BYTES_MIN = 4 * KIB;
const READ_BYTES_MAX = 256 * KIB;

/**
 * Replies that the isolate's clients, all together, may leave unread before a connection stops taking commands.
 * Some clients write a whole pipeline before they read any of it, and would deadlock without this.
 */
const BACKLOG_BYTES_MAX = 16 * MIB;
let backlogBytes = 0;

export class SocketReader {
  private readonly reader: ReadableStreamBYOBReader;
  private buffer = new ArrayBuffer(READ_BYTES_MIN);

  constructor(readable: ReadableStream) {
    this.reader = readable.getReader({ mode: "byob" });
  }

  /** The next bytes, good until the next call, or undefined once the client has closed or dropped. */
  async read(): Promise<Uint8Array | undefined> {
    const { value, done } = await this.reader
      .read(new Uint8Array(this.buffer))
      .catch(() => ({ value: undefined, done: true }));
    if (done || !value) return undefined;
    const size = value.buffer.byteLength;
    if (value.length === size && size < READ_BYTES_MAX) this.buffer = new ArrayBuffer(size * 4);
    else if (value.length < READ_BYTES_MIN && size > READ_BYTES_MIN)
      this.buffer = new ArrayBuffer(READ_BYTES_MIN);
    else this.buffer = value.buffer;
    return value;
  }
}

export class SocketWriter {
  /** Set once a write has failed, which means that the client has gone. */
  failed = false;
  private readonly writer: WritableStreamDefaultWriter;
  private written: Promise<void> = Promise.resolve();

  constructor(writable: WritableStream) {
    this.writer = writable.getWriter();
  }

  /** Queues bytes. The caller must await the result, if there is one, before it makes more. */
  write(bytes: Uint8Array): Promise<void> | undefined {
    const { length } = bytes;
    if (length === 0) return undefined;
    backlogBytes += length;
    this.written = this.writer.write(bytes).then(
      () => {
        backlogBytes -= length;
      },
      () => {
        backlogBytes -= length;
        this.failed = true;
      },
    );
    return backlogBytes > BACKLOG_BYTES_MAX ? this.written : undefined;
  }

  flushed(): Promise<void> {
    return this.written;
  }
}
