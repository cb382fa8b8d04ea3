import type { ByteWriter } from "../../bytes/writer.ts";
import { KIB } from "../../limits.ts";
import { parseInteger } from "../../numbers/integer.ts";
import {
  ARRAY_MARK,
  BULK_MARK,
  CR,
  ERROR_MARK,
  INTEGER_MARK,
  STATUS_MARK,
} from "../../protocol/resp-writer.ts";
import { type StringForm, writeAsText } from "./json-string.ts";

/** JSON can take six times the room of its bytes, so it is made about this much at a time. A multiple of 3. */
export const PIECE_BYTES = 384 * KIB;

const [QUOTE, COMMA, OPEN_ARRAY, CLOSE_ARRAY, CLOSE_OBJECT, O, K] = Array.from('",[]}OK', (each) =>
  each.charCodeAt(0),
);

/**
 * Writes RESP2 replies as Upstash's envelopes, `{"result": ...}` or `{"error": ...}`, with commas between.
 * It pauses whenever `out` has grown large, for the caller to send that on.
 */
export function* writeEnvelopes(
  out: ByteWriter,
  replies: Uint8Array,
  resultForm: StringForm,
): Generator<void> {
  /** For each open array, the elements still to come. */
  const open: number[] = [];
  for (let at = 0; at < replies.length; ) {
    const mark = replies[at];
    const isWhole = open.length === 0;
    let start = at + 1;
    let end = start;
    while (replies[end] !== CR) end++;
    at = end + 2;
    if (isWhole) out.text(mark === ERROR_MARK ? '{"error":' : '{"result":');
    const size =
      mark === BULK_MARK || mark === ARRAY_MARK ? (parseInteger(replies, start, end) as number) : 0;

    if (mark === INTEGER_MARK) {
      out.range(replies, start, end);
    } else if (size < 0) {
      out.text("null");
    } else if (mark === ARRAY_MARK) {
      out.byte(OPEN_ARRAY);
      if (size > 0) {
        open.push(size);
        continue;
      }
      out.byte(CLOSE_ARRAY);
    } else {
      if (mark === BULK_MARK) {
        start = at;
        end = start + size;
        at = end + 2;
      }
      // Clients expect errors, and a status of OK that is the whole result, as they are in any encoding.
      const isOk =
        isWhole &&
        mark === STATUS_MARK &&
        end - start === 2 &&
        replies[start] === O &&
        replies[start + 1] === K;
      const write = isOk || mark === ERROR_MARK ? writeAsText : resultForm;
      out.byte(QUOTE);
      while (start < end) {
        start = write(out, replies, start, Math.min(start + PIECE_BYTES, end), end);
        if (out.length >= PIECE_BYTES) yield;
      }
      out.byte(QUOTE);
    }

    while (open.length > 0 && --open[open.length - 1] === 0) {
      open.pop();
      out.byte(CLOSE_ARRAY);
    }
    if (open.length === 0) out.byte(CLOSE_OBJECT);
    if (at < replies.length) out.byte(COMMA);
    if (out.length >= PIECE_BYTES) yield;
  }
}
