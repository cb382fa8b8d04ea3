import { EMPTY } from "../bytes/bytes.ts";
import type { Heap } from "../kernels/heap.ts";

const SLAB_BYTES = 16 * 1024;
const WORD_BYTES = 4;

/** Keys are added to a slab and never changed. It has bytes to spare, so that they can be copied by words. */
class Slab {
  readonly buffer = new ArrayBuffer(SLAB_BYTES + WORD_BYTES);
  readonly bytes = new Uint8Array(this.buffer);
  readonly view = new DataView(this.buffer);
  used = 0;
}

let current = new Slab();

/**
 * A copy of a key. An array costs more to make than a key does to copy, and a walk often wants only a part or a
 * number from each, so none is made until it is asked for.
 */
export class HeldKey {
  /** The key lies in these bytes, from `keyStart` on. */
  keyBytes: Uint8Array = EMPTY;
  keyStart = 0;
  keyLength = 0;
  /** Undefined when `keyBytes` is the key. */
  private slab: Slab | undefined = undefined;

  /** It is the caller's to keep. */
  get key(): Uint8Array {
    if (this.slab) this.hold(this.suffix(0));
    return this.keyBytes;
  }

  /** What follows `offset` in the key. */
  suffix(offset: number): Uint8Array {
    const { slab } = this;
    return slab
      ? new Uint8Array(slab.buffer, this.keyStart + offset, this.keyLength - offset)
      : this.keyBytes.subarray(offset);
  }

  /** Copies the key out of the slab that it would keep alive. */
  detach(): void {
    this.hold(this.key.slice());
  }

  protected hold(key: Uint8Array): void {
    this.keyBytes = key;
    this.keyStart = 0;
    this.keyLength = key.length;
    this.slab = undefined;
  }

  /** For a key that is no longer than a cell. */
  protected holdCopy({ view }: Heap, address: number, length: number): void {
    if (current.used + length > SLAB_BYTES) current = new Slab();
    const slab = current;
    const { used, view: target } = slab;
    for (let at = 0; at < length; at += WORD_BYTES)
      target.setInt32(used + at, view.getInt32(address + at, true), true);
    slab.used = used + length;
    this.keyStart = used;
    this.keyLength = length;
    if (this.slab === slab) return;
    this.slab = slab;
    this.keyBytes = slab.bytes;
  }

  /** As `compare`, with this key on the left. */
  protected compareWith(other: Uint8Array): number {
    const { keyBytes, keyStart, keyLength } = this;
    const shared = Math.min(keyLength, other.length);
    for (let at = 0; at < shared; at++) {
      const difference = keyBytes[keyStart + at] - other[at];
      if (difference !== 0) return difference;
    }
    return keyLength - other.length;
  }
}
