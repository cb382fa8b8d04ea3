/**
 * What a Worker sends for a client is a series of items, told apart by their first byte:
 *
 *   *       a command, as a RESP array of bulk strings
 *   !       the same, for a command that only Skerry itself may send
 *   + or -  a line that is its own reply, which keeps the place of a command that the Worker has answered
 */
import { MIB } from "../limits.ts";
import { Arguments } from "./arguments.ts";
import { ERROR_MARK, LF, RespWriter, STATUS_MARK } from "./resp-writer.ts";

export const INTERNAL_MARK = 33;

const skipped = new Arguments();

/** An item up to this size is written in `scratch`, since making a buffer is slow. */
const SHORT_ITEM_BYTES = 1024;
const scratch = new RespWriter(2 * SHORT_ITEM_BYTES);

export function isAnswered(items: Uint8Array, offset = 0): boolean {
  return items[offset] === ERROR_MARK || items[offset] === STATUS_MARK;
}

export function itemEnd(items: Uint8Array, offset: number): number {
  if (isAnswered(items, offset)) return items.indexOf(LF, offset) + 1;
  const end = skipped.load(items, offset);
  skipped.unload();
  return end;
}

export function* eachItem(items: Uint8Array): Generator<Uint8Array> {
  for (let start = 0, end = 0; start < items.length; start = end) {
    end = itemEnd(items, start);
    yield items.subarray(start, end);
  }
}

/** The first of some items: as few as take at least `bytes`. */
export function leadingItems(items: Uint8Array, bytes: number): Uint8Array {
  if (items.length <= bytes) return items;
  let end = 0;
  while (end < bytes) end = itemEnd(items, end);
  return items.subarray(0, end);
}

export function argumentsOf(command: Uint8Array): Arguments {
  const args = new Arguments();
  args.load(command, 0);
  return args;
}

/** A command in a buffer of its own, which may cross RPC. */
export function commandOf(args: readonly (Uint8Array | string)[]): Uint8Array {
  const writer = new RespWriter().command(args);
  // A copy of megabytes would take more memory than it saves.
  return writer.length > MIB ? writer.view() : writer.takeOwned();
}

export function internalCommandOf(args: readonly (Uint8Array | string)[]): Uint8Array {
  const command = commandOf(args);
  command[0] = INTERNAL_MARK;
  return command;
}

/** As `internalCommandOf`, for an item that is soon copied into a batch. A short one has no buffer of its own. */
export function transientItemOf(args: readonly (Uint8Array | string)[]): Uint8Array {
  let bytes = 0;
  for (const argument of args) bytes += argument.length;
  if (bytes > SHORT_ITEM_BYTES) return internalCommandOf(args);
  const item = scratch.command(args).take();
  item[0] = INTERNAL_MARK;
  return item;
}
