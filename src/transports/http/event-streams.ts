/**
 * Upstash's event streams: /subscribe/<channel>, /psubscribe/<pattern> and /monitor.
 *
 *   data: subscribe,<channel>,1          data: psubscribe,<pattern>,1                   data: "OK"
 *   data: message,<channel>,<payload>    data: pmessage,<pattern>,<channel>,<payload>   data: <MONITOR's line>
 */
import { onGrantEnd } from "../../access/endings.ts";
import type { Grant } from "../../access/grant.ts";
import { fromText } from "../../bytes/bytes.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import { ReplyError } from "../../protocol/errors.ts";
import { commandOf } from "../../protocol/items.ts";
import { bodyOf, eachReply, stringIn } from "../../protocol/resp-reader.ts";
import { ARRAY_MARK, BULK_MARK, CR, LF } from "../../protocol/resp-writer.ts";
import { Holding } from "../../routing/holding.ts";
import { DeniedError, type Link, UnknownOutcomeError } from "../../routing/link.ts";
import { type Audience, Listening } from "../../routing/listening.ts";
import { takeSeat } from "../../routing/seats.ts";
import type { Subrequests } from "../../routing/subrequests.ts";
import { DENIED, LOST, TOO_SLOW } from "../../shard/pubsub/protocol.ts";
import { percentDecoded } from "./path-command.ts";

export const EVENT_STREAM_PATHS = ["/subscribe/*", "/psubscribe/*", "/monitor"];

/** The runtime notices that a client has closed only by writing to it. */
const HEARTBEAT_MILLISECONDS = 1000;
const HEARTBEAT = fromText(":\n\n").slice();

const SPACE = 32;
const OK_BYTES = "+OK\r\n".length;

/**
 * A line break starts another data line, which a standard reader joins to the first. Upstash's client would take
 * that for an event of its own if it began with "data: " and a word, so it never does.
 */
function writeField(out: ByteWriter, field: Uint8Array): void {
  let start = 0;
  for (let at = 0; at < field.length; at++) {
    if (field[at] !== LF && field[at] !== CR) continue;
    out.range(field, start, at);
    if (field[at] === CR && field[at + 1] === LF) at++;
    start = at + 1;
    out.text(field[start] === SPACE ? "\ndata: " : "\ndata:");
  }
  out.range(field, start, field.length);
}

function formatEvents(events: Uint8Array): Uint8Array {
  const out = new ByteWriter(events.length);
  const lineOf = (reply: Uint8Array): Uint8Array => reply.subarray(1, -2);
  for (const event of eachReply(events)) {
    out.text("data: ");
    if (event[0] === ARRAY_MARK) {
      for (const [index, item] of [...eachReply(bodyOf(event))].entries()) {
        writeField(out.text(index > 0 ? "," : ""), item[0] === BULK_MARK ? stringIn(item) : lineOf(item));
      }
    } else if (event.length === OK_BYTES) out.text('"OK"');
    else out.bytes(lineOf(event));
    out.text("\n\n");
  }
  return out.view();
}

class EventStream implements Audience {
  /** Resolves at the first event, and rejects if the stream ends before it. */
  readonly started = Promise.withResolvers<void>();
  readonly ended = Promise.withResolvers<void>();
  private readonly writer: WritableStreamDefaultWriter;
  private readonly subrequests: Subrequests | undefined;
  private readonly holding = new Holding(() => this.hangUp(TOO_SLOW));
  private writes = 0;

  constructor(writable: WritableStream, subrequests: Subrequests | undefined) {
    this.subrequests = subrequests;
    this.writer = writable.getWriter();
  }

  deliver(events: Uint8Array): Promise<void> {
    this.started.resolve();
    return this.write(formatEvents(events));
  }

  beat(): void {
    if (this.writes === 0) void this.write(HEARTBEAT);
  }

  hangUp(reason: string): void {
    this.started.reject(reason === DENIED ? new DeniedError() : new UnknownOutcomeError(reason));
    // A close would wait for a client that is not reading.
    (this.writes > 0 ? this.writer.abort() : this.writer.close()).catch(() => undefined);
    this.holding.set(0);
    this.ended.resolve();
  }

  private async write(bytes: Uint8Array): Promise<void> {
    this.writes++;
    this.holding.set(bytes.length);
    await this.writer.write(bytes).catch(() => this.ended.resolve());
    this.holding.set(0);
    this.writes--;
    if (this.subrequests?.chargeForEvents(bytes.length) === false) this.hangUp(LOST);
  }
}

/** The whole rest of the path is one name, since older clients do not escape its slashes. */
export async function answerEventStream(
  request: Request,
  _body: Uint8Array,
  link: Link,
  grant: Grant,
): Promise<Response> {
  const [, word, name] = /^\/([^/]*)\/?(.*)$/s.exec(new URL(request.url).pathname) as RegExpExecArray;
  const isMonitor = word === "monitor";
  if (!isMonitor && name === "") throw new ReplyError(`ERR wrong number of arguments for '${word}' command`);
  link.reservation.hold(0);
  const leaveSeat = takeSeat();
  const { readable, writable } = new IdentityTransformStream();
  const stream = new EventStream(writable, link.subrequests);
  const listening = new Listening(link, stream, link.route.clock.uniqueId());
  const heartbeat = setInterval(() => stream.beat(), HEARTBEAT_MILLISECONDS);
  const stopWatching = onGrantEnd(grant, link, () => stream.hangUp(DENIED));
  link.waitUntil(
    stream.ended.promise.then(() => {
      clearInterval(heartbeat);
      stopWatching();
      leaveSeat();
      return listening.close();
    }),
  );
  const command = commandOf(isMonitor ? [word] : [word, percentDecoded(name)]);
  listening
    .change(command, isMonitor, (refusal) => Promise.reject(refusal))
    .catch((error) => {
      stream.started.reject(error);
      stream.ended.resolve();
    });
  await stream.started.promise;
  return new Response(readable, {
    headers: { "content-type": "text/event-stream", "cache-control": "no-store" },
  });
}
