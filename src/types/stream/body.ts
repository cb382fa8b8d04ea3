/** An entry's body: its fields and values in turn, each after its length. */
import { ByteReader } from "../../bytes/reader.ts";
import { writer } from "./layout.ts";

/** Takes `count` fields and values from `source` one at a time, since there may be a million. */
export function packBody(source: { bytes(): Uint8Array }, count: number): Uint8Array {
  for (let index = 0; index < count; index++) writer.sized(source.bytes());
  return writer.take();
}

export function* unpackBody(body: Uint8Array): Generator<Uint8Array> {
  for (const reader = new ByteReader(body); !reader.done; ) yield reader.sized();
}
