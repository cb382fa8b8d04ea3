/**
 * Writes one index of a new sorted set in order, whatever order its batches come in, so that an index larger than
 * the cache costs one pass. A batch that overlaps those before it waits in a scratch collection, for a last merge.
 *
 *   0, batch u16, block u16   -> | score | member, sized | ...
 */
import { compare, EMPTY, prefixEnd, uintBytes } from "../../bytes/bytes.ts";
import { ByteReader } from "../../bytes/reader.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import { KIB } from "../../limits.ts";
import type { Cursor } from "../../storage/cursor.ts";
import type { Entries } from "../../storage/tree.ts";
import type { Collection } from "../collection.ts";
import type { Keyspace } from "../keyspace.ts";
import { type EntryOrder, Merge } from "./merge.ts";
import { readScore, SCORE_BYTES, writeScore } from "./scores.ts";
import type { Entry, Walk } from "./walks.ts";

/** The merge holds a block of every batch, so larger members are no part of one. */
export const LOADED_MEMBER_BYTES_MAX = KIB;

/** With its last entry, a block fills two pages at most. */
const BLOCK_BYTES = 15_300;
const NUMBER_BYTES = 2;

export interface IndexForm {
  readonly order: EntryOrder;
  key(entry: Entry): Uint8Array;
  value(entry: Entry): Uint8Array;
}

class StoredBatch implements Walk {
  member: Uint8Array = EMPTY;
  score = 0;
  private readonly blocks: Cursor;
  private reader = new ByteReader(EMPTY);

  constructor(blocks: Cursor) {
    this.blocks = blocks;
  }

  next(): boolean {
    if (this.reader.done) {
      if (!this.blocks.next()) return false;
      this.reader = new ByteReader(this.blocks.value());
    }
    this.score = readScore(this.reader.source, this.reader.offset);
    this.reader.offset += SCORE_BYTES;
    this.member = this.reader.sized();
    return true;
  }
}

export class IndexLoader {
  private readonly db: Keyspace;
  private readonly form: IndexForm;
  private lastKey = EMPTY;
  private scratch: Collection | undefined = undefined;
  private readonly batches: Walk[] = [];

  constructor(db: Keyspace, form: IndexForm) {
    this.db = db;
    this.form = form;
  }

  /** Takes a batch in the index's order. It must have an entry. */
  add(batch: Walk): void {
    batch.next();
    if (this.scratch || compare(this.form.key(batch), this.lastKey) < 0) this.setAside(batch);
    else
      this.write(
        () => batch,
        () => batch.next(),
      );
  }

  finish(): void {
    if (!this.scratch) return;
    const merge = new Merge(this.batches, this.form.order);
    const advance = (): boolean => {
      merge.advance();
      return !merge.done;
    };
    this.write(() => merge.current, advance);
    this.scratch.delete(this.db.store);
  }

  /** Writes the current entry and all after it. */
  private write(current: () => Entry, advance: () => boolean): void {
    const { form } = this;
    const entries: Entries = {
      key: EMPTY,
      value: EMPTY,
      next() {
        if (entries.key !== EMPTY && !advance()) return false;
        entries.key = form.key(current());
        entries.value = form.value(current());
        return true;
      },
    };
    this.db.store.putAll(entries);
    this.lastKey = entries.key;
  }

  private setAside(batch: Walk): void {
    const { store } = this.db;
    this.scratch ??= this.db.newCollection();
    const prefix = this.scratch.key(0, uintBytes(this.batches.length, NUMBER_BYTES));
    const block = new ByteWriter(BLOCK_BYTES + 2 * LOADED_MEMBER_BYTES_MAX);
    const score = new Uint8Array(SCORE_BYTES);
    for (let number = 0, hasMore = true; hasMore; number++) {
      for (block.length = 0; hasMore && block.length < BLOCK_BYTES; hasMore = batch.next()) {
        writeScore(score, 0, batch.score);
        block.bytes(score).sized(batch.member);
      }
      store.put(Uint8Array.of(...prefix, ...uintBytes(number, NUMBER_BYTES)), block.view());
    }
    this.batches.push(new StoredBatch(store.scan(prefix, prefixEnd(prefix))));
  }
}
