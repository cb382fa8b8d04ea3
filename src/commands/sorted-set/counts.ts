import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError } from "../../protocol/errors.ts";

/** Reads an integer, with one error both for what is none and for what is too low. */
export function readAtLeast(args: Arguments, least: number, error: string): number {
  const value = args.number(error);
  if (value < least) throw new ReplyError(error);
  return value;
}
