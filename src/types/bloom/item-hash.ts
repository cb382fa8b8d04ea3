/** Where an item's bits are. Stored filters depend on every step of this. */
import { copyRange } from "../../bytes/bytes.ts";
import { type Heap, WORK_ADDRESS } from "../../kernels/heap.ts";
import { xxh3 } from "../../kernels/xxh3.ts";

const GOLDEN_RATIO = 0x9e3779b9;

/** MurmurHash3's last step. */
function mix(word: number): number {
  const first = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return second ^ (second >>> 16);
}

/** An item's XXH3, stretched into as many independent numbers as its layers need. */
export class ItemHash {
  private readonly high: number;
  private readonly low: number;

  constructor(heap: Heap, item: Uint8Array) {
    const hash = xxh3(heap, item.length, (start, end, target, at) => copyRange(item, start, end, target, at));
    heap.view.setBigInt64(WORK_ADDRESS, hash);
    this.high = heap.view.getInt32(WORK_ADDRESS);
    this.low = heap.view.getInt32(WORK_ADDRESS + 4);
  }

  /** A number below `bound`. In each section of a layer, draw 0 picks the block and the next pick the bits. */
  draw(layer: number, section: number, draw: number, bound: number): number {
    const step = Math.imul((layer << 16) | (section << 8) | draw, GOLDEN_RATIO);
    const word = mix(mix((this.low + step) | 0) ^ this.high) >>> 0;
    return Math.floor((word / 2 ** 32) * bound);
  }
}
