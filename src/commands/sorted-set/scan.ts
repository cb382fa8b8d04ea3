import { formatDouble, formatSeventeenDigits } from "../../numbers/double.ts";
import type { Reply } from "../../protocol/reply.ts";
import { openSortedSet } from "../../types/sorted-set/sorted-set.ts";
import { defineCommand } from "../command.ts";
import { firstKey } from "../key-spec.ts";
import { readScanCursor, readScanOptions } from "../scan-options.ts";

export const zscan = defineCommand({
  name: "ZSCAN",
  summary: "Returns some members with their scores, and a cursor for the rest, which is 0 at the end.",
  syntax: "key cursor [MATCH pattern] [COUNT count]",
  arity: -3,
  keys: firstKey,
  run(db, args) {
    const key = args.bytes();
    const handle = readScanCursor(args);
    const set = openSortedSet(db, key);
    if (set.size === 0) return ["0", []];
    const { match, count } = readScanOptions(args, "members");
    const format = set.isSmall ? formatDouble : formatSeventeenDigits;
    const found: Reply[] = [];
    const next = set.scan(handle, count, ({ member, score }) => {
      if (!match || match.matches(member)) found.push(member, format(score));
    });
    return [String(next), found];
  },
});
