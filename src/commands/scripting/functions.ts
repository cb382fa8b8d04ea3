/** FCALL and FUNCTION. */
import { fromText, toText } from "../../bytes/bytes.ts";
import type { Glob } from "../../bytes/glob.ts";
import { FUNCTION_TEXT_BYTES_MAX } from "../../limits.ts";
import { FLAG_NAMES } from "../../lua/flags.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { quoted, ReplyError } from "../../protocol/errors.ts";
import { OK, type Reply, Shaped, Status } from "../../protocol/reply.ts";
import { Libraries, type StoredFunction, type StoredLibrary } from "../../types/libraries.ts";
import { type Command, defineCommand } from "../command.ts";
import { defineContainer } from "../container.ts";
import { countedKeys, noKeys } from "../key-spec.ts";
import { compilePattern } from "../scan-options.ts";
import { interpreterOf, invoke, readKeyCount } from "./caller.ts";
import { compiledLibrary, dumpLibraries, loadLibrary, readDump } from "./loading.ts";
import { CALL_SYNTAX, defineKill, readFlushMode } from "./scripts.ts";
import { parseLibrary } from "./shebang.ts";

const map = (...items: Reply[]): Shaped => new Shaped("map", items);

/** Cuts a name that is too long to be stored, to one that is still too long. */
const readName = (args: Arguments): string => toText(args.bytes().subarray(0, FUNCTION_TEXT_BYTES_MAX + 1));

function checkAtMost(args: Arguments, count: number): void {
  if (args.remaining <= count) return;
  throw new ReplyError(
    `ERR unknown subcommand or wrong number of arguments for ${quoted(args.at(1))}. Try FUNCTION HELP.`,
  );
}

function defineCall(name: string, summary: string, isReadOnly: boolean): Command {
  return defineCommand({
    name,
    summary,
    syntax: `function ${CALL_SYNTAX}`,
    arity: -3,
    keys: countedKeys(2),
    nests: true,
    run(db, args, server) {
      const libraries = new Libraries(db.shared);
      const called = libraries.function(readName(args));
      if (!called) throw new ReplyError("ERR Function not found");
      const keyCount = readKeyCount(args, "ERR Bad number of keys provided");
      const interpreter = interpreterOf(server);
      const source = () => (libraries.library(called.library) as StoredLibrary).source;
      const library = compiledLibrary(interpreter, called.sha, source);
      return invoke(db, args, server, { keyCount, declared: called.flags, isReadOnly }, (invocation) =>
        interpreter.runFunction(library, called.name, invocation),
      );
    },
  });
}

const load = defineCommand({
  name: "FUNCTION LOAD",
  summary: "Stores a library of functions, and returns its name.",
  syntax: "[REPLACE] function-code",
  arity: -3,
  keys: noKeys,
  writes: true,
  needs: "all rights",
  grows: true,
  run(db, args, server) {
    const replaces = args.remaining > 1;
    while (args.remaining > 1) {
      if (!args.take("REPLACE")) throw new ReplyError(`ERR Unknown option given: ${args.text()}`);
    }
    return loadLibrary(new Libraries(db.shared), interpreterOf(server), args.bytes(), replaces);
  },
});

const FLAG_REPLIES = FLAG_NAMES.map((each) => new Status(each));

function describeFunction({ name, description, flags }: StoredFunction): Reply {
  const flagNames = FLAG_REPLIES.filter((_, bit) => flags & (1 << bit));
  return map("name", name, "description", description ?? null, "flags", new Shaped("set", flagNames));
}

