/** The reading half of the counted B+tree: lookups by key and by rank. */

import { compare } from "../bytes/bytes.ts";
import { SEARCH_KEY_ADDRESS } from "../kernels/heap.ts";
import { type Decoder, decodeValue, LONG_KEY_BYTES, readKey, readValue, Value } from "./cells.ts";
import { Path, UNKNOWN_RANK } from "./path.ts";
import { NO_GUESS, START_BYTES, TreeSearch } from "./tree-search.ts";

const AFTER_START = Uint8Array.of(START_BYTES);

/** Where `count` keeps the start of its range. */
const lowEdge = new Path();

export class TreeReader extends TreeSearch {
  get size(): number {
    return this.node(this.root).entries;
  }

  find(key: Uint8Array): Value | undefined {
    const path = this.reach(key);
    return path.found ? readValue(this.pager, this.node(path.leaf), path.index) : undefined;
  }

  /** As `find`, without copying a small value. It is good only until the tree is next used. */
  peek(key: Uint8Array): Value | undefined {
    const { found, leaf, index } = this.reach(key);
    if (!found) return undefined;
    const node = this.node(leaf);
    return node.valueOverflows(index)
      ? readValue(this.pager, node, index)
      : new Value(node.valueView(index), undefined);
  }

  /** What a decoder makes of a value, which is not copied if it is small. */
  decode<Result>(key: Uint8Array, decoder: Decoder<Result>): Result | undefined {
    const { found, leaf, index } = this.reach(key);
    return found ? decodeValue(this.pager, this.node(leaf), index, decoder) : undefined;
  }

  /** The number of keys below `key`. */
  rank(key: Uint8Array): number {
    const path = this.locate(key);
    if (path.leafRank === UNKNOWN_RANK) {
      let rank = 0;
      for (let depth = 0; depth < path.leafDepth; depth++)
        rank += this.node(path.pages[depth]).entriesBetween(0, path.indexes[depth]);
      path.leafRank = rank;
    }
    return path.leafRank + path.index;
  }

  /** The number of keys from `from` up to `to`. Within one leaf it takes one search, which a scan can reuse. */
  count(from: Uint8Array, to: Uint8Array): number {
    const { leaf, index } = this.approach(from);
    if (to.length < LONG_KEY_BYTES) {
      const { address, count } = this.node(leaf);
      const compared = this.putInHeap(to);
      const end = this.pager.heap.kernels.searchLeaf(address, NO_GUESS, SEARCH_KEY_ADDRESS, compared) >> 1;
      if (end < count) return Math.max(0, end - index);
    }
    if (compare(from, to) >= 0) return 0;
    const low = lowEdge.follow(this.locate(from));
    const { pages, indexes, leafDepth } = this.locate(to);
    let count = 0;
    for (let depth = 0; depth <= leafDepth; depth++) {
      const isShared = low.pages[depth] === pages[depth];
      if (!isShared) count -= this.node(low.pages[depth]).entriesBetween(0, low.indexes[depth]);
      count += this.node(pages[depth]).entriesBetween(isShared ? low.indexes[depth] : 0, indexes[depth]);
    }
    return count;
  }

  /** `rank` must be below `size`. The path to a collection's key is kept, since that is usually used next. */
  keyAt(rank: number): Uint8Array {
    const path = this.pathFor(AFTER_START);
    const { leafRank } = path;
    if (leafRank === UNKNOWN_RANK || rank < leafRank || rank - leafRank >= this.node(path.leaf).count)
      this.descendToRank(path, rank);
    const index = rank - path.leafRank;
    const key = readKey(this.pager, this.node(path.leaf), index);
    path.arrive(key, (index << 1) | 1);
    return key;
  }

  private descendToRank(path: Path, rank: number): void {
    path.forget();
    path.isShort = false;
    path.leafDepth = 0;
    path.pages[0] = this.root;
    let rest = rank;
    for (let node = this.node(this.root); node.level > 0; node = this.node(path.leaf)) {
      let index = 0;
      for (let entries = node.childEntries(0); rest >= entries; entries = node.childEntries(++index))
        rest -= entries;
      path.indexes[path.leafDepth++] = index;
      path.pages[path.leafDepth] = node.child(index);
    }
    path.leafRank = rank - rest;
  }
}
