/**
 * What a Worker and a shard say to each other. Commands and replies travel as RESP, so a TCP client's bytes
 * pass through as they are. Numbers are big-endian.
 *
 *   batch    = | version | the Worker's room | version of its map u32 | entry ... |
 *   entry    = | length u32 | caller (caller.ts) | length u32 | items (protocol/items.ts), to be run in order |
 *   answer   = | length u32 | the map, if the Worker's is older | outcome ... |
 *   outcome  = | bytes of items run u32 | length u32 | replies | stop | withheld u32 | length u32 | wait |
 *   wait     = | timeout in ms u48 | the command to run again |, or nothing
 *
 * A shard stops an entry early after a command that blocks, when the batch's replies grow large, before a read
 * whose reply a Worker short of memory should make room for, or for a `Stop`. The caller sends the rest again.
 * The version is there because new Workers call old objects for some minutes after a deploy.
 */
import { copyInto, EMPTY, readUint, writeUint } from "../bytes/bytes.ts";
import { ByteReader } from "../bytes/reader.ts";
import { KIB, MIB } from "../limits.ts";
import type { RespWriter } from "../protocol/resp-writer.ts";
import type { Deliver, ListenRequest, Opening } from "./pubsub/protocol.ts";
import type { SnapshotAnswer, SnapshotRequest } from "./snapshots.ts";

const VERSION = 2;
const HEADER_BYTES = 6;
const LENGTH_BYTES = 4;
const TIMEOUT_BYTES = 6;

/** Requests and replies up to this size need no room made for them. */
export const SMALL_BYTES_MAX = 128 * KIB;

/** Once a batch's replies pass this, its remaining commands are left for the caller to send again. */
export const BATCH_REPLY_BYTES = 2 * MIB;

/**
 *   elsewhere   the next item needs another shard
 *   declined    the items cannot be run as one transaction, and must be sent shard by shard
 *   denied      the token is revoked, or its database dropped
 */
const STOPS = [undefined, "elsewhere", "declined", "denied"] as const;
export type Stop = (typeof STOPS)[number];

/** The Worker's memory for replies. It is "promised" while another call may bring one of the largest size. */
const ROOMS = ["ample", "short", "promised"] as const;
export type Room = (typeof ROOMS)[number];

export interface Entry {
  readonly caller: Uint8Array;
  readonly items: Uint8Array;
}

export interface BlockedCommand {
  readonly command: Uint8Array;
  /** 0 waits for ever. */
  readonly timeoutMilliseconds: number;
}

export interface Outcome {
  /** Bytes of the items that were run, a blocked command included. */
  readonly consumed: number;
  readonly replies: Uint8Array;
  readonly stop: Stop;
  /** The size of the next command's reply, if the entry stopped for that, else 0. */
  readonly withheld: number;
  readonly blocked: BlockedCommand | undefined;
}

export const NOTHING_RUN: Outcome = {
  consumed: 0,
  replies: EMPTY,
  stop: undefined,
  withheld: 0,
  blocked: undefined,
};

export interface WaitRequest {
  /** Names the wait, for `cancelWait`. */
  readonly id: string;
  readonly caller: Uint8Array;
  readonly command: Uint8Array;
  /** When the client first blocked, in Unix milliseconds. Older clients are served first. */
  readonly since: number;
  readonly milliseconds: number;
}

/** The reply, or undefined if there is none yet. "ready" asks for a read to be sent again, in its turn for memory. */
export type WaitResult = Uint8Array | "ready" | "denied" | undefined;

/** A shard, as a Worker calls it. */
export interface ShardCalls {
  run(batch: Uint8Array): Promise<Uint8Array>;
  /** As `run`, for one entry, which the shard runs as a transaction with whichever others it needs. */
  span(batch: Uint8Array): Promise<Uint8Array>;
  /**
   * Runs a blocking command as soon as it has a reply, or gives up by the request's time. A command that takes
   * something runs only once `isListening` has confirmed that its client is still there.
   */
  wait(request: WaitRequest, isListening: () => Promise<boolean>): Promise<WaitResult>;
  cancelWait(id: string): Promise<void>;
  /** For the first shard only. A string is the error: `DENIED` and `LOST` end the client. */
  listen(request: ListenRequest, deliver: Deliver): Promise<Opening | string>;
  /** The Worker has checked that the caller may read every key. */
  snapshot(caller: Uint8Array, request: SnapshotRequest): Promise<SnapshotAnswer>;
}

