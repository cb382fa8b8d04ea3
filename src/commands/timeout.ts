import { ceilingOfProduct, parseExtended } from "../numbers/extended.ts";
import { INT64_MAX } from "../numbers/integer.ts";
import type { Arguments } from "../protocol/arguments.ts";
import { ReplyError } from "../protocol/errors.ts";

/**
 * Reads a blocking command's timeout, which is in seconds, and returns it in milliseconds. 0 is for ever. Redis
 * rounds up before it checks the sign, so -0.001 is for ever too.
 */
export function readTimeout(args: Arguments, now: number): number {
  const seconds = parseExtended(args.bytes());
  if (!seconds) throw new ReplyError("ERR timeout is not a float or out of range");
  const milliseconds = ceilingOfProduct(seconds, 1000n);
  if (milliseconds < 0n) throw new ReplyError("ERR timeout is negative");
  if (INT64_MAX - milliseconds < now) throw new ReplyError("ERR timeout is out of range");
  return Number(milliseconds);
}
