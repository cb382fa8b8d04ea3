import { fromText, toText } from "../bytes/bytes.ts";
import { STEPS_PER_SECOND } from "../effort.ts";
import { ARGUMENTS_MAX, CONNECTIONS_MAX, MIB, REQUEST_BYTES_MAX } from "../limits.ts";

/**
 * A command's refusal, in Redis's words, with its code first: "ERR syntax error". Any other exception is a
 * bug. Quote a user's bytes through `toText`.
 */
export class ReplyError extends Error {}

/** A user's bytes in quotes, as C would print them: up to a zero byte, and no more than `limit` bytes. */
export function quoted(bytes: Uint8Array, limit: number = bytes.length): string {
  return `'${toText(bytes.subarray(0, limit)).split("\0", 1)[0]}'`;
}

/** A message has one character for each byte. This reads those bytes as UTF-8, for a transport that carries text. */
export function asUnicode(message: string): string {
  return new TextDecoder().decode(fromText(message));
}

export const syntaxError = (): ReplyError => new ReplyError("ERR syntax error");

export const wrongType = (): ReplyError =>
  new ReplyError("WRONGTYPE Operation against a key holding the wrong kind of value");

export const wrongArity = (command: string): ReplyError =>
  new ReplyError(`ERR wrong number of arguments for '${command.toLowerCase()}' command`);

export const noKeyPermission = (): ReplyError => new ReplyError("NOPERM No permissions to access a key");

export const noChannelPermission = (): ReplyError =>
  new ReplyError("NOPERM No permissions to access a channel");

export const notInTransaction = (): ReplyError =>
  new ReplyError("ERR Command not allowed inside a transaction");

export const shardIsFull = (): ReplyError =>
  new ReplyError("ERR DB capacity quota exceeded. A shard holds 9 GB: split it, or delete keys to make room");

export const tooMuchWork = (stepsMax: number): ReplyError =>
  new ReplyError(
    `ERR max work exceeded, and nothing was changed. The limit is about ${stepsMax / STEPS_PER_SECOND} s for a ` +
      "command or transaction, and less in a nearly full shard: do it in parts, with SCAN, COUNT, LIMIT or ranges",
  );

/** Clients should try again later. */
export class TooManyClientsError extends ReplyError {
  override message =
    `ERR max number of clients reached. The limit is ${CONNECTIONS_MAX} in each isolate: share connections, or use HTTP`;
}

export const droppedForMemory = (): ReplyError =>
  new ReplyError(
    "ERR the client stalled while others needed the memory that it held. Send the request again",
  );

export const tooFarAhead = (): ReplyError =>
  new ReplyError(
    `ERR the client sent over ${REQUEST_BYTES_MAX / MIB} MiB ahead of its replies, or more than others left room for. ` +
      "Commands that got no reply did not run. Wait for replies before sending more",
  );

export const requestTooLarge = (): ReplyError =>
  new ReplyError(
    `ERR max request size exceeded. The limit is ${REQUEST_BYTES_MAX / MIB} MiB and ${ARGUMENTS_MAX} arguments: ` +
      "send several commands, and build a long string with APPEND or SETRANGE",
  );

export const NOT_AN_INTEGER = "ERR value is not an integer or out of range";
export const NOT_A_FLOAT = "ERR value is not a valid float";
