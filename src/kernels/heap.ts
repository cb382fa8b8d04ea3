/**
 * The wasm memory that pages live in, so that kernels work on them in place.
 *
 *   | kernels' constants | search key | node scratch | work area | page frames ...
 *
 * It is allocated once and never grows: growing would count double against the isolate's limit.
 */
import { KIB } from "../limits.ts";

export const SEARCH_KEY_ADDRESS = 48 * KIB;
export const NODE_SCRATCH_ADDRESS = 56 * KIB;
/** Any caller may use the work area, and must expect it overwritten once it calls another type's code. */
export const WORK_ADDRESS = 64 * KIB;
export const WORK_BYTES = 128 * KIB;
export const FRAMES_ADDRESS = WORK_ADDRESS + WORK_BYTES;

const WASM_PAGE_BYTES = 64 * KIB;

/** The exports of assembly/. Addresses are offsets into the heap. */
export interface Kernels {
  /** The index of the first cell from `first` on that is not below the key, times two, plus one if equal. */
  searchNode(node: number, first: number, key: number, keyLength: number): number;
  /** The entries under a branch's children before `end`. */
  sumChildCounts(node: number, end: number): number;

  countOnes(address: number, length: number): number;
  /** `first` and `last` are bit positions, both included. */
  countOnesBetween(address: number, first: number, last: number): number;
  /** The first position of `bit` between two bit positions, or -1. */
  findBit(address: number, first: number, last: number, bit: number): number;
  andChunks(target: number, left: number, right: number): void;
  orChunks(target: number, left: number, right: number): void;
  xorChunks(target: number, left: number, right: number): void;
  andNotChunks(target: number, left: number, right: number): void;
  /** Notes a chunk's ones in `once`, and in `again` those that `once` already had. */
  tallyChunk(once: number, again: number, source: number): void;
  /** Writes the positions of a chunk's ones in order, as big-endian 16-bit integers. */
  listOnes(target: number, chunk: number): void;
  /** `length` less the trailing zeros, in steps of eight bytes. */
  lengthWithoutZeros(address: number, length: number): number;

  /** Starts an XXH3 hash. Only one can be in progress. */
  beginXxh3(): void;
  /** Takes a whole number of KiB, when at least 64 more bytes will follow. */
  continueXxh3(address: number, length: number): void;
  /** Takes the rest, and returns the 64 bits as a signed integer. */
  finishXxh3(address: number, length: number, totalLength: number): bigint;
}

export class Heap {
  readonly bytes: Uint8Array;
  readonly view: DataView;
  readonly kernels: Kernels;

  constructor(module: WebAssembly.Module, frameBytes: number) {
    // One spare wasm page lets kernels read a little past the last frame.
    const pages = Math.ceil((FRAMES_ADDRESS + frameBytes) / WASM_PAGE_BYTES) + 1;
    const memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
    this.kernels = new WebAssembly.Instance(module, { env: { memory } }).exports as unknown as Kernels;
    this.bytes = new Uint8Array(memory.buffer);
    this.view = new DataView(memory.buffer);
  }
}
