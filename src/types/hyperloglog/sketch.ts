/** Sketches as stored strings. format.ts gives their layout. */
import { copyOf, uintBytes } from "../../bytes/bytes.ts";
import type { Heap } from "../../kernels/heap.ts";
import { type Integer, readUint64 } from "../../numbers/integer.ts";
import { ReplyError } from "../../protocol/errors.ts";
import { VALUE_HEAD_BYTES } from "../../storage/cells.ts";
import type { Overflow } from "../../storage/overflow.ts";
import type { RegisterPlace } from "../../storage/registers.ts";
import type { Store } from "../../storage/store.ts";
import type { Keyspace } from "../keyspace.ts";
import { Memos } from "../memos.ts";
import type { Slot } from "../slot.ts";
import { openString, type StringValue } from "../string.ts";
import { Draft, hashElement, rankOf, registerOf } from "./draft.ts";
import {
  COUNT_OFFSET,
  corruptSketch,
  DENSE,
  DENSE_BODY_BYTES,
  describeRuns,
  EMPTY_SKETCH,
  ENCODING_OFFSET,
  HEADER_BYTES,
  hasMagic,
  REGISTERS,
  raiseDense,
  registerOffset,
  SPARSE,
  SPARSE_BODY_BYTES_MAX,
  STALE,
  STALE_OFFSET,
} from "./format.ts";
import { Growth } from "./growth.ts";
import { type PagedBody, Union } from "./union.ts";
import { DRAFT_ADDRESS, REGISTERS_ADDRESS } from "./work-area.ts";

const DENSE_BYTES = HEADER_BYTES + DENSE_BODY_BYTES;

/** Registers that one command patches one by one. Past this, writing the rest in one piece is cheaper. */
const PATCHES_MAX = 64;

/** A merge that changes a longer stretch than this is journaled as its sources, if it can be. */
const JOURNALED_STRETCH_BYTES_MAX = 1024;

/** The bytes that one dense register lies in. */
const registerBytes = new Uint8Array(2);

/** In place of the count that Redis writes into a sketch. */
const counts = new Memos<Integer>(2048);

/** Throws WRONGTYPE for anything but a sketch. An absent key reads as an empty one. */
export function openSketch(db: Keyspace, key: Uint8Array): Sketch {
  return new Sketch(db.store.heap, openString(db, key));
}

/** Reading chunks may use the work area, so a union in the making is put back afterwards. */
function readChunked(heap: Heap, string: StringValue, end: number): Uint8Array {
  const union = heap.bytes.slice(REGISTERS_ADDRESS, REGISTERS_ADDRESS + REGISTERS);
  const bytes = string.read(0, end);
  heap.bytes.set(union, REGISTERS_ADDRESS);
  return bytes;
}

const placeIn = (slot: Slot): RegisterPlace => ({
  key: slot.treeKey,
  offset: slot.payloadOffset + HEADER_BYTES,
});

function encodingOf(heap: Heap, string: StringValue): number {
  const { length, slot } = string;
  if (length >= HEADER_BYTES) {
    const { collection } = slot;
    // The head of an inline string's record reaches past the encoding.
    const bytes = collection ? readChunked(heap, string, HEADER_BYTES) : slot.record.head;
    const start = collection ? 0 : slot.payloadOffset;
    const encoding = bytes[start + ENCODING_OFFSET];
    const fits = encoding === SPARSE || (encoding === DENSE && length === DENSE_BYTES);
    if (fits && hasMagic(bytes, start)) return encoding;
  }
  throw new ReplyError("WRONGTYPE Key is not a valid HyperLogLog string value.");
}

/** One key's sketch, for one operation. */
export class Sketch {
  readonly isDense: boolean;
  private readonly heap: Heap;
  private readonly string: StringValue;

  constructor(heap: Heap, string: StringValue) {
    this.heap = heap;
    this.string = string;
    this.isDense = string.exists && encodingOf(heap, string) === DENSE;
  }

  get exists(): boolean {
    return this.string.exists;
  }

  get slot(): Slot {
    return this.string.slot;
  }

  /** Adds `count` elements, taking each from `source`. Returns whether the sketch changed or was created. */
  add(source: { bytes(): Uint8Array }, count: number): boolean {
    const { heap } = this;
    let left = count;
    let patches = 0;
    for (; this.isDense && left > 0 && patches < PATCHES_MAX; left--) {
      if (this.patch(hashElement(heap, source.bytes()))) patches++;
    }
    let changed = patches > 0;
    if (left > 0 || !this.exists) {
      const draft = this.draft();
      for (; left > 0; left--) {
        const hash = hashElement(heap, source.bytes());
        draft.raise(registerOf(hash), rankOf(hash));
      }
      changed = this.save(draft) || changed;
    }
    if (changed) this.markStale();
    return changed;
  }

