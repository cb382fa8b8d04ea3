import type { ByteWriter } from "../../bytes/writer.ts";

/** U+FFFD in UTF-8. */
const REPLACEMENT = "\xef\xbf\xbd";

const ESCAPES = Array.from({ length: 128 }, (_, byte) =>
  JSON.stringify(String.fromCharCode(byte)).slice(1, -1),
);

/** The length of the well-formed UTF-8 sequence at `at`, which is not ASCII, or 0. */
function sequenceLength(bytes: Uint8Array, at: number, end: number): number {
  const lead = bytes[at];
  const length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || at + length > end) return 0;
  for (let index = 1; index < length; index++) if ((bytes[at + index] & 0xc0) !== 0x80) return 0;
  const second = bytes[at + 1];
  const isOverlong = (lead === 0xe0 && second < 0xa0) || (lead === 0xf0 && second < 0x90);
  const isNoCharacter = (lead === 0xed && second > 0x9f) || (lead === 0xf4 && second > 0x8f);
  return isOverlong || isNoCharacter ? 0 : length;
}

/**
 * Writes part of a string that ends at `end` as the inside of a JSON string: from `start` to about `pause`.
 * Returns where it stopped.
 */
export type StringForm = (
  out: ByteWriter,
  bytes: Uint8Array,
  start: number,
  pause: number,
  end: number,
) => number;

/** From this length it pays to make a view, for reading four bytes at a time. */
const LONG_BYTES = 256;

/** Passes over words of four bytes that are all ASCII and need no escape. */
function skipPlainWords(words: DataView, start: number, end: number): number {
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const word = words.getInt32(at, true);
    // A byte's high bit is set if it was already, or by the borrow from a control, a quote or a backslash.
    const marks =
      word | (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
    if ((marks & 0x80808080) !== 0) break;
  }
  return at;
}

/** Each byte that is not part of valid UTF-8 becomes one U+FFFD, as at Upstash. `TextDecoder` would merge some. */
export const writeAsText: StringForm = (out, bytes, start, pause, end) => {
  let copied = start;
  let at = start;
  const words = pause - start < LONG_BYTES ? undefined : new DataView(bytes.buffer, bytes.byteOffset);
  while (at < pause) {
    if (words && at % 4 === 0) at = skipPlainWords(words, at, pause - 1);
    const byte = bytes[at];
    const length =
      byte < 128 ? Number(byte >= 32 && byte !== 34 && byte !== 92) : sequenceLength(bytes, at, end);
    if (length > 0) {
      at += length;
    } else {
      out.range(bytes, copied, at).text(byte < 128 ? ESCAPES[byte] : REPLACEMENT);
      copied = ++at;
    }
  }
  out.range(bytes, copied, at);
  return at;
};

/** A pause before the end must lie a multiple of three bytes from the start. */
export const writeAsBase64: StringForm = (out, bytes, start, pause) => {
  out.text(bytes.subarray(start, pause).toBase64());
  return pause;
};
