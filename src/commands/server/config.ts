import { fromText } from "../../bytes/bytes.ts";
import { REQUEST_BYTES_MAX } from "../../limits.ts";
import { mapOf } from "../../protocol/reply.ts";
import { defineCommand } from "../command.ts";
import { defineContainer } from "../container.ts";
import { noKeys } from "../key-spec.ts";
import { compileCaselessPattern } from "../scan-options.ts";

/** The settings with which Redis would behave as Skerry does. */
const SETTINGS: Readonly<Record<string, string>> = {
  appendonly: "yes",
  appendfsync: "always",
  save: "",
  databases: "1",
  "cluster-enabled": "no",
  maxmemory: "0",
  "maxmemory-policy": "noeviction",
  "notify-keyspace-events": "",
  "proto-max-bulk-len": String(REQUEST_BYTES_MAX),
  timeout: "0",
};

const get = defineCommand({
  name: "CONFIG GET",
  summary: "Returns the Redis settings that describe how Skerry behaves. None can be changed.",
  syntax: "pattern [pattern ...]",
  arity: -3,
  keys: noKeys,
  run(_db, args) {
    const found: Record<string, string> = {};
    while (!args.done) {
      const text = args.text();
      if (Object.hasOwn(SETTINGS, text)) {
        found[text] = SETTINGS[text];
        continue;
      }
      const pattern = compileCaselessPattern(text);
      for (const name in SETTINGS) if (pattern.matches(fromText(name))) found[name] = SETTINGS[name];
    }
    return mapOf(found);
  },
});

export const config = defineContainer("CONFIG", "Reads the server's settings.", [get]);

export const modules = defineContainer("MODULE", "Lists the loaded modules.", [
  defineCommand({
    name: "MODULE LIST",
    summary: "Returns an empty list. Bloom filters are built in.",
    syntax: "",
    arity: 2,
    keys: noKeys,
    run: () => [],
  }),
]);
