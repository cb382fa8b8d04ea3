/** Turns a caller's arrays into RESP commands. They come from another Worker, so their types are checked. */
import { ARGUMENTS_MAX, REQUEST_BYTES_MAX } from "../../limits.ts";
import { ReplyError, requestTooLarge } from "../../protocol/errors.ts";
import { ARRAY_MARK, RespWriter } from "../../protocol/resp-writer.ts";

/** Lets a value of exactly the limit through, with the command around it. */
const FRAMING_BYTES = 1024;

const encoder = new TextEncoder();

function bytesOf(argument: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(argument))
    return new Uint8Array(argument.buffer, argument.byteOffset, argument.byteLength);
  if (argument instanceof ArrayBuffer) return new Uint8Array(argument);
  const isText = ["string", "bigint", "boolean"].includes(typeof argument) || Number.isFinite(argument);
  return isText ? encoder.encode(String(argument)) : undefined;
}

/** Writes one command, or else returns why it cannot be run. */
function writeCommand(writer: RespWriter, command: unknown): string | undefined {
  if (!Array.isArray(command)) throw new ReplyError("ERR a command must be an array");
  if (command.length === 0) return "ERR empty command";
  if (command.length > ARGUMENTS_MAX) throw requestTooLarge();
  const start = writer.length;
  writer.header(ARRAY_MARK, command.length);
  for (const argument of command) {
    const bytes = bytesOf(argument);
    if (!bytes) {
      writer.length = start;
      return "ERR an argument must be a string, a finite number, a bigint, a boolean or bytes";
    }
    checkSize(writer.length + bytes.length);
    writer.bulk(bytes);
  }
  return undefined;
}

function checkSize(bytes: number): void {
  if (bytes > REQUEST_BYTES_MAX + FRAMING_BYTES) throw requestTooLarge();
}

/** As over HTTP, a bad command fails alone. */
export function itemsFrom(commands: unknown): Uint8Array {
  if (!Array.isArray(commands) || commands.length === 0) {
    throw new ReplyError("ERR a batch must be an array of one or more commands");
  }
  const writer = new RespWriter();
  for (const command of commands) {
    const refusal = writeCommand(writer, command);
    if (refusal) checkSize(writer.error(refusal).length);
  }
  return writer.view();
}
