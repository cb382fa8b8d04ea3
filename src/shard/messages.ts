/**
 * What a Worker and a shard say to each other. Commands and replies travel as RESP2, so a TCP client's bytes
 * pass through as they are. Numbers are big-endian.
 *
 *   batch    = | version | 1 if the Worker is short of memory, else 0 | entry ... |
 *   entry    = | length u32 | commands |, one caller's commands, to be run in order
 *   outcome  = | bytes of commands run u32 | length u32 | replies | withheld u32 | length u32 | wait |
 *   wait     = | timeout in ms u48 | the command to run again |, or nothing
 *
 * An error may stand in a command's place, for one that the transport refused; the shard replies with it.
 * A shard stops an entry early after a command that blocks, when the batch's replies grow large, or before a read
 * whose reply a Worker short of memory should make room for. The caller sends the rest again.
 * The version is there because new Workers call old objects for some minutes after a deploy.
 */
import { copyInto, EMPTY, writeUint } from "../bytes/bytes.ts";
import { ByteReader } from "../bytes/reader.ts";
import { KIB } from "../limits.ts";
import { Arguments } from "../protocol/arguments.ts";
import { ERROR_MARK, LF, type RespWriter } from "../protocol/resp-writer.ts";

const VERSION = 1;
const HEADER_BYTES = 2;
const LENGTH_BYTES = 4;
const TIMEOUT_BYTES = 6;

/** Requests and replies up to this size need no room made for them. */
export const SMALL_BYTES_MAX = 128 * KIB;

export interface BlockedCommand {
  readonly command: Uint8Array;
  /** 0 waits for ever. */
  readonly timeoutMilliseconds: number;
}

export interface Outcome {
  /** Bytes of the entry that were run, a blocked command included. */
  readonly consumed: number;
  readonly replies: Uint8Array;
  /** The size of the next command's reply, if the entry stopped for that, else 0. */
  readonly withheld: number;
  readonly blocked: BlockedCommand | undefined;
}

export interface WaitRequest {
  /** Names the wait, for `cancelWait`. */
  readonly id: string;
  readonly command: Uint8Array;
  /** When the client first blocked, in Unix milliseconds. Older clients are served first. */
  readonly since: number;
  readonly milliseconds: number;
}

/** A shard, as a Worker calls it. */
export interface ShardCalls {
  run(batch: Uint8Array): Promise<Uint8Array>;
  /**
   * Runs a blocking command as soon as it has a reply, or gives undefined after the request's time. A command
   * that takes something runs only once `isListening` has confirmed that its client is still there.
   */
  wait(request: WaitRequest, isListening: () => Promise<boolean>): Promise<Uint8Array | undefined>;
  cancelWait(id: string): Promise<void>;
}

/** The first of some commands: as few as take at least `bytes`. */
export function leadingCommands(commands: Uint8Array, bytes: number): Uint8Array {
  if (commands.length <= bytes) return commands;
  const args = new Arguments();
  let end = 0;
  while (end < bytes)
    end = commands[end] === ERROR_MARK ? commands.indexOf(LF, end) + 1 : args.load(commands, end);
  return commands.subarray(0, end);
}

export function encodeBatch(entries: readonly Uint8Array[], isShortOfMemory: boolean): Uint8Array {
  const batch = new Uint8Array(
    entries.reduce((sum, entry) => sum + LENGTH_BYTES + entry.length, HEADER_BYTES),
  );
  batch[0] = VERSION;
  batch[1] = Number(isShortOfMemory);
  let offset = HEADER_BYTES;
  for (const entry of entries) {
    writeUint(batch, offset, LENGTH_BYTES, entry.length);
    copyInto(entry, batch, offset + LENGTH_BYTES);
    offset += LENGTH_BYTES + entry.length;
  }
  return batch;
}

export function isShortOfMemory(batch: Uint8Array): boolean {
  return batch[1] === 1;
}

/** Calls `visit` with where each entry's commands start and end in the batch. */
export function forEachEntry(batch: Uint8Array, visit: (start: number, end: number) => void): void {
  if (batch[0] !== VERSION) throw new Error("The shard runs another release of Skerry; try again shortly");
  const reader = new ByteReader(batch, HEADER_BYTES);
  while (!reader.done) {
    const length = reader.uint(LENGTH_BYTES);
    reader.offset += length;
    visit(reader.offset - length, reader.offset);
  }
}

/** Starts an outcome. Write its replies, then pass the result to `endOutcome`. */
export function beginOutcome(writer: RespWriter): number {
  return writer.reserve(2 * LENGTH_BYTES);
}

export function endOutcome(
  writer: RespWriter,
  start: number,
  { consumed, withheld, blocked }: Omit<Outcome, "replies">,
): void {
  writeUint(writer.buffer, start, LENGTH_BYTES, consumed);
  writeUint(writer.buffer, start + LENGTH_BYTES, LENGTH_BYTES, writer.length - start - 2 * LENGTH_BYTES);
  const command = blocked?.command ?? EMPTY;
  writer.uint(withheld, LENGTH_BYTES).uint(command.length, LENGTH_BYTES);
  if (!blocked) return;
  const timeout = Math.min(Math.ceil(blocked.timeoutMilliseconds), 256 ** TIMEOUT_BYTES - 1);
  writer.uint(timeout, TIMEOUT_BYTES).bytes(command);
}

export function readOutcome(reader: ByteReader): Outcome {
  const consumed = reader.uint(LENGTH_BYTES);
  const replies = reader.bytes(reader.uint(LENGTH_BYTES));
  const withheld = reader.uint(LENGTH_BYTES);
  const length = reader.uint(LENGTH_BYTES);
  const blocked =
    length === 0
      ? undefined
      : { timeoutMilliseconds: reader.uint(TIMEOUT_BYTES), command: reader.bytes(length) };
  return { consumed, replies, withheld, blocked };
}
