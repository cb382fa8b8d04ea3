/**
 * Libraries of functions, among a database's shared entries.
 *
 *   library:<name>                 | count varint | each function's name, sized | source |
 *   function:<name in lower case>  | name, sized | library's name, sized | source's SHA-1 in hex, sized |
 *                                  | flags u8 | description, sized, if there is one |
 *
 * The digest lets FCALL find the compiled library without reading its source.
 */
import { fromText, toText } from "../bytes/bytes.ts";
import { ByteReader } from "../bytes/reader.ts";
import { ByteWriter } from "../bytes/writer.ts";
import type { Shared } from "./shared.ts";

const LIBRARY = "library:";
const FUNCTION = "function:";

export interface StoredFunction {
  readonly name: string;
  readonly library: string;
  readonly sha: string;
  readonly flags: number;
  readonly description: string | undefined;
}

export interface StoredLibrary {
  readonly functionNames: readonly string[];
  readonly source: Uint8Array;
}

const listingWriter = new ByteWriter();
const entryWriter = new ByteWriter();

const functionEntry = (name: string): string => FUNCTION + name.toLowerCase();

export class Libraries {
  private readonly shared: Shared;

  constructor(shared: Shared) {
    this.shared = shared;
  }

  get count(): number {
    return this.shared.count(LIBRARY);
  }

  get functionCount(): number {
    return this.shared.count(FUNCTION);
  }

  names(): string[] {
    const names: string[] = [];
    for (const entry of this.shared.names(LIBRARY)) names.push(entry.slice(LIBRARY.length));
    return names;
  }

  library(name: string): StoredLibrary | undefined {
    const entry = this.shared.get(LIBRARY + name);
    if (!entry) return undefined;
    const reader = new ByteReader(entry);
    const functionNames: string[] = [];
    for (let left = reader.varint(); left > 0; left--) functionNames.push(toText(reader.sized()));
    return { functionNames, source: entry.subarray(reader.offset) };
  }

  function(wanted: string): StoredFunction | undefined {
    const entry = this.shared.get(functionEntry(wanted));
    if (!entry) return undefined;
    const reader = new ByteReader(entry);
    // Making text once costs less than making it for each field.
    const whole = toText(entry);
    const text = () => {
      const length = reader.varint();
      reader.offset += length;
      return whole.slice(reader.offset - length, reader.offset);
    };
    const [name, library, sha] = [text(), text(), text()];
    return { name, library, sha, flags: reader.byte(), description: reader.done ? undefined : text() };
  }

  /** Neither the library nor any of its functions may exist. */
  add(library: string, source: Uint8Array, functions: readonly StoredFunction[]): void {
    const listing = listingWriter.clear().varint(functions.length);
    for (const { name, sha, flags, description } of functions) {
      listing.sized(fromText(name));
      const entry = entryWriter.clear().sized(fromText(name)).sized(fromText(library)).sized(fromText(sha));
      entry.byte(flags);
      if (description !== undefined) entry.sized(fromText(description));
      this.shared.set(functionEntry(name), entry.take());
    }
    this.shared.set(LIBRARY + library, listing.bytes(source).take());
  }

  /** False if there is no such library. */
  delete(name: string): boolean {
    const library = this.library(name);
    if (!library) return false;
    for (const each of library.functionNames) this.shared.set(functionEntry(each), undefined);
    this.shared.set(LIBRARY + name, undefined);
    return true;
  }

  clear(): void {
    for (const name of this.names()) this.delete(name);
  }
}
