/** Finding a key's place in the counted B+tree: in the leaf last used, by a hint, or by a descent from the root. */

import { compare, copyRange, equal } from "../bytes/bytes.ts";
import { EFFORT, spend } from "../effort.ts";
import { SEARCH_KEY_ADDRESS } from "../kernels/heap.ts";
import { LONG_KEY_BYTES, readKey } from "./cells.ts";
import { frameIn, indexIn } from "./hints.ts";
import { Node } from "./node.ts";
import type { Pager } from "./pager.ts";
import { Path } from "./path.ts";

/** Keys whose first byte is below this count as the start of the tree. */
export const START_BYTES = 0x10;

/** Keys this short are mostly the edges of collections and lists, from which walks start again and again. */
const EDGE_BYTES_MAX = 10;

const USUAL_CELL_BYTES = 36;

export const NO_GUESS = -1;

/** Whether a leaf's answer shows by itself that the key belongs there. */
function isInside(result: number, leaf: Node): boolean {
  return result > 0 && result >> 1 < leaf.count;
}

export class TreeSearch {
  readonly pager: Pager;
  root: number;
  /** The result of the last `locate`. */
  protected path = new Path();
  /**
   * Paths are kept, so that using a key again needs no descent. Commands go back and forth between the start of
   * the tree, which holds the directory, and the rest, so each of the two has a path of its own.
   */
  protected otherPath = new Path();
  private pathIsForStart = true;
  /** Marks a frame as one of this tree's leaves, and keeps the same key in different trees from sharing a hint. */
  readonly stamp: number;

  /** A `root` of 0 makes an empty tree. */
  constructor(pager: Pager, root: number) {
    this.pager = pager;
    this.stamp = pager.pool.hints.newStamp();
    this.root = root || this.newNode(0);
  }

  /** The path to `key`, or to where it would go. It is overwritten by the next call. */
  locate(key: Uint8Array): Path {
    const path = this.pathFor(key);
    if (path.isShort) path.forget();
    return this.approach(key);
  }

  /** As `locate`, except that the path may be short. If the key is there, or `isEdge`, it leaves a hint. */
  reach(key: Uint8Array, isEdge = false): Path {
    const path = this.pathFor(key);
    if (path.key) return path;
    const compared = this.putInHeap(key);
    if (this.isInLastLeaf(key, compared)) return path;
    const { pager } = this;
    // Replay meets most keys once.
    if (pager.readingForEffect || compared === LONG_KEY_BYTES) return this.descend(key, compared);
    const { hints, frames } = pager.pool;
    const { kernels } = pager.heap;
    const hash = kernels.hashKey(SEARCH_KEY_ADDRESS, compared, this.stamp);
    const hint = hints.recall(hash);
    let frame = frames[frameIn(hint)];
    if (frame?.leafOf === this.stamp) {
      const result = kernels.searchNode(frame.address, 0, indexIn(hint), SEARCH_KEY_ADDRESS, compared);
      if (result & 1 || (isEdge && isInside(result, new Node(pager.heap, frame.address)))) {
        if (result >> 1 !== indexIn(hint)) hints.note(hash, frame.number, result >> 1);
        path.forget();
        path.isShort = true;
        path.leafDepth = 0;
        path.pages[0] = frame.page;
        return path.arrive(key, result);
      }
    }
    if (this.descend(key, compared).found || isEdge) {
      frame = pager.read(path.leaf);
      frame.leafOf = this.stamp;
      hints.note(hash, frame.number, path.index);
    }
    return path;
  }

  /**
   * Brings the cells that the hints for some hashes lead to into the processor's cache, and overwrites the hashes.
   * No load in a loop waits for another. The result only keeps the compiler from leaving them out.
   */
  touchHinted(hashes: Int32Array): number {
    const { hints, frames, heap } = this.pager.pool;
    const { length } = hashes;
    let touched = 0;
    for (let at = 0; at < length; at++) touched ^= hints.touch(hashes[at]);
    for (let at = 0; at < length; at++) {
      const hint = hints.recall(hashes[at]);
      const frame = frames[frameIn(hint)];
      const leaf = frame?.leafOf === this.stamp ? new Node(heap, frame.address) : undefined;
      hashes[at] = leaf && indexIn(hint) < leaf.count ? leaf.valueAddress(indexIn(hint)) : 0;
    }
    for (let at = 0; at < length; at++)
      touched ^= heap.bytes[hashes[at]] ^ heap.bytes[hashes[at] + USUAL_CELL_BYTES];
    return touched;
  }

