import { EMPTY } from "../../bytes/bytes.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import type { Walk } from "./indexes.ts";

const LENGTH_OFFSET = 8;
const MEMBER_OFFSET = 12;

/**
 * Entries packed in memory, to be sorted by score. An object for each would take ten times the room.
 *
 *   | score f64 | length u32 | member | ...
 */
export class EntryBuffer {
  private count = 0;
  private readonly writer = new ByteWriter();
  private view = new DataView(this.writer.buffer.buffer);

  get bytes(): number {
    return this.writer.length;
  }

  add(member: Uint8Array, score: number): void {
    const { writer } = this;
    const offset = writer.reserve(MEMBER_OFFSET);
    writer.bytes(member);
    if (this.view.byteLength !== writer.buffer.length) this.view = new DataView(writer.buffer.buffer);
    this.view.setFloat64(offset, score, true);
    this.view.setUint32(offset + LENGTH_OFFSET, member.length, true);
    this.count++;
  }

  inArrivalOrder(): Walk {
    return this.walk(this.offsets());
  }

  /** Entries with equal scores stay in their order of arrival. */
  inScoreOrder(): Walk {
    const { view } = this;
    const byScore = (left: number, right: number): number =>
      view.getFloat64(left, true) - view.getFloat64(right, true) || left - right;
    return this.walk(this.offsets().sort(byScore));
  }

  private endOf(offset: number): number {
    return offset + MEMBER_OFFSET + this.view.getUint32(offset + LENGTH_OFFSET, true);
  }

  private offsets(): Uint32Array {
    const offsets = new Uint32Array(this.count);
    for (let index = 1; index < offsets.length; index++) offsets[index] = this.endOf(offsets[index - 1]);
    return offsets;
  }

  private walk(offsets: Uint32Array): Walk {
    let index = 0;
    const walk = {
      member: EMPTY,
      score: 0,
      next: (): boolean => {
        if (index === offsets.length) return false;
        const offset = offsets[index++];
        walk.member = this.writer.buffer.subarray(offset + MEMBER_OFFSET, this.endOf(offset));
        walk.score = this.view.getFloat64(offset, true);
        return true;
      },
    };
    return walk;
  }
}
