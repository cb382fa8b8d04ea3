import { EMPTY } from "../../bytes/bytes.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import { REQUEST_BYTES_MAX } from "../../limits.ts";
import { requestTooLarge } from "../../protocol/errors.ts";

/** Refuses an oversized body without holding it: at once if its length is declared, else as it passes the limit. */
export async function readBody(request: Request): Promise<Uint8Array> {
  const declared = request.headers.get("content-length");
  if (declared !== null) {
    if (Number(declared) > REQUEST_BYTES_MAX) throw requestTooLarge();
    return request.bytes();
  }
  if (!request.body) return EMPTY;
  const body = new ByteWriter();
  for await (const chunk of request.body) {
    if (body.length + chunk.length > REQUEST_BYTES_MAX) throw requestTooLarge();
    body.bytes(chunk);
  }
  return body.view();
}
