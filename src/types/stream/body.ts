/** An entry's body: its fields and values in turn, each after its length. */
import { ByteReader } from "../../bytes/reader.ts";
import { writer } from "./layout.ts";

const LISTED_BYTES_MAX = 1024;

/** Takes `count` fields and values from `source` one at a time, since there may be a million. */
export function packBody(source: { bytes(): Uint8Array }, count: number): Uint8Array {
  for (let index = 0; index < count; index++) writer.sized(source.bytes());
  return writer.take();
}

/** A short body comes as an array, which is quicker. A long one may have a million items. */
export function unpackBody(body: Uint8Array): Iterable<Uint8Array> {
  if (body.length > LISTED_BYTES_MAX) return unpackEach(body);
  const items: Uint8Array[] = [];
  for (const reader = new ByteReader(body); !reader.done; ) items.push(reader.sized());
  return items;
}

function* unpackEach(body: Uint8Array): Generator<Uint8Array> {
  for (const reader = new ByteReader(body); !reader.done; ) yield reader.sized();
}
