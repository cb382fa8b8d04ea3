/** A pipeline's replies as an HTTP response: whole when it is small, and streamed when it is not. */
import { ByteWriter } from "../../bytes/writer.ts";
import { ReplyError } from "../../protocol/errors.ts";
import { ERROR_MARK } from "../../protocol/resp-writer.ts";
import type { Pipeline } from "../../routing/pipeline.ts";
import { PIECE_BYTES, writeEnvelopes } from "./json-replies.ts";
import { type StringForm, writeAsBase64, writeAsText } from "./json-string.ts";

/** How strings are written in JSON, or RESP2 as it is. */
export type ReplyFormat = StringForm | "resp2";

const JSON_HEADERS = { "content-type": "application/json" };
const RESP_HEADERS = { "content-type": "application/octet-stream" };

/** For responses that are written in one synchronous step, as nearly all are. */
const sharedWriter = new ByteWriter(16 * 1024);

export function requestedFormat(headers: Headers): ReplyFormat {
  const encoding = headers.get("upstash-encoding");
  const format = headers.get("upstash-response-format") ?? "json";
  if (encoding !== null && encoding !== "base64") throw new ReplyError("ERR Upstash-Encoding must be base64");
  if (format === "json") return encoding ? writeAsBase64 : writeAsText;
  if (format !== "resp2") throw new ReplyError("ERR Upstash-Response-Format must be json or resp2");
  if (encoding) throw new ReplyError("ERR a resp2 response cannot be base64-encoded");
  return "resp2";
}

export function errorResponse(message: string, status: number): Response {
  return Response.json({ error: message }, { status });
}

/** The pieces of a body, beginning with `first`, and going on with the pipeline's replies as they are wanted. */
async function* bodyPieces(
  first: Uint8Array,
  pipeline: Pipeline,
  format: ReplyFormat,
  isArray: boolean,
): AsyncGenerator<Uint8Array> {
  const out = new ByteWriter();
  if (isArray) out.text("[");
  for (let replies = first; replies.length > 0; replies = await nextReplies(pipeline)) {
    if (format === "resp2") {
      yield replies;
      continue;
    }
    if (replies !== first) out.text(",");
    for (const _ of writeEnvelopes(out, replies, format)) yield out.takeOwned();
  }
  if (isArray) out.text("]");
  if (out.length > 0) yield out.takeOwned();
}

/** Replies up to the end of the pipeline, or until they are enough to send. Empty only at the end. */
async function nextReplies(pipeline: Pipeline): Promise<Uint8Array> {
  const gathered = new ByteWriter(0);
  while (!pipeline.done && gathered.length < PIECE_BYTES) {
    const replies = await pipeline.next();
    if (gathered.length === 0 && (pipeline.done || replies.length >= PIECE_BYTES)) return replies;
    gathered.bytes(replies);
  }
  return gathered.view();
}

/** A lone command that fails has status 400. A pipeline has 200 whatever becomes of its commands. */
export async function respond(
  pipeline: Pipeline,
  format: ReplyFormat,
  isPipeline: boolean,
): Promise<Response> {
  const replies = await nextReplies(pipeline);
  const status = !isPipeline && replies[0] === ERROR_MARK ? 400 : 200;
  const init = { status, headers: format === "resp2" ? RESP_HEADERS : JSON_HEADERS };
  if (pipeline.done) {
    if (format === "resp2") return new Response(replies, init);
    sharedWriter.clear().text(isPipeline ? "[" : "");
    const isSmall = writeEnvelopes(sharedWriter, replies, format).next().done;
    if (isSmall) return new Response(sharedWriter.text(isPipeline ? "]" : "").takeOwned(), init);
  }
  const pieces = bodyPieces(replies, pipeline, format, isPipeline && format !== "resp2");
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await pieces.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
  });
  return new Response(body, init);
}
