import { SORTED_SET_SOURCES_MAX } from "../../limits.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError } from "../../protocol/errors.ts";

/** Reads an integer, with one error both for what is none and for what is too low. */
export function readAtLeast(args: Arguments, least: number, error: string): number {
  const value = args.number(error);
  if (value < least) throw new ReplyError(error);
  return value;
}

export function readSourceKeys(args: Arguments, count: number): Uint8Array[] {
  if (count <= SORTED_SET_SOURCES_MAX) return args.list(count);
  throw new ReplyError(`ERR max source keys exceeded. The limit is ${SORTED_SET_SOURCES_MAX}`);
}