function writeSized(bytes: Uint8Array, target: Uint8Array, offset: number): number {
  writeUint(target, offset, LENGTH_BYTES, bytes.length);
  copyInto(bytes, target, offset + LENGTH_BYTES);
  return offset + LENGTH_BYTES + bytes.length;
}

function readSized(reader: ByteReader): Uint8Array {
  const length = reader.uint(LENGTH_BYTES);
  return length === 0 ? EMPTY : reader.bytes(length);
}

export function encodeBatch(entries: readonly Entry[], mapVersion: number, room: Room): Uint8Array {
  const batch = new Uint8Array(
    entries.reduce(
      (sum, { caller, items }) => sum + 2 * LENGTH_BYTES + caller.length + items.length,
      HEADER_BYTES,
    ),
  );
  batch[0] = VERSION;
  batch[1] = ROOMS.indexOf(room);
  writeUint(batch, 2, LENGTH_BYTES, mapVersion);
  let offset = HEADER_BYTES;
  for (const { caller, items } of entries)
    offset = writeSized(items, batch, writeSized(caller, batch, offset));
  return batch;
}

export function roomOf(batch: Uint8Array): Room {
  return ROOMS[batch[1]];
}

/** The size past which the reply to a read is withheld. */
export function unannouncedBytesMax(batch: Uint8Array): number {
  const room = roomOf(batch);
  if (room === "ample") return Number.POSITIVE_INFINITY;
  return room === "short" ? SMALL_BYTES_MAX : BATCH_REPLY_BYTES;
}

export function mapVersionOf(batch: Uint8Array): number {
  if (batch[0] !== VERSION) throw new Error("The shard runs another release of Skerry; try again shortly");
  return readUint(batch, 2, LENGTH_BYTES);
}

/** Calls `visit` with each entry's caller, and where its items start and end in the batch. */
export function forEachEntry(
  batch: Uint8Array,
  visit: (caller: Uint8Array, start: number, end: number) => void,
): void {
  for (const reader = new ByteReader(batch, HEADER_BYTES); !reader.done; ) {
    const caller = readSized(reader);
    const length = reader.uint(LENGTH_BYTES);
    reader.offset += length;
    visit(caller, reader.offset - length, reader.offset);
  }
}

export function beginAnswer(writer: RespWriter, map: Uint8Array = EMPTY): void {
  writer.clear().uint(map.length, LENGTH_BYTES).bytes(map);
}

/** Starts an outcome. Write its replies, then pass the result to `endOutcome`. */
export function beginOutcome(writer: RespWriter): number {
  return writer.reserve(2 * LENGTH_BYTES);
}

export function endOutcome(
  writer: RespWriter,
  start: number,
  { consumed, stop, withheld, blocked }: Omit<Outcome, "replies">,
): void {
  writeUint(writer.buffer, start, LENGTH_BYTES, consumed);
  writeUint(writer.buffer, start + LENGTH_BYTES, LENGTH_BYTES, writer.length - start - 2 * LENGTH_BYTES);
  const command = blocked?.command ?? EMPTY;
  writer.byte(STOPS.indexOf(stop)).uint(withheld, LENGTH_BYTES).uint(command.length, LENGTH_BYTES);
  if (!blocked) return;
  const timeout = Math.min(Math.ceil(blocked.timeoutMilliseconds), 256 ** TIMEOUT_BYTES - 1);
  writer.uint(timeout, TIMEOUT_BYTES).bytes(command);
}

export class Answer {
  /** Empty unless the shard knows a newer one. */
  readonly map: Uint8Array;
  private readonly reader: ByteReader;

  constructor(bytes: Uint8Array) {
    this.reader = new ByteReader(bytes);
    this.map = readSized(this.reader);
  }

  nextOutcome(): Outcome {
    const { reader } = this;
    const consumed = reader.uint(LENGTH_BYTES);
    const replies = readSized(reader);
    const stop = STOPS[reader.byte()];
    const withheld = reader.uint(LENGTH_BYTES);
    const length = reader.uint(LENGTH_BYTES);
    const blocked =
      length === 0
        ? undefined
        : { timeoutMilliseconds: reader.uint(TIMEOUT_BYTES), command: reader.bytes(length) };
    return { consumed, replies, stop, withheld, blocked };
  }
}
