import { timingSafeEqual } from "node:crypto";
import type { Env } from "../env.ts";

const encoder = new TextEncoder();

/** Whether `presented` is the token, in a time that tells nothing of it. With no token set, nothing is. */
export function isToken(env: Env, presented: Uint8Array | string): boolean {
  if (!env.SKERRY_TOKEN) return false;
  const expected = encoder.encode(env.SKERRY_TOKEN);
  const given = typeof presented === "string" ? encoder.encode(presented) : presented;
  const sameLength = given.length === expected.length;
  return timingSafeEqual(expected, sameLength ? given : expected) && sameLength;
}
