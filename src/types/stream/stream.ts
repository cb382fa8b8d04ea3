import { equal } from "../../bytes/bytes.ts";
import { add, INT64_MAX, type Integer } from "../../numbers/integer.ts";
import type { Store } from "../../storage/store.ts";
import type { Collection } from "../collection.ts";
import type { Keyspace } from "../keyspace.ts";
import type { Slot } from "../slot.ts";
import { decodeHeader, decodeLength, encodeHeader, type Header, newHeader } from "./header.ts";
import { StreamId, ZERO_ID } from "./id.ts";
import { IdIndex } from "./id-index.ts";
import { PART } from "./layout.ts";
import { Nodes } from "./nodes.ts";

/** One more, for a count that users may set as high as a reply's integer goes. */
export function incremented(count: Integer): Integer {
  return count === INT64_MAX ? count : add(count, 1);
}

/** One stream, for the length of a command. Changes to its header last once `save` is called. */
export class Stream {
  readonly store: Store;
  readonly now: number;
  readonly collection: Collection;
  readonly header: Header;
  private readonly slot: Slot;
  private knownEntries: IdIndex | undefined = undefined;

  private constructor(db: Keyspace, slot: Slot, collection: Collection, header: Header) {
    this.store = db.store;
    this.now = db.now;
    this.slot = slot;
    this.collection = collection;
    this.header = header;
  }

  /** Undefined if the key is absent. Throws WRONGTYPE if it has another type. */
  static open(db: Keyspace, slot: Slot): Stream | undefined {
    if (!slot.holds("stream")) return undefined;
    const header = decodeHeader(slot.record.read(), slot.payloadOffset);
    return new Stream(db, slot, slot.collection as Collection, header);
  }

  /** As `open`, for one who needs only the number of entries. */
  static lengthIn(slot: Slot): number {
    return slot.holds("stream") ? decodeLength(slot.record.read(), slot.payloadOffset) : 0;
  }

  /** An empty stream for an absent key, which the caller must save. */
  static create(db: Keyspace, slot: Slot): Stream {
    return new Stream(db, slot, db.newCollection(), newHeader());
  }

  get entries(): IdIndex {
    this.knownEntries ??= new IdIndex(this.store, this.collection.key(PART.entries));
    return this.knownEntries;
  }

  get nodes(): Nodes {
    return new Nodes(this.store, this.collection, this.header);
  }

  /** The first entry's ID, or 0-0. */
  get firstId(): StreamId {
    return this.entries.first() ?? ZERO_ID;
  }

  /** The ID for an entry that is added now, unless the last possible one has been used. */
  get nextId(): StreamId | undefined {
    const { lastId } = this.header;
    return this.now > lastId.time ? new StreamId(this.now, 0) : lastId.next();
  }

  hasEntryAfter(id: StreamId): boolean {
    return id.isBefore(this.header.lastId) && this.entries.first(id.next()) !== undefined;
  }

  /** `id` must be above the last ID. `body` is the sized fields and values. */
  append(id: StreamId, body: Uint8Array): void {
    const { header } = this;
    this.nodes.append(id, body);
    this.store.add(this.entries.key(id), body);
    header.length++;
    header.entriesAdded = incremented(header.entriesAdded);
    header.lastId = id;
  }

  /** Returns whether the entry was there. */
  delete(id: StreamId): boolean {
    const { header, entries } = this;
    if (!this.store.delete(entries.key(id))) return false;
    header.length--;
    header.firstNodeLength = 0;
    if (header.maxDeletedId.isBefore(id)) header.maxDeletedId = id;
    const { nodes } = this;
    const node = nodes.holding(id);
    if (!entries.first(node.firstId, node.lastId)) nodes.remove(node);
    return true;
  }

  save(): void {
    const { slot } = this;
    if (slot.collection === this.collection) slot.update(this.encodedHeader());
    else slot.replace("stream", this.encodedHeader(), this.collection, slot.expiresAt);
  }

  saveIfChanged(): void {
    if (!equal(this.encodedHeader(), this.slot.payload())) this.save();
  }

  private encodedHeader(): Uint8Array {
    return encodeHeader(this.header, this.slot.payloadLength);
  }
}
