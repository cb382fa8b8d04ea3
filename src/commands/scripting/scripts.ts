/** EVAL and its forms, and SCRIPT. */
import type { Interpreter } from "../../lua/interpreter.ts";
import type { Compiled } from "../../lua/tenancy.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError } from "../../protocol/errors.ts";
import { OK } from "../../protocol/reply.ts";
import { flushScripts, hasScript, keepScript, readScript, rememberScript } from "../../types/scripts.ts";
import { type Command, defineCommand } from "../command.ts";
import { defineContainer } from "../container.ts";
import { countedKeys, noKeys } from "../key-spec.ts";
import { interpreterOf, invoke, readKeyCount } from "./caller.ts";
import { digestOf, readSha } from "./digests.ts";
import { parseScript } from "./shebang.ts";

export const CALL_SYNTAX = "numkeys [key [key ...]] [arg [arg ...]]";

const noScript = (): ReplyError => new ReplyError("NOSCRIPT No matching script. Please use EVAL.");

function compile(interpreter: Interpreter, sha: string, source: Uint8Array): Compiled {
  const { body, flags } = parseScript(source);
  return interpreter.compileScript(sha, body, flags);
}

function defineEval(name: string, summary: string, isReadOnly: boolean): Command {
  return defineCommand({
    name,
    summary,
    syntax: `script ${CALL_SYNTAX}`,
    arity: -3,
    keys: countedKeys(2),
    nests: true,
    run(db, args, server) {
      const source = args.bytes();
      const keyCount = readKeyCount(args);
      const sha = digestOf(source);
      const interpreter = interpreterOf(server);
      const script = interpreter.find(sha) ?? compile(interpreter, sha, source);
      if (!server.readOnly) rememberScript(db.shared, sha, source);
      return invoke(db, args, server, { keyCount, declared: script.flags, isReadOnly }, (invocation) =>
        interpreter.runScript(script, sha, invocation),
      );
    },
  });
}

function defineEvalSha(name: string, summary: string, isReadOnly: boolean): Command {
  return defineCommand({
    name,
    summary,
    syntax: `sha1 ${CALL_SYNTAX}`,
    arity: -3,
    keys: countedKeys(2),
    nests: true,
    run(db, args, server) {
      const sha = readSha(args);
      if (!sha) throw noScript();
      const keyCount = readKeyCount(args);
      if (!hasScript(db.shared, sha)) throw noScript();
      const interpreter = interpreterOf(server);
      const script =
        interpreter.find(sha) ?? compile(interpreter, sha, readScript(db.shared, sha) as Uint8Array);
      return invoke(db, args, server, { keyCount, declared: script.flags, isReadOnly }, (invocation) =>
        interpreter.runScript(script, sha, invocation),
      );
    },
  });
}

const load = defineCommand({
  name: "SCRIPT LOAD",
  needs: "writing",
  summary: "Stores a script until a flush, and returns its SHA-1.",
  syntax: "script",
  arity: 3,
  keys: noKeys,
  run(db, args, server) {
    const source = args.bytes();
    const sha = digestOf(source);
    const interpreter = interpreterOf(server);
    if (!interpreter.find(sha)) compile(interpreter, sha, source);
    keepScript(db.shared, sha, source);
    return sha;
  },
});

const exists = defineCommand({
  name: "SCRIPT EXISTS",
  summary: "Says for each SHA-1 whether its script is stored.",
  syntax: "sha1 [sha1 ...]",
  arity: -3,
  keys: noKeys,
  run(db, args) {
    const found: number[] = [];
    while (!args.done) {
      const sha = readSha(args);
      found.push(Number(sha !== undefined && hasScript(db.shared, sha)));
    }
    return found;
  },
});

/** Whether the arguments left are none, or one of the two modes, which are alike here. */
export function readFlushMode(args: Arguments): boolean {
  if (!args.take("SYNC")) args.take("ASYNC");
  return args.done;
}

const flush = defineCommand({
  name: "SCRIPT FLUSH",
  needs: "all rights",
  summary: "Removes every stored script.",
  syntax: "[ASYNC|SYNC]",
  arity: -2,
  keys: noKeys,
  run(db, args) {
    if (!readFlushMode(args)) throw new ReplyError("ERR SCRIPT FLUSH only support SYNC|ASYNC option");
    flushScripts(db.shared);
    return OK;
  },
});

export function defineKill(container: string): Command {
  return defineCommand({
    name: `${container} KILL`,
    summary: "Replies that nothing is running: a script that runs too long is stopped without being asked.",
    syntax: "",
    arity: 2,
    keys: noKeys,
    run() {
      throw new ReplyError("NOTBUSY No scripts in execution right now.");
    },
  });
}

const debug = defineCommand({
  name: "SCRIPT DEBUG",
  summary: "Accepts NO. There is no debugger.",
  syntax: "YES|SYNC|NO",
  arity: 3,
  keys: noKeys,
  run(_db, args) {
    if (args.take("NO")) return OK;
    const isMode = args.take("YES") || args.take("SYNC");
    throw new ReplyError(isMode ? "ERR Skerry has no Lua debugger" : "ERR Use SCRIPT DEBUG YES/SYNC/NO");
  },
});

export const scriptCommands: readonly Command[] = [
  defineEval("EVAL", "Runs a Lua script, atomically.", false),
  defineEval("EVAL_RO", "Runs a Lua script that may not write.", true),
  defineEvalSha("EVALSHA", "Runs a stored Lua script, atomically.", false),
  defineEvalSha("EVALSHA_RO", "Runs a stored Lua script that may not write.", true),
  defineContainer("SCRIPT", "Manages the stored scripts.", [
    debug,
    exists,
    flush,
    defineKill("SCRIPT"),
    load,
  ]),
];
