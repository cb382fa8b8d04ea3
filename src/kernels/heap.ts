/**
 * The wasm memory that pages live in, so that kernels work on them in place.
 *
 *   | kernels' constants | search key | page scratch | work area | page frames ...
 *
 * It is allocated once and never grows: growing would count double against the isolate's limit.
 */
import { KIB } from "../limits.ts";

export const SEARCH_KEY_ADDRESS = 48 * KIB;
export const PAGE_SCRATCH_ADDRESS = 56 * KIB;
/** Any caller may use the work area, and must expect it overwritten once it calls another type's code. */
export const WORK_ADDRESS = 64 * KIB;
const WORK_BYTES = 128 * KIB;
export const FRAMES_ADDRESS = WORK_ADDRESS + WORK_BYTES;

const WASM_PAGE_BYTES = 64 * KIB;

/** The exports of assembly/. Addresses are offsets into the heap. */
export interface Kernels {
  /**
   * The index of the first cell from `first` on that is not below the key, times two, plus one if equal. The
   * cell at `guess` is tried first, unless that is -1.
   */
  searchNode(node: number, first: number, guess: number, key: number, keyLength: number): number;
  /** As `searchNode`, and quick for a key that lies outside the leaf, or just before the cell at `guess`. */
  searchLeaf(node: number, guess: number, key: number, keyLength: number): number;
  /** A signed 32-bit hash, for hints. It is never stored. */
  hashKey(key: number, length: number, seed: number): number;
  /** Writes `hashKey` of each RESP command's first argument, after one more byte. Returns how many. */
  hashFirstArguments(
    hashes: number,
    commands: number,
    length: number,
    firstByte: number,
    seed: number,
  ): number;
  /** The entries under a branch's children from `start` up to `end`. */
  sumChildCounts(node: number, start: number, end: number): number;
  /** The first cell from `start` on that has overflow pages, or `end`. */
  firstOverflow(node: number, start: number, end: number): number;
  /** Makes the cells of a node from `start` on the only ones of another node, with no dead bytes between them. */
  packCells(target: number, source: number, start: number): void;
  /** Moves a node's cells, as far as the offset `end`, by `growth` bytes towards its slots. */
  shiftCells(node: number, end: number, growth: number): void;
  /**
   * Appends copies of a leaf's cells to a leaf, with the prefix of that one's last key in place of their own. It
   * stops at a cell that would overflow or does not fit, and returns how many it copied.
   */
  appendRenamed(
    target: number,
    source: number,
    start: number,
    end: number,
    oldPrefixLength: number,
    prefixLength: number,
  ): number;
  /** Returns the row's length, which is less than a page's. Both need a whole page at their target. */
  nodeToRow(row: number, node: number): number;
  rowToNode(node: number, row: number): void;

  countOnes(address: number, length: number): number;
  /** `first` and `last` are bit positions, both included. */
  countOnesBetween(address: number, first: number, last: number): number;
  /** The first position of `bit` between two bit positions, or -1. */
  findBit(address: number, first: number, last: number, bit: number): number;
  /**
   * These three fold the chunks at two or more addresses, listed as u32s, and return the result's count of ones. The
   * target may be one of them.
   */
  andChunks(target: number, addresses: number, count: number): number;
  orChunks(target: number, addresses: number, count: number): number;
  xorChunks(target: number, addresses: number, count: number): number;
  /** ANDs `mask` into `target`. A flip of -1 inverts that side first, and one of 0 does not. */
  maskChunk(target: number, mask: number, targetFlip: number, maskFlip: number): void;
  /** Notes a chunk's ones in `once`, and in `again` those that `once` already had. */
  tallyChunk(once: number, again: number, source: number): void;
  /** Adds a chunk's ones to counters that have a bit in each of some consecutive chunks, and notes overflows. */
  addChunk(planes: number, planeCount: number, overflows: number, source: number): void;
  /** The number of ones that two chunks share. */
  countShared(left: number, right: number): number;
  /** Writes the positions of a chunk's ones in order, as big-endian 16-bit integers. */
  listOnes(target: number, chunk: number): void;
  /** Merges two such lists, keeping or not the positions that one has and that both have. Lengths are in bytes. */
  mergePositions(
    target: number,
    left: number,
    leftLength: number,
    right: number,
    rightLength: number,
    keepsLone: boolean,
    keepsShared: boolean,
  ): number;
  /** `length` less the trailing zeros, in steps of eight bytes. */
  lengthWithoutZeros(address: number, length: number): number;

  /** Starts an XXH3 hash. Only one can be in progress. */
  beginXxh3(): void;
  /** Takes a whole number of KiB, when at least 64 more bytes will follow. */
  continueXxh3(address: number, length: number): void;
  /** Takes the rest, and returns the 64 bits as a signed integer. */
  finishXxh3(address: number, length: number, totalLength: number): bigint;
  /** `checksum` times 31 plus the bytes' XXH3, as a signed 32-bit integer. */
  addToChecksum(checksum: number, address: number, length: number): number;

  /** How many bytes, up to `length`, are equal from two addresses on. */
  sharedStart(left: number, right: number, length: number): number;
  /** How many bytes, up to `length`, are equal before two addresses. */
  sharedEnd(leftEnd: number, rightEnd: number, length: number): number;

  /** Hashes the piece at `offset` of a sketch's element. The last gives its register times 64, plus its rank. */
  hashElement(piece: number, pieceLength: number, offset: number, length: number): number;
  /** Raises unpacked registers, a byte each, to those of a dense body. */
  mergeDense(registers: number, body: number): void;
  /** The same for a sparse body. Returns 0 if it is corrupt. */
  mergeSparse(registers: number, body: number, length: number): number;
  /** The same for other unpacked registers. */
  mergeUnpacked(registers: number, others: number): void;
  /** Merges four dense bodies into three planes of maxima. `places` lists each one's start and second page, as u32s. */
  mergeFourDense(planes: number, places: number): void;
  /** Turns the planes into one dense body, at the same address. */
  joinPlanes(planes: number): void;
  /** Returns the body's new length; or, with nothing changed, -1 if it is corrupt and -2 if it must turn dense. */
  raiseSparse(body: number, length: number, lengthMax: number, register: number, rank: number): number;
  packRegisters(body: number, registers: number): void;
  /** Adds to each register's term the weight of its rank. Terms and weights are f32s. */
  addByRank(terms: number, registers: number, weights: number): void;
  /** The sum of the terms' squared distances from their mean. */
  spreadOfTerms(terms: number): number;
  /** Writes how many unpacked registers hold each rank, as 64 little-endian u32s. */
  countRanks(counts: number, registers: number): void;
}

export class Heap {
  readonly buffer: ArrayBuffer;
  readonly bytes: Uint8Array;
  readonly view: DataView;
  readonly kernels: Kernels;

  constructor(module: WebAssembly.Module, frameBytes: number) {
    // One spare wasm page lets kernels read a little past the last frame.
    const pages = Math.ceil((FRAMES_ADDRESS + frameBytes) / WASM_PAGE_BYTES) + 1;
    const memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
    this.kernels = new WebAssembly.Instance(module, { env: { memory } }).exports as unknown as Kernels;
    this.buffer = memory.buffer;
    this.bytes = new Uint8Array(memory.buffer);
    this.view = new DataView(memory.buffer);
  }
}
