/**
 * A stream's header: the fields of `Header` in their order, as varints, with the last node if there is one.
 * Zeros may follow. A header never shrinks, so that the tree can nearly always overwrite it in place.
 */
import { ByteReader } from "../../bytes/reader.ts";
import type { Integer } from "../../numbers/integer.ts";
import { type StreamId, ZERO_ID } from "./id.ts";
import { readId, readWide, writeId, writer, writeWide } from "./layout.ts";
import { readNode, type StreamNode, writeNode } from "./nodes.ts";

export interface Header {
  length: number;
  entriesAdded: Integer;
  lastId: StreamId;
  maxDeletedId: StreamId;
  /** The first node has at least this many entries, so a trim of fewer need not look at the nodes. */
  firstNodeLength: number;
  lastGroupNumber: number;
  /** How long idempotent IDs are remembered, and how many for each producer. */
  idempotencySeconds: number;
  idempotencySize: number;
  idempotentAdds: number;
  duplicateAdds: number;
  /** When the oldest stored idempotent ID expires, or 0 if none is stored. */
  reclaimAt: number;
  lastNode: StreamNode | undefined;
}

/** The two settings start at Redis's defaults. */
export function newHeader(): Header {
  return {
    length: 0,
    entriesAdded: 0,
    lastId: ZERO_ID,
    maxDeletedId: ZERO_ID,
    firstNodeLength: 0,
    lastGroupNumber: 0,
    idempotencySeconds: 100,
    idempotencySize: 100,
    idempotentAdds: 0,
    duplicateAdds: 0,
    reclaimAt: 0,
    lastNode: undefined,
  };
}

export function decodeLength(bytes: Uint8Array, offset: number): number {
  return new ByteReader(bytes, offset).varint();
}

export function decodeHeader(bytes: Uint8Array, offset: number): Header {
  const reader = new ByteReader(bytes, offset);
  return {
    length: reader.varint(),
    entriesAdded: readWide(reader),
    lastId: readId(reader),
    maxDeletedId: readId(reader),
    firstNodeLength: reader.varint(),
    lastGroupNumber: reader.varint(),
    idempotencySeconds: reader.varint(),
    idempotencySize: reader.varint(),
    idempotentAdds: reader.varint(),
    duplicateAdds: reader.varint(),
    reclaimAt: reader.varint(),
    lastNode: reader.byte() === 1 ? readNode(reader) : undefined,
  };
}

export function encodeHeader(header: Header, leastLength: number): Uint8Array {
  writer.varint(header.length);
  writeWide(header.entriesAdded);
  writeId(header.lastId);
  writeId(header.maxDeletedId);
  writer
    .varint(header.firstNodeLength)
    .varint(header.lastGroupNumber)
    .varint(header.idempotencySeconds)
    .varint(header.idempotencySize)
    .varint(header.idempotentAdds)
    .varint(header.duplicateAdds)
    .varint(header.reclaimAt)
    .byte(header.lastNode ? 1 : 0);
  if (header.lastNode) writeNode(header.lastNode);
  while (writer.length < leastLength) writer.byte(0);
  return writer.take();
}
