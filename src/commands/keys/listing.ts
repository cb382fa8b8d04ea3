import { randomTreeKey, runsWithKeyPrefix } from "../../types/directory.ts";
import { userKey, userKeyAt } from "../../types/layout.ts";
import { positionOf, suspendScan } from "../../types/scan-cursors.ts";
import { Slot } from "../../types/slot.ts";
import { type Command, defineCommand } from "../command.ts";
import { noKeys } from "../key-spec.ts";
import { compilePattern } from "../scan-options.ts";
import { KeyScan } from "./key-scan.ts";

const keys = defineCommand({
  name: "KEYS",
  summary: "Lists all keys that match a glob pattern.",
  syntax: "pattern",
  arity: 2,
  keys: noKeys,
  scope: "database",
  *run(db, args) {
    const pattern = compilePattern(args.bytes());
    const { holdsExpiredKeys } = db;
    for (const { from, to } of runsWithKeyPrefix(pattern.prefix, db.prefixes)) {
      for (const cursor = db.store.scan(from, to); cursor.next(); ) {
        const key = userKeyAt(cursor);
        if (!pattern.matches(key) || !db.mayUse(key)) continue;
        if (!holdsExpiredKeys || new Slot(db, cursor.key, cursor.storedValue()).exists) yield key;
      }
    }
  },
});

const scan = defineCommand({
  name: "SCAN",
  summary: "Lists some keys, and returns the cursor from which to list more.",
  syntax: "cursor [MATCH pattern] [COUNT count] [TYPE type] [WITHTYPE]",
  arity: -2,
  keys: noKeys,
  scope: "database",
  run(db, args) {
    const request = new KeyScan(args);
    let progress = request.start;
    for (const run of request.runsFrom(positionOf(db, request.handle), db.prefixes)) {
      progress = request.visit(db, run, progress);
      if (progress.stoppedAt) return [String(suspendScan(db, progress.stoppedAt)), progress.found];
    }
    return ["0", progress.found];
  },
});

const randomkey = defineCommand({
  name: "RANDOMKEY",
  summary: "Returns a key at random.",
  syntax: "",
  arity: 1,
  needs: "all keys",
  keys: noKeys,
  scope: "database",
  run(db) {
    const treeKey = randomTreeKey(db);
    return treeKey ? userKey(treeKey) : null;
  },
});

export const listingCommands: readonly Command[] = [keys, scan, randomkey];
