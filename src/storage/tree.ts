/**
 * A counted B+tree from byte keys to byte values: the writing half.
 *
 * Empty nodes are freed, and others are not merged. A `Node` is only an address, so it is fetched again after
 * anything that may go through many overflow pages.
 */
import {
  allocate,
  compare,
  copyInto,
  copyRange,
  EMPTY,
  prefixEnd,
  sharedPrefixLength,
  spliced,
} from "../bytes/bytes.ts";
import { EFFORT, spend } from "../effort.ts";
import {
  freeOverflows,
  makeCell,
  patchInPlace,
  readKey,
  readValue,
  SMALL_VALUE_BYTES_MAX,
  VALUE_HEAD_BYTES,
} from "./cells.ts";
import { type Cut, Discards } from "./discards.ts";
import { type Cell, cellsToKeep, Node } from "./node.ts";
import { type Path, UNKNOWN_RANK } from "./path.ts";
import { TreeReader } from "./tree-reader.ts";

/** A child's page and entry count, filled in once its cell is made. */
const CHILD_BYTES = 8;

/** Stands on one entry after another. Its `next` may read the tree, but not change it. */
export interface Entries {
  key: Uint8Array;
  value: Uint8Array;
  next(): boolean;
}

export class Tree extends TreeReader {
  readonly discards: Discards = new Discards(this.pager);

  put(key: Uint8Array, value: Uint8Array): void {
    const path = this.reach(key);
    if (!path.found && path.isShort) this.locate(key);
    this.shadowPath();
    const { leaf, index } = path;
    if (path.found) {
      const node = this.edit(leaf);
      const staysSmall = !node.valueOverflows(index) && value.length <= SMALL_VALUE_BYTES_MAX;
      if (staysSmall && node.splice(index, 0, node.valueLength(index), value)) return;
      this.removeCells(leaf, index, index + 1);
    } else {
      this.countOnPath(1);
    }
    path.found = true;
    const cell = makeCell(this.pager, key, value);
    if (path.isShort) {
      if (this.edit(leaf).insert(index, cell)) return;
      this.locate(key);
    }
    this.insert(path.leafDepth, index, cell);
  }

  /** As `put` for each. A key that comes right after the one before needs no search. */
  putAll(entries: Entries, beforeEach: () => void): void {
    let previous: Uint8Array | undefined;
    let bound: Uint8Array | undefined;
    while (entries.next()) {
      const { key, value } = entries;
      const { path } = this;
      beforeEach();
      if (
        previous &&
        path.key === previous &&
        compare(previous, key) < 0 &&
        (!bound || compare(key, bound) < 0)
      ) {
        path.key = key;
        this.countOnPath(1);
        this.insert(path.leafDepth, ++path.indexes[path.leafDepth], makeCell(this.pager, key, value));
      } else {
        this.put(key, value);
        bound = this.boundAfter(key);
      }
      previous = key;
    }
  }

  /** Copies the entries under one prefix to another, which must be above every key of the tree. */
  copy(from: Uint8Array, to: Uint8Array): void {
    const { pager } = this;
    if (this.rank(to) < this.size) throw new Error("Copied into the middle of the tree");
    let key = from;
    for (let left = this.rank(prefixEnd(from)) - this.rank(from); left > 0; ) {
      // An ordinary write makes a leaf with room, and a kernel fills it from the same source leaf.
      let { leaf, index } = this.nearest(key, 1, key === from) as Path;
      const value = readValue(pager, this.node(leaf), index);
      key = readKey(pager, this.node(leaf), index);
      const renamed = spliced(key, 0, from.length, to);
      const sharesLeaf = this.locate(renamed).leaf === leaf;
      this.put(renamed, value.read());
      if (sharesLeaf) ({ leaf, index } = this.locate(key));
      const target = this.edit(this.locate(renamed).leaf);
      const source = this.node(leaf);
      const end = Math.min(source.count, index + left);
      const count = pager.heap.kernels.appendRenamed(
        target.address,
        source.address,
        index + 1,
        end,
        from.length,
        to.length,
      );
      this.countOnPath(count);
      key = readKey(pager, this.node(leaf), index + count);
      left -= 1 + count;
      spend(EFFORT.write + count + (value.length >> 3));
    }
  }