  /** The nearest entry to `key` in a direction (1 or -1), which may be `key` itself only if `inclusive`. */
  nearest(key: Uint8Array, direction: number, inclusive: boolean): Path | undefined {
    const path = key.length <= EDGE_BYTES_MAX ? this.reach(key, true) : this.approach(key);
    if (path.found && inclusive) return path;
    const index = path.found || direction < 0 ? path.index + direction : path.index;
    const leavesLeaf = index < 0 || index >= this.node(path.leaf).count;
    if (leavesLeaf) this.locate(key).forget();
    const { pages, indexes } = path;
    let depth = path.leafDepth;
    path.key = undefined;
    indexes[depth] = index;
    if (!leavesLeaf) return path;
    do {
      if (--depth < 0) return undefined;
      indexes[depth] += direction;
    } while (indexes[depth] < 0 || indexes[depth] >= this.node(pages[depth]).count);
    for (; depth < path.leafDepth; depth++) {
      pages[depth + 1] = this.node(pages[depth]).child(indexes[depth]);
      indexes[depth + 1] = direction > 0 ? 0 : this.node(pages[depth + 1]).count - 1;
    }
    path.holds = true;
    return path;
  }

  /** As `reach`, for a key that is unlikely to have a hint. */
  protected approach(key: Uint8Array): Path {
    const path = this.pathFor(key);
    if (path.key) return path;
    const compared = this.putInHeap(key);
    return this.isInLastLeaf(key, compared) ? path : this.descend(key, compared);
  }

  /** The path for the key's side of the tree. It has a key only if it leads to this one. */
  protected pathFor(key: Uint8Array): Path {
    if (key[0] < START_BYTES !== this.pathIsForStart) {
      const previous = this.path;
      this.path = this.otherPath;
      this.otherPath = previous;
      this.pathIsForStart = !this.pathIsForStart;
    }
    const { path } = this;
    path.key = path.key === key || (path.key !== undefined && equal(path.key, key)) ? key : undefined;
    return path;
  }

  /** Gives the kernels a key, and returns how many of its bytes they compare. */
  protected putInHeap(key: Uint8Array): number {
    const compared = Math.min(key.length, LONG_KEY_BYTES);
    copyRange(key, 0, compared, this.pager.heap.bytes, SEARCH_KEY_ADDRESS);
    return compared;
  }

  protected forgetPaths(): void {
    this.path.forget();
    this.otherPath.forget();
  }

  protected node(page: number): Node {
    spend(EFFORT.node);
    return new Node(this.pager.heap, this.pager.read(page).address);
  }

  protected newNode(level: number): number {
    const frame = this.pager.allocate();
    new Node(this.pager.heap, frame.address).initialize(level);
    return frame.page;
  }

  /**
   * Keys of one family come together, so a collection's key is first looked for in the last leaf. One from the start
   * of the tree is only where that has just paid. The path arrives if the answer is yes.
   */
  private isInLastLeaf(key: Uint8Array, compared: number): boolean {
    const { path } = this;
    if (!(this.pathIsForStart ? path.dwells : path.holds) || compared === LONG_KEY_BYTES) return false;
    const leaf = this.node(path.leaf);
    const guess = path.found ? path.index + 1 : path.index;
    const result = this.pager.heap.kernels.searchLeaf(leaf.address, guess, SEARCH_KEY_ADDRESS, compared);
    const belongs = isInside(result, leaf) || (result > 0 && path.dwells && this.isBeforeNextLeaf(compared));
    if (belongs) path.arrive(key, result).dwells = true;
    return belongs;
  }

  /** Whether the key in the heap is known to be below all that the leaves after the path's may hold. */
  private isBeforeNextLeaf(compared: number): boolean {
    const { pages, indexes, leafDepth, isShort } = this.path;
    const { kernels } = this.pager.heap;
    for (let depth = leafDepth - 1; depth >= 0; depth--) {
      const { address, count } = this.node(pages[depth]);
      const next = indexes[depth] + 1;
      if (next < count)
        return kernels.searchNode(address, next, next, SEARCH_KEY_ADDRESS, compared) === next << 1;
    }
    return !isShort;
  }

  private descend(key: Uint8Array, compared: number): Path {
    const { path } = this;
    const lastLeaf = path.leaf;
    const { kernels } = this.pager.heap;
    path.forget();
    path.isShort = false;
    for (let page = this.root, depth = 0; ; depth++) {
      let node = this.node(page);
      const first = node.level === 0 ? 0 : 1;
      let result = kernels.searchNode(node.address, first, NO_GUESS, SEARCH_KEY_ADDRESS, compared);
      if (result & 1 && compared === LONG_KEY_BYTES) {
        result = this.searchLongKey(page, first, key);
        node = this.node(page);
      }
      path.pages[depth] = page;
      if (first === 0) {
        path.leafDepth = depth;
        path.dwells = page === lastLeaf;
        return path.arrive(key, result);
      }
      path.indexes[depth] = (result >> 1) - 1 + (result & 1);
      page = node.child(path.indexes[depth]);
    }
  }

  /** As the search kernel, for keys that tie on the bytes that it compares. */
  private searchLongKey(page: number, first: number, key: Uint8Array): number {
    let low = first;
    let high = this.node(page).count;
    while (low < high) {
      const middle = (low + high) >> 1;
      const order = compare(readKey(this.pager, this.node(page), middle), key);
      if (order === 0) return (middle << 1) | 1;
      if (order < 0) low = middle + 1;
      else high = middle;
    }
    return low << 1;
  }
}
