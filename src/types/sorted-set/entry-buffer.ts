import { copyInto, EMPTY } from "../../bytes/bytes.ts";
import { sortingSteps, spend } from "../../effort.ts";
import type { Walk } from "./walks.ts";

const LENGTH_OFFSET = 8;
const MEMBER_OFFSET = 12;

const OFFSET_BITS = 13;
const BLOCK_BYTES = 1 << OFFSET_BITS;
const OFFSET_MASK = BLOCK_BYTES - 1;
/** Most sorts are small, and making a whole block would be much of their cost. */
const FIRST_BLOCK_BYTES = 512;
/** A block that is closed with more than this unused is cut down to size. */
const WASTED_BYTES_MAX = BLOCK_BYTES / 8;

class Block {
  readonly bytes: Uint8Array;
  readonly view: DataView;
  used: number;

  constructor(bytes: Uint8Array, used = 0) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer);
    this.used = used;
  }

  scoreAt(offset: number): number {
    return this.view.getFloat64(offset, true);
  }

  lengthAt(offset: number): number {
    return this.view.getUint32(offset + LENGTH_OFFSET, true);
  }

  memberAt(offset: number): Uint8Array {
    return this.bytes.subarray(offset + MEMBER_OFFSET, offset + MEMBER_OFFSET + this.lengthAt(offset));
  }
}

const NO_BLOCK = new Block(EMPTY);

/** Compares the entries at two places. */
export type Order = (left: number, right: number) => number;

/**
 * Entries packed in memory, to be sorted. An object for each would take ten times the room, and one buffer would
 * be held twice over as it grew.
 *
 *   block = | score f64 | length u32 | member | ...
 *   place = | block's number | offset (13 bits) |
 *
 * An entry that is larger than a block has one of its own.
 */
export class EntryBuffer {
  count = 0;
  bytes = 0;
  private blocks: Block[] = [];

  add(member: Uint8Array, score: number): void {
    const size = MEMBER_OFFSET + member.length;
    const block = this.blockWithRoom(size);
    block.view.setFloat64(block.used, score, true);
    block.view.setUint32(block.used + LENGTH_OFFSET, member.length, true);
    copyInto(member, block.bytes, block.used + MEMBER_OFFSET);
    block.used += size;
    this.bytes += size;
    this.count++;
  }

  scoreAt(place: number): number {
    return this.blocks[place >> OFFSET_BITS].scoreAt(place & OFFSET_MASK);
  }

  memberAt(place: number): Uint8Array {
    return this.blocks[place >> OFFSET_BITS].memberAt(place & OFFSET_MASK);
  }

  /** Compares two members by their bytes, or by as many of their first bytes as given. */
  compareMembers(
    left: number,
    right: number,
    leftLength = this.lengthAt(left),
    rightLength = this.lengthAt(right),
  ): number {
    const leftBytes = this.blocks[left >> OFFSET_BITS].bytes;
    const rightBytes = this.blocks[right >> OFFSET_BITS].bytes;
    const leftStart = (left & OFFSET_MASK) + MEMBER_OFFSET;
    const rightStart = (right & OFFSET_MASK) + MEMBER_OFFSET;
    for (let index = 0, end = Math.min(leftLength, rightLength); index < end; index++) {
      const difference = leftBytes[leftStart + index] - rightBytes[rightStart + index];
      if (difference !== 0) return difference;
    }
    return leftLength - rightLength;
  }

  /** The places of all entries. Those that tie stay in their order of arrival. */
  sorted(order: Order): Uint32Array {
    const places = this.places();
    if (places.every((place, index) => index === 0 || order(places[index - 1], place) <= 0)) return places;
    spend(sortingSteps(this.count));
    return places.sort((left, right) => order(left, right) || left - right);
  }

  inMemberOrder(): Walk {
    return this.walk(this.sorted((left, right) => this.compareMembers(left, right)));
  }

  inScoreOrder(): Walk {
    return this.walk(
      this.sorted(
        (left, right) => this.scoreAt(left) - this.scoreAt(right) || this.compareMembers(left, right),
      ),
    );
  }

  /** Drops all other entries. Those that are kept get new places, in the same order of arrival. */
  keepOnly(places: Uint32Array): void {
    const old = this.blocks;
    this.blocks = [];
    this.count = 0;
    this.bytes = 0;
    let released = 0;
    for (const place of places.sort()) {
      while (released < place >> OFFSET_BITS) old[released++] = NO_BLOCK;
      this.add(old[released].memberAt(place & OFFSET_MASK), old[released].scoreAt(place & OFFSET_MASK));
    }
  }

  private lengthAt(place: number): number {
    return this.blocks[place >> OFFSET_BITS].lengthAt(place & OFFSET_MASK);
  }

  private blockWithRoom(size: number): Block {
    const { blocks } = this;
    const last = blocks.at(-1) ?? NO_BLOCK;
    const room = last.bytes.length - last.used;
    if (size <= room) return last;
    if (room > WASTED_BYTES_MAX)
      blocks[blocks.length - 1] = new Block(last.bytes.slice(0, last.used), last.used);
    const block = new Block(
      new Uint8Array(Math.max(size, blocks.length === 0 ? FIRST_BLOCK_BYTES : BLOCK_BYTES)),
    );
    blocks.push(block);
    return block;
  }

  private places(): Uint32Array {
    const places = new Uint32Array(this.count);
    let index = 0;
    for (const [number, block] of this.blocks.entries()) {
      for (let offset = 0; offset < block.used; offset += MEMBER_OFFSET + block.lengthAt(offset))
        places[index++] = (number << OFFSET_BITS) | offset;
    }
    return places;
  }

  walk(places: Uint32Array): Walk {
    let index = 0;
    const walk = {
      member: EMPTY,
      score: 0,
      next: (): boolean => {
        if (index === places.length) return false;
        const place = places[index++];
        walk.member = this.memberAt(place);
        walk.score = this.scoreAt(place);
        return true;
      },
    };
    return walk;
  }
}
