/**
 * What MONITOR shows of commands, in Redis's layout. A shard knows no client's address, and gives the one that
 * Upstash does:
 *
 *   +1800000000.123000 [0 0.0.0.0:0] "EVAL" "return redis.call('incr', 'n')" "0"
 *   +1800000000.123000 [0 lua] "incr" "n"
 */
import { toText } from "../../bytes/bytes.ts";
import { hexEscape } from "../../bytes/hex.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import type { Command } from "../../commands/command.ts";
import { runTransaction, startWatches } from "../../commands/transactions.ts";
import { MONITORED_BYTES_MAX, MONITORED_COMMAND_BYTES_MAX } from "../../limits.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { INTERNAL_MARK } from "../../protocol/items.ts";

export interface Line {
  /** The command's arguments, in quotes. */
  readonly words: string;
  readonly isFromScript: boolean;
}

/** What a line takes besides its words. */
const LINE_BYTES = 64;

const LEFT_OUT: Line = { words: '"... (more commands)"', isFromScript: false };

const ESCAPES: Readonly<Record<string, string>> = {
  '"': '\\"',
  "\\": "\\\\",
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
  "\x07": "\\a",
  "\b": "\\b",
};

function escaped(character: string): string {
  return ESCAPES[character] ?? hexEscape(character);
}

function wordsOf(args: Arguments, first: number): string[] {
  const words: string[] = [];
  let room = MONITORED_COMMAND_BYTES_MAX;
  for (let position = first; position < args.length; position++) {
    if (room <= 0) return [...words, `"... (${args.length - position} more arguments)"`];
    const bytes = args.at(position);
    const text = toText(bytes.subarray(0, room)).replace(/["\\]|[^ -~]/g, escaped);
    words.push(bytes.length > room ? `"${text}... (${bytes.length - room} more bytes)"` : `"${text}"`);
    room -= bytes.length + 1;
  }
  return words;
}

/** The lines of work that is under way. It may yet be undone, to be run again. */
export class Trace {
  readonly lines: Line[] = [];
  private bytes = 0;

  /** Commands on the connection, AUTH and HELLO among them, get here only to be refused, and are never shown. */
  enter(command: Command, args: Arguments, isFromScript: boolean): void {
    if (command.scope === "connection" || this.bytes > MONITORED_BYTES_MAX) return;
    let words: string[];
    if (command === runTransaction) words = ['"MULTI"'];
    else if (command === startWatches) words = ['"WATCH"', ...wordsOf(args, 1)];
    else if (args.mark === INTERNAL_MARK) return;
    else words = wordsOf(args, 0);
    this.add({ words: words.join(" "), isFromScript });
  }

  leave(command: Command | undefined): void {
    if (command === runTransaction) this.add({ words: '"EXEC"', isFromScript: false });
  }

  add(line: Line): void {
    if (this.bytes > MONITORED_BYTES_MAX) return;
    this.push(line);
    if (this.bytes > MONITORED_BYTES_MAX) this.push(LEFT_OUT);
  }

  /** Takes back the lines after the first `length`. */
  rewind(length: number): void {
    for (const { words } of this.lines.splice(length)) this.bytes -= words.length + LINE_BYTES;
  }

  private push(line: Line): void {
    this.lines.push(line);
    this.bytes += line.words.length + LINE_BYTES;
  }
}

export function formatLines(lines: readonly Line[], now: number): Uint8Array {
  const time = (now / 1000).toFixed(3);
  const writer = new ByteWriter();
  for (const { words, isFromScript } of lines) {
    writer.text(`+${time}000 [0 ${isFromScript ? "lua" : "0.0.0.0:0"}] ${words}\r\n`);
  }
  return writer.takeOwned();
}
