/** A small list, which is all in its key's record. list.ts gives the stored form. */

import { EMPTY, spliced } from "../../bytes/bytes.ts";
import { ByteReader } from "../../bytes/reader.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import { EFFORT, effort } from "../../effort.ts";
import { Value } from "../../storage/cells.ts";
import type { Slot } from "../slot.ts";
import type { Elements, Walk } from "./elements.ts";

/** Every command copies the whole payload, so it is kept short. */
const PAYLOAD_BYTES_MAX = 512;

const writer = new ByteWriter(2 * PAYLOAD_BYTES_MAX);

function skip(reader: ByteReader, count: number): ByteReader {
  for (let index = 0; index < count; index++) {
    const size = reader.varint();
    reader.offset += size;
  }
  return reader;
}

export class InlineElements implements Elements {
  length = 0;
  readonly collection = undefined;
  payload: Uint8Array;
  /** Bytes at each end of the payload that no change has touched. */
  private sameHead: number;
  private sameTail: number;

  constructor(payload: Uint8Array) {
    effort.steps += payload.length;
    this.payload = payload;
    this.sameHead = this.sameTail = payload.length;
    for (const reader = new ByteReader(payload); !reader.done; skip(reader, 1)) this.length++;
  }

  hasRoomFor(element: Uint8Array): boolean {
    return this.payload.length + element.length < PAYLOAD_BYTES_MAX;
  }

  all(): Uint8Array[] {
    effort.steps += this.length * EFFORT.entry;
    const elements: Uint8Array[] = [];
    for (const reader = new ByteReader(this.payload); !reader.done; ) elements.push(reader.sized());
    return elements;
  }

  at(index: number): Uint8Array {
    return skip(new ByteReader(this.payload), index).sized();
  }

  walk(index: number, reverse: boolean): Walk {
    const elements = this.all();
    const step = reverse ? -1 : 1;
    let current = index - step;
    return {
      next() {
        current += step;
      },
      takeValues(count) {
        const start = reverse ? current - count : current + 1;
        const taken = elements.slice(start, start + count);
        current += step * count;
        return reverse ? taken.reverse() : taken;
      },
      storedValue: () => new Value(elements[current], undefined),
    };
  }

  set(index: number, element: Uint8Array): void {
    this.splice(index, 1, element);
  }

  insert(index: number, element: Uint8Array): void {
    this.splice(index, 0, element);
  }

  remove(start: number, end: number): void {
    this.splice(start, end - start, undefined);
  }

  /** Journals only what has changed since the slot's payload was this one's. There must have been a change. */
  saveIn(slot: Slot): void {
    const { payload, sameHead, sameTail } = this;
    const inserted = payload.subarray(sameHead, payload.length - sameTail);
    slot.splicePayload(sameHead, slot.payloadLength - sameTail - sameHead, inserted);
    this.sameHead = this.sameTail = payload.length;
  }

  private splice(index: number, removed: number, inserted: Uint8Array | undefined): void {
    const reader = new ByteReader(this.payload);
    const start = index === this.length ? this.payload.length : skip(reader, index).offset;
    const end = removed === 0 ? start : skip(reader, removed).offset;
    this.sameHead = Math.min(this.sameHead, start);
    this.sameTail = Math.min(this.sameTail, this.payload.length - end);
    this.payload = spliced(
      this.payload,
      start,
      end - start,
      inserted ? writer.sized(inserted).take() : EMPTY,
    );
    this.length += (inserted ? 1 : 0) - removed;
  }
}