  /** Adds cells whose short keys ascend from above every key of the tree. `cellAt` may give the same bytes, changed. */
  append(count: number, cellAt: (place: number) => Cell): void {
    for (let done = 0; done < count; ) {
      const { index, leafDepth } = this.locate(cellAt(done).key);
      this.shadowPath();
      const leaf = this.edit(this.path.leaf);
      let added = 0;
      while (done + added < count && leaf.insert(index + added, cellAt(done + added))) added++;
      this.countOnPath(added || 1);
      if (added === 0) this.insert(leafDepth, index, cellAt(done));
      this.path.forget();
      done += added || 1;
    }
  }

  /** Replaces `removed` bytes at `offset` in an existing value. */
  splice(key: Uint8Array, offset: number, removed: number, inserted: Uint8Array): void {
    const path = this.reach(key);
    if (!path.found) throw new Error("Spliced a missing entry");
    if (this.spliceInPlace(offset, removed, inserted)) return;
    const value = readValue(this.pager, this.node(path.leaf), path.index);
    if (offset + removed > value.length) throw new Error("Spliced past the end of a value");
    const { head, overflow } = value;
    if (removed !== inserted.length || !overflow || overflow.isIndexed) {
      this.put(key, spliced(value.read(), offset, removed, inserted));
      return;
    }
    const inHead = Math.max(0, Math.min(removed, VALUE_HEAD_BYTES - offset));
    copyRange(inserted, 0, inHead, head, offset);
    const moved =
      inHead < removed &&
      overflow.patch(offset + inHead - VALUE_HEAD_BYTES, inHead ? inserted.subarray(inHead) : inserted);
    if (inHead === 0 && !moved) return;
    this.shadowPath();
    copyInto(head, this.pager.heap.bytes, this.edit(path.leaf).valueAddress(path.index));
  }

  delete(key: Uint8Array): void {
    if (this.locate(key).found) this.deleteFrom(key, 1);
  }

  /** Deletes the keys from `from` up to `to`. */
  deleteRange(from: Uint8Array, to: Uint8Array): void {
    const count = this.count(from, to);
    if (count > 0) this.deleteFrom(from, count);
  }

  clear(): void {
    this.forgetPaths();
    this.pager.freeAll();
    this.discards.clear();
    this.root = this.newNode(0);
  }

  /** The next key in the leaf of a key that is there, or else where the next leaf starts. */
  private boundAfter(key: Uint8Array): Uint8Array | undefined {
    const { pages, indexes, leafDepth } = this.locate(key);
    for (let depth = leafDepth; depth >= 0; depth--) {
      const node = this.node(pages[depth]);
      if (indexes[depth] + 1 < node.count) return readKey(this.pager, node, indexes[depth] + 1);
    }
    return undefined;
  }

  /** Splices the value at the path, if that takes no new cell or overflow page. Returns whether it did. */
  private spliceInPlace(offset: number, removed: number, inserted: Uint8Array): boolean {
    const { path } = this;
    const node = this.node(path.leaf);
    const length = node.valueLength(path.index);
    if (node.valueOverflows(path.index)) {
      if (removed !== inserted.length) return false;
      if (offset + removed > VALUE_HEAD_BYTES)
        return patchInPlace(this.pager, node, path.index, offset, inserted);
    } else if (offset + removed > length || length - removed + inserted.length > SMALL_VALUE_BYTES_MAX)
      return false;
    this.shadowPath();
    return this.edit(path.leaf).splice(path.index, offset, removed, inserted);
  }

  private edit(page: number): Node {
    const frame = this.pager.edit(page);
    frame.isNode = true;
    return new Node(this.pager.heap, frame.address);
  }

  /** Makes every page on the path editable. Above a page that is, all are. */
  private shadowPath(): void {
    if (!this.pager.isCheckpointed(this.path.leaf)) return;
    const { pages, indexes, leafDepth } = this.locate(this.path.key as Uint8Array);
    this.otherPath.forget();
    this.root = this.pager.shadow(this.root);
    pages[0] = this.root;
    for (let depth = 1; depth <= leafDepth; depth++) {
      pages[depth] = this.pager.shadow(pages[depth]);
      this.edit(pages[depth - 1]).setChild(indexes[depth - 1], pages[depth]);
    }
  }

  /** Prepares for an entry to come or go at the path, which moves those after it in the leaf. */
  private countOnPath(change: number): void {
    const { pages, indexes, leaf, leafDepth } = this.path;
    if (this.otherPath.leaf === leaf) this.otherPath.forget();
    this.otherPath.leafRank = UNKNOWN_RANK;
    for (let depth = 0; depth < leafDepth; depth++) {
      const node = this.edit(pages[depth]);
      node.setChildEntries(indexes[depth], node.childEntries(indexes[depth]) + change);
    }
  }

