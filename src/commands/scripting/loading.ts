/**
 * Checks libraries and stores them, for FUNCTION LOAD and FUNCTION RESTORE.
 *
 *   dump = | "SKF" | version | each library's source, sized | SHA-1 in hex of all that comes before |
 */
import { equal, toText } from "../../bytes/bytes.ts";
import { ByteReader } from "../../bytes/reader.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import type { Interpreter } from "../../lua/interpreter.ts";
import { SHA_LENGTH, sha1 } from "../../lua/redis-table.ts";
import type { Compiled } from "../../lua/tenancy.ts";
import { ReplyError } from "../../protocol/errors.ts";
import { checkReplySize } from "../../protocol/resp-writer.ts";
import type { Libraries, StoredLibrary } from "../../types/libraries.ts";
import { digestOf } from "./digests.ts";
import { parseLibrary } from "./shebang.ts";

const DUMP_HEADER = "SKF\x01";

export function compiledLibrary(interpreter: Interpreter, sha: string, source: () => Uint8Array): Compiled {
  const name = `library:${sha}`;
  return interpreter.find(name) ?? interpreter.compileLibrary(name, parseLibrary(source()).body);
}

/** Returns the library's name. */
export function loadLibrary(
  libraries: Libraries,
  interpreter: Interpreter,
  source: Uint8Array,
  replaces: boolean,
): string {
  const library = parseLibrary(source).name;
  const existing = libraries.library(library);
  if (existing && !replaces) throw new ReplyError(`ERR Library '${library}' already exists`);
  if (existing && equal(existing.source, source)) return library;
  const sha = digestOf(source);
  const functions = interpreter.inspectLibrary(compiledLibrary(interpreter, sha, () => source));
  if (functions.length === 0) throw new ReplyError("ERR No functions registered");
  for (const { name } of functions) {
    const owner = libraries.function(name)?.library ?? library;
    if (owner !== library) throw new ReplyError(`ERR Function ${name} already exists`);
  }
  libraries.delete(library);
  libraries.add(
    library,
    source,
    functions.map((each) => ({ ...each, library, sha })),
  );
  return library;
}

export function dumpLibraries(libraries: Libraries): Uint8Array {
  const dump = new ByteWriter().text(DUMP_HEADER);
  for (const name of libraries.names()) {
    const { source } = libraries.library(name) as StoredLibrary;
    checkReplySize(dump.length + source.length);
    dump.sized(source);
  }
  return dump.text(sha1(dump.view())).view();
}

/** The sources in a dump. */
export function readDump(dump: Uint8Array): Uint8Array[] {
  const content = dump.subarray(0, -SHA_LENGTH);
  const header = toText(content.subarray(0, DUMP_HEADER.length));
  if (header !== DUMP_HEADER || sha1(content) !== toText(dump.subarray(-SHA_LENGTH))) {
    throw new ReplyError("ERR DUMP payload version or checksum are wrong");
  }
  const sources: Uint8Array[] = [];
  for (const reader = new ByteReader(content, DUMP_HEADER.length); !reader.done; ) {
    const source = reader.sized();
    parseLibrary(source);
    sources.push(source);
  }
  return sources;
}