const list = defineCommand({
  name: "FUNCTION LIST",
  summary: "Describes the libraries and their functions.",
  syntax: "[LIBRARYNAME library-name-pattern] [WITHCODE]",
  arity: -2,
  keys: noKeys,
  *run(db, args) {
    let withCode = false;
    let pattern: Glob | undefined;
    while (!args.done) {
      if (!withCode && args.take("WITHCODE")) withCode = true;
      else if (pattern || !args.take("LIBRARYNAME"))
        throw new ReplyError(`ERR Unknown argument ${args.text()}`);
      else if (args.done) throw new ReplyError("ERR library name argument was not given");
      else pattern = compilePattern(fromText(args.text().toLowerCase()));
    }
    const libraries = new Libraries(db.shared);
    for (const name of libraries.names()) {
      if (pattern && !pattern.matches(fromText(name.toLowerCase()))) continue;
      const { functionNames, source } = libraries.library(name) as StoredLibrary;
      const functions = functionNames.map((each) =>
        describeFunction(libraries.function(each) as StoredFunction),
      );
      const code = withCode ? ["library_code", source] : [];
      yield map("library_name", name, "engine", "LUA", "functions", functions, ...code);
    }
  },
});

const remove = defineCommand({
  name: "FUNCTION DELETE",
  summary: "Removes a library with its functions.",
  syntax: "library-name",
  arity: 3,
  keys: noKeys,
  writes: true,
  needs: "all rights",
  run(db, args) {
    if (!new Libraries(db.shared).delete(readName(args))) throw new ReplyError("ERR Library not found");
    return OK;
  },
});

const flush = defineCommand({
  name: "FUNCTION FLUSH",
  summary: "Removes every library.",
  syntax: "[ASYNC|SYNC]",
  arity: -2,
  keys: noKeys,
  writes: true,
  needs: "all rights",
  run(db, args) {
    checkAtMost(args, 1);
    if (!readFlushMode(args)) throw new ReplyError("ERR FUNCTION FLUSH only supports SYNC|ASYNC option");
    new Libraries(db.shared).clear();
    return OK;
  },
});

const stats = defineCommand({
  name: "FUNCTION STATS",
  summary: "Counts the libraries and their functions.",
  syntax: "",
  arity: 2,
  keys: noKeys,
  run(db) {
    const { count, functionCount } = new Libraries(db.shared);
    const engine = map("libraries_count", count, "functions_count", functionCount);
    return map("running_script", null, "engines", map("LUA", engine));
  },
});

const dump = defineCommand({
  name: "FUNCTION DUMP",
  summary: "Returns every library, in the form that FUNCTION RESTORE takes.",
  syntax: "",
  arity: 2,
  keys: noKeys,
  run: (db) => dumpLibraries(new Libraries(db.shared)),
});

const restore = defineCommand({
  name: "FUNCTION RESTORE",
  summary: "Stores all the libraries of a dump, or none.",
  syntax: "serialized-value [FLUSH|APPEND|REPLACE]",
  arity: -3,
  keys: noKeys,
  writes: true,
  needs: "all rights",
  grows: true,
  run(db, args, server) {
    checkAtMost(args, 2);
    const payload = args.bytes();
    const policy = args.done ? "APPEND" : args.word();
    if (!["FLUSH", "APPEND", "REPLACE"].includes(policy)) {
      throw new ReplyError(
        "ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.",
      );
    }
    const sources = readDump(payload);
    const libraries = new Libraries(db.shared);
    if (policy === "FLUSH") libraries.clear();
    for (const { name } of sources.map(parseLibrary)) {
      if (policy === "REPLACE") libraries.delete(name);
      else if (libraries.library(name)) throw new ReplyError(`ERR Library ${name} already exists`);
    }
    for (const source of sources) loadLibrary(libraries, interpreterOf(server), source, false);
    return OK;
  },
});

export const functionCommands: readonly Command[] = [
  defineCall("FCALL", "Runs a stored function, atomically.", false),
  defineCall("FCALL_RO", "Runs a stored function that has the no-writes flag.", true),
  defineContainer("FUNCTION", "Manages the libraries of functions.", [
    ...[remove, dump, flush, defineKill("FUNCTION")],
    ...[list, load, restore, stats],
  ]),
];