  private removeCells(page: number, start: number, end: number): void {
    freeOverflows(this.pager, page, start, end);
    this.edit(page).remove(start, end);
  }

  /** Inserts into the path's node at `depth`, splitting upwards as needed. */
  private insert(depth: number, index: number, cell: Cell): void {
    const { pages, indexes } = this.path;
    const leftPage = pages[depth];
    const left = this.edit(leftPage);
    if (left.insert(index, cell)) return;

    this.forgetPaths();
    const { level } = left;
    const kept = cellsToKeep(left, index, cell);
    const rightPage = this.newNode(level);
    const right = this.edit(rightPage);
    left.moveTail(index < kept ? kept - 1 : kept, right);
    if (index < kept) left.insert(index, cell);
    else right.insert(index - kept, cell);

    const leftEntries = left.entries;
    const separator = this.childCell(this.separator(leftPage, rightPage), rightPage);
    if (depth > 0) {
      this.edit(pages[depth - 1]).setChildEntries(indexes[depth - 1], leftEntries);
      this.insert(depth - 1, indexes[depth - 1] + 1, separator);
    } else {
      const first = this.childCell(EMPTY, leftPage);
      this.root = this.newNode(level + 1);
      this.edit(this.root).insert(0, first);
      this.edit(this.root).insert(1, separator);
    }
  }

  /** The shortest key that is above all of the left node and not above any of the right. */
  private separator(leftPage: number, rightPage: number): Uint8Array {
    const first = readKey(this.pager, this.node(rightPage), 0);
    const left = this.node(leftPage);
    if (left.level > 0) return first;
    return first.subarray(0, sharedPrefixLength(readKey(this.pager, left, left.count - 1), first) + 1);
  }

  private childCell(key: Uint8Array, page: number): Cell {
    const child = this.node(page);
    const value = allocate(CHILD_BYTES);
    const view = new DataView(value.buffer, value.byteOffset);
    view.setInt32(0, page, true);
    view.setInt32(4, child.entries, true);
    return makeCell(this.pager, key, value);
  }

  /** Deletes the first `count` entries that are not below `key`. Within one leaf that keeps others, it is quick. */
  private deleteFrom(key: Uint8Array, count: number): void {
    const path = this.locate(key);
    const inLeaf = this.node(path.leaf).count;
    if (count === inLeaf || path.index + count > inLeaf) {
      const rank = this.rank(key);
      this.deleteRanks(rank, rank + count);
      return;
    }
    this.shadowPath();
    this.countOnPath(-count);
    this.removeCells(path.leaf, path.index, path.index + count);
    path.found = false;
  }

  private deleteRanks(start: number, end: number): void {
    this.forgetPaths();
    if (end - start === this.size) {
      this.clear();
      return;
    }
    this.root = this.deleteUnder(this.discards.begin(end - start), this.root, start, end);
    for (let root = this.node(this.root); root.level > 0 && root.count === 1; root = this.node(this.root)) {
      const child = root.child(0);
      this.discards.free(this.root);
      this.root = child;
    }
  }

  /** Deletes some but not all of a subtree's entries, by rank within it. Returns its new page number. */
  private deleteUnder(cut: Cut, oldPage: number, start: number, end: number): number {
    const page = this.pager.shadow(oldPage);
    const { level } = this.node(page);
    if (level === 0) {
      this.removeCells(page, start, end);
      return page;
    }
    let index = 0;
    let before = 0;
    for (const node = this.node(page); before + node.childEntries(index) <= start; index++)
      before += node.childEntries(index);
    while (before < end) {
      const child = this.node(page).child(index);
      const entries = this.node(page).childEntries(index);
      const from = Math.max(start - before, 0);
      const to = Math.min(end - before, entries);
      before += entries;
      if (to - from === entries) {
        this.discards.add(cut, child, level - 1, entries);
        this.removeCells(page, index, index + 1);
        continue;
      }
      if (from < to) {
        const survivor = this.deleteUnder(cut, child, from, to);
        this.edit(page).setChild(index, survivor);
        this.edit(page).setChildEntries(index, entries - (to - from));
      }
      index++;
    }
    return page;
  }
}
