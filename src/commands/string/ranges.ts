import { EMPTY } from "../../bytes/bytes.ts";
import { ReplyError } from "../../protocol/errors.ts";
import { openString } from "../../types/string.ts";
import { type Command, defineCommand } from "../command.ts";
import { firstKey } from "../key-spec.ts";
import { offsetFromIndex } from "../range-index.ts";

function defineGetRange(name: string, summary: string): Command {
  return defineCommand({
    name,
    summary,
    syntax: "key start end",
    arity: 4,
    keys: firstKey,
    run(db, args) {
      const key = args.bytes();
      const start = args.integer();
      const end = args.integer();
      const string = openString(db, key);
      if (start < 0 && start > end) return EMPTY;
      const { length } = string;
      const from = offsetFromIndex(start, length);
      const to = Math.min(offsetFromIndex(end, length) + 1, length);
      return from < to ? string.asReply(from, to) : EMPTY;
    },
  });
}

export const rangeCommands: readonly Command[] = [
  defineGetRange("GETRANGE", "Returns the bytes of a string between two offsets, both included."),
  defineGetRange("SUBSTR", "Returns part of a string, as GETRANGE does."),
  defineCommand({
    name: "SETRANGE",
    summary: "Overwrites part of a string, padding it with zeros as needed, and returns its length.",
    syntax: "key offset value",
    arity: 4,
    keys: firstKey,
    writes: true,
    grows: true,
    run(db, args) {
      const key = args.bytes();
      const offset = args.number();
      if (offset < 0) throw new ReplyError("ERR offset is out of range");
      const bytes = args.bytes();
      const string = openString(db, key);
      if (bytes.length === 0) return string.length;
      string.write(offset, bytes);
      string.slot.touch();
      return string.length;
    },
  }),
  defineCommand({
    name: "APPEND",
    summary: "Adds bytes to the end of a string, and returns its length.",
    syntax: "key value",
    arity: 3,
    keys: firstKey,
    writes: true,
    grows: true,
    run(db, args) {
      const string = openString(db, args.bytes());
      const bytes = args.bytes();
      const { length } = string;
      if (!string.exists) string.assign(bytes);
      else if (bytes.length > 0) string.write(length, bytes);
      else string.slot.touch();
      return length + bytes.length;
    },
  }),
  defineCommand({
    name: "STRLEN",
    summary: "Returns a string's length in bytes.",
    syntax: "key",
    arity: 2,
    keys: firstKey,
    run: (db, args) => openString(db, args.bytes()).length,
  }),
];
