/** Clients send the same few scripts again and again, and a digest takes longer than a short script does. */
import { EMPTY, equal, toText } from "../../bytes/bytes.ts";
import { SHA_LENGTH, sha1 } from "../../lua/redis-table.ts";
import type { Arguments } from "../../protocol/arguments.ts";

const RECENT_DIGESTS_MAX = 32;
const RECENT_SOURCE_BYTES_MAX = 16_000;

const recentDigests = new Map<string, string>();
let lastRead = { bytes: EMPTY, sha: "" };

export function digestOf(source: Uint8Array): string {
  if (source.length > RECENT_SOURCE_BYTES_MAX) return sha1(source);
  const text = toText(source);
  let sha = recentDigests.get(text);
  if (sha === undefined) {
    if (recentDigests.size === RECENT_DIGESTS_MAX) recentDigests.clear();
    sha = sha1(source);
    recentDigests.set(text, sha);
  }
  return sha;
}

/** Undefined for an argument of the wrong length. */
export function readSha(args: Arguments): string | undefined {
  const bytes = args.bytes();
  if (bytes.length !== SHA_LENGTH) return undefined;
  if (!equal(bytes, lastRead.bytes)) lastRead = { bytes: bytes.slice(), sha: toText(bytes).toLowerCase() };
  return lastRead.sha;
}
