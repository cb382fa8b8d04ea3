/** A pipeline's replies as an HTTP response: whole where that can be, and otherwise streamed. */
import { ByteWriter } from "../../bytes/writer.ts";
import { droppedForMemory } from "../../protocol/errors.ts";
import { ERROR_MARK } from "../../protocol/resp-writer.ts";
import type { Listener } from "../../routing/blocked.ts";
import { Holding } from "../../routing/holding.ts";
import type { Link } from "../../routing/link.ts";
import type { ReplySource } from "../../routing/pipeline.ts";
import type { ReplyFormat } from "./format.ts";
import { PIECE_BYTES, writeEnvelopes } from "./json-replies.ts";
import { nextSyncToken } from "./sync-token.ts";

/** A response copies these, which takes less time than reading a plain object. */
const jsonHeaders = new Headers({ "content-type": "application/json" });
const respHeaders = new Headers({ "content-type": "application/octet-stream" });

/** Time for the runtime to learn that a write met a closed connection. */
const PROBE_MILLISECONDS = 1;
/** On a busy machine one probe's timer may fire before the runtime has seen the reset. The next write then fails. */
const PROBES = 2;

/** For responses that are written in one synchronous step, as nearly all are. */
const sharedWriter = new ByteWriter(16 * 1024, true);

export class Responder implements Listener {
  requestBytes = 0;
  private readonly request: Request;
  private readonly link: Link;
  private readonly format: ReplyFormat;
  private readonly isPipeline: boolean;
  private status = 200;
  private out = sharedWriter;
  private begin: ((response: Response) => void) | undefined = undefined;
  private stream: WritableStreamDefaultWriter | undefined = undefined;
  /** Of the replies that are being sent. */
  private replyBytes = 0;

  constructor(request: Request, link: Link, format: ReplyFormat, isPipeline: boolean) {
    this.link = link;
    this.request = request;
    this.format = format;
    this.isPipeline = isPipeline;
  }

  /** RESP2 has no white space to probe a waiting client with. */
  listenerFor(items: Uint8Array): Listener | undefined {
    this.requestBytes = items.length;
    return this.format === "resp2" ? undefined : this;
  }

  async respond(pipeline: ReplySource): Promise<Response> {
    const first = pipeline.next();
    // Another request may be the one to settle this, and must not find its context gone with its client.
    this.link.waitUntil(first.catch(() => undefined));
    const replies = await first;
    if (pipeline.done && replies.length < PIECE_BYTES) {
      this.out.clear();
      this.bracket("[");
      for (const _ of this.write(replies));
      this.bracket("]");
      this.link.reservation.hold(0);
      return this.wholeResponse();
    }
    this.out = new ByteWriter(256, true);
    return new Promise((resolve, reject) => {
      this.begin = resolve;
      this.relay(replies, pipeline)
        .catch((error) => (this.stream ? this.stream.abort(error) : reject(error)))
        .finally(() => this.link.reservation.hold(0));
    });
  }

  async left(): Promise<void> {
    const { signal } = this.request;
    if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
  }

  /** The runtime notices that a client has closed only by writing to it, so this sends spaces. */
  async isListening(): Promise<boolean> {
    for (let probe = 0; probe < PROBES; probe++) {
      this.out.text(" ");
      try {
        await this.flush();
      } catch {
        return false;
      }
      await scheduler.wait(PROBE_MILLISECONDS);
      if (this.request.signal.aborted) return false;
    }
    return true;
  }

  private async relay(first: Uint8Array, pipeline: ReplySource): Promise<void> {
    this.bracket("[");
    for (let replies = first, isFirst = true; ; replies = await pipeline.next()) {
      this.replyBytes = replies.length;
      if (replies.length > 0) {
        if (!isFirst) this.bracket(",");
        isFirst = false;
        for (const _ of this.write(replies)) await this.flush();
      }
      if (pipeline.done) break;
    }
    this.bracket("]");
    if (!this.stream) return this.begin?.(this.wholeResponse());
    await this.flush();
    await this.stream.close();
  }

  /** Pauses whenever enough has been written to be worth sending. */
  private *write(replies: Uint8Array): Generator<void> {
    if (!this.isPipeline && replies[0] === ERROR_MARK) this.status = 400;
    if (this.format !== "resp2") yield* writeEnvelopes(this.out, replies, this.format);
    else if (this.out.bytes(replies).length >= PIECE_BYTES) yield;
  }

  private bracket(mark: string): void {
    if (this.isPipeline && this.format !== "resp2") this.out.text(mark);
  }

  /** Sends what has been written. The first call starts the response, which fixes its status. */
  private async flush(): Promise<void> {
    if (!this.stream) {
      const { readable, writable } = new IdentityTransformStream();
      this.stream = writable.getWriter();
      this.begin?.(this.response(readable));
    }
    this.link.reservation.renew();
    const stalled = Promise.withResolvers<never>();
    const holding = new Holding(() => stalled.reject(droppedForMemory()));
    holding.set(this.replyBytes + this.out.length);
    await Promise.race([this.stream.write(this.out.takeOwned()), stalled.promise]).finally(() =>
      holding.set(0),
    );
  }

  /** A response copies its body, as the standard says. Older releases of workerd did not. */
  private wholeResponse(): Response {
    const response = this.response(this.out.view());
    this.out.clear();
    return response;
  }

  private response(body: BodyInit): Response {
    const headers = this.format === "resp2" ? respHeaders : jsonHeaders;
    headers.set("upstash-sync-token", nextSyncToken());
    return new Response(body, { status: this.status, headers });
  }
}
