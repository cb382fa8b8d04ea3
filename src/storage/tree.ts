/**
 * A counted B+tree from byte keys to byte values. To the classes under it, this adds runs of entries and deletion.
 * Empty nodes are freed, and others are not merged.
 */
import { compare, prefixEnd, spliced } from "../bytes/bytes.ts";
import { EFFORT, spend } from "../effort.ts";
import { makeCell, readKey, readValue } from "./cells.ts";
import { type Cut, Discards } from "./discards.ts";
import type { Cell } from "./node.ts";
import type { Path } from "./path.ts";
import { TreeWriter } from "./tree-writer.ts";

/** Stands on one entry after another. Its `next` may read the tree, but not change it. */
export interface Entries {
  key: Uint8Array;
  value: Uint8Array;
  next(): boolean;
}

export class Tree extends TreeWriter {
  readonly discards: Discards = new Discards(this.pager);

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

  /** Adds cells whose short keys ascend, with no stored key among them. `cellAt` may give the same bytes, changed. */
  insertRun(count: number, cellAt: (place: number) => Cell): void {
    for (let done = 0; done < count; ) {
      const { key } = cellAt(done);
      const bound = this.boundAfter(key);
      const { index, leafDepth } = this.locate(key);
      this.shadowPath();
      const leaf = this.edit(this.path.leaf);
      let added = 0;
      for (; done + added < count; added++) {
        const cell = cellAt(done + added);
        if ((bound && compare(cell.key, bound) >= 0) || !leaf.insert(index + added, cell)) break;
      }
      this.countOnPath(added || 1);
      if (added === 0) this.insert(leafDepth, index, cellAt(done));
      this.path.forget();
      done += added || 1;
    }
  }

  /** Gives `change` the addresses of the values of `count` entries from `from` on, to overwrite their heads. */
  editHeads(from: Uint8Array, count: number, change: (address: number, place: number) => void): void {
    for (let key = from, done = 0; done < count; ) {
      const next = this.nearest(key, 1, done === 0) as Path;
      const { index } = this.locate(readKey(this.pager, this.node(next.leaf), next.index));
      this.shadowPath();
      const leaf = this.edit(this.path.leaf);
      const end = Math.min(leaf.count, index + count - done);
      for (let cell = index; cell < end; cell++) change(leaf.valueAddress(cell), done++);
      key = readKey(this.pager, leaf, end - 1);
    }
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

  /** A bound for the keys that may follow `key` in its leaf: a later key there, or else where the next leaf starts. */
  private boundAfter(key: Uint8Array): Uint8Array | undefined {
    const { pages, indexes, leafDepth } = this.locate(key);
    for (let depth = leafDepth; depth >= 0; depth--) {
      const node = this.node(pages[depth]);
      if (indexes[depth] + 1 < node.count) return readKey(this.pager, node, indexes[depth] + 1);
    }
    return undefined;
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
