import type { Arguments } from "../protocol/arguments.ts";
import { ReplyError } from "../protocol/errors.ts";

/** Reads a blocking command's timeout in seconds, and returns it in milliseconds, rounded up. 0 is for ever. */
export function readTimeout(args: Arguments, now: number): number {
  const milliseconds = Math.ceil(args.double("ERR timeout is not a float or out of range") * 1000);
  if (milliseconds < 0) throw new ReplyError("ERR timeout is negative");
  if (milliseconds + now >= 2 ** 63) throw new ReplyError("ERR timeout is out of range");
  return Math.abs(milliseconds);
}