  count(store: Store): Integer {
    if (!this.exists) return 0;
    if (!this.isStale) return readUint64(this.string.read(COUNT_OFFSET, HEADER_BYTES).toReversed(), 0);
    const { slot } = this.string;
    // A chunked string can change without its record.
    if (slot.collection) return this.unpacked().count();
    return counts.use(store, slot, (known) => known ?? this.unpacked().count());
  }

  /** Where the registers lie, if they can be merged in place. */
  get pagedBody(): PagedBody<Overflow> | undefined {
    const { slot } = this.string;
    const pages = this.isDense ? slot.record.overflow : undefined;
    return pages && { pages, offset: slot.payloadOffset + HEADER_BYTES - VALUE_HEAD_BYTES };
  }

  /** The same, for the journal. */
  get registerPlace(): RegisterPlace | undefined {
    return this.pagedBody && placeIn(this.slot);
  }

  addTo(union: Union): void {
    const { slot } = this;
    if (this.pagedBody) union.addStored(slot.record, slot.payloadOffset + HEADER_BYTES);
    else if (this.exists) union.addDraft(this.draft());
  }

  /**
   * Takes the registers of a union that it is part of. As in Redis, only sparse sketches give a sparse one.
   * `sources` are given if they make up the whole union.
   */
  assign(store: Store, union: Union, sources: readonly RegisterPlace[] | undefined): void {
    const draft = this.draft();
    if (union.hasDense) draft.pack(REGISTERS_ADDRESS);
    else draft.raiseAll(REGISTERS_ADDRESS);
    if (!sources || (draft.change()?.inserted.length ?? 0) <= JOURNALED_STRETCH_BYTES_MAX) {
      this.save(draft);
      this.markStale();
      return;
    }
    const { growth } = this;
    if (this.exists) this.markStale();
    else this.string.assign(draft.bytes(HEADER_BYTES));
    store.putMergedRegisters(placeIn(this.slot), sources, draft.body);
    if (growth?.liesIn(store.find(this.slot.treeKey)?.overflow as Overflow)) growth.note(undefined);
  }

  /** Returns whether it was sparse. */
  makeDense(): boolean {
    if (this.isDense) return false;
    const draft = this.draft();
    draft.makeDense();
    return this.save(draft);
  }

  registers(): number[] {
    return [...this.unpacked().registers()];
  }

  describeRuns(): string {
    return describeRuns(this.draft().body);
  }

  private unpacked(): Union {
    const union = new Union(this.heap);
    this.addTo(union);
    return union;
  }

  private draft(): Draft {
    const { heap, string } = this;
    const { length, slot } = string;
    if (!string.exists) return Draft.of(heap, EMPTY_SKETCH);
    if (length > HEADER_BYTES + SPARSE_BODY_BYTES_MAX) throw corruptSketch();
    if (slot.collection) return Draft.of(heap, readChunked(heap, string, length));
    slot.record.copyTo(slot.payloadOffset, slot.record.length, heap.bytes, DRAFT_ADDRESS);
    return new Draft(heap, length);
  }

  /** Returns whether there was anything to write. */
  private save(draft: Draft): boolean {
    const { string } = this;
    const change = draft.change();
    if (string.exists && !change) return false;
    if (change && string.exists && !string.slot.collection) {
      const { growth } = this;
      string.slot.splicePayload(change.offset, change.removed, change.inserted);
      growth?.note(undefined);
    } else {
      string.assign(draft.bytes());
    }
    return true;
  }

  /** Raises one register of a dense sketch where it is stored. Returns whether it changed. */
  private patch(hash: number): boolean {
    const { string } = this;
    const offset = registerOffset(registerOf(hash));
    registerBytes[0] = string.byteAt(offset);
    registerBytes[1] = string.byteAt(Math.min(offset + 1, DENSE_BYTES - 1));
    const rewritten = raiseDense(registerBytes, 0, registerOf(hash), rankOf(hash));
    if (rewritten === 0) return false;
    const { growth } = this;
    string.write(offset, copyOf(registerBytes, 0, rewritten));
    growth?.note(hash);
    return true;
  }

  private get growth(): Growth | undefined {
    const pages = this.isDense ? this.slot.record.overflow : undefined;
    return pages && Growth.find(pages);
  }

  private get isStale(): boolean {
    return (this.string.byteAt(STALE_OFFSET) & STALE) !== 0;
  }

  private markStale(): void {
    const { string } = this;
    if (!this.isStale) string.write(STALE_OFFSET, uintBytes(string.byteAt(STALE_OFFSET) | STALE, 1));
  }
}
