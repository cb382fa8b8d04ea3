/**
 * Writes one entry of the counted B+tree, and splits the nodes that fill.
 *
 * A `Node` is only an address, so it is fetched again after anything that may go through many overflow pages.
 */
import { allocate, copyInto, copyRange, EMPTY, sharedPrefixLength, spliced } from "../bytes/bytes.ts";
import {
  freeOverflows,
  makeCell,
  patchInPlace,
  readKey,
  readValue,
  SMALL_VALUE_BYTES_MAX,
  VALUE_HEAD_BYTES,
} from "./cells.ts";
import { type Cell, cellsToKeep, Node } from "./node.ts";
import { UNKNOWN_RANK } from "./path.ts";
import { TreeReader } from "./tree-reader.ts";

/** A child's page and entry count, filled in once its cell is made. */
const CHILD_BYTES = 8;

export class TreeWriter extends TreeReader {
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

  protected edit(page: number): Node {
    const frame = this.pager.edit(page);
    frame.isNode = true;
    return new Node(this.pager.heap, frame.address);
  }

  /** Makes every page on the path editable. Above a page that is, all are. */
  protected shadowPath(): void {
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
  protected countOnPath(change: number): void {
    const { pages, indexes, leaf, leafDepth } = this.path;
    if (this.otherPath.leaf === leaf) this.otherPath.forget();
    this.otherPath.leafRank = UNKNOWN_RANK;
    for (let depth = 0; depth < leafDepth; depth++) {
      const node = this.edit(pages[depth]);
      node.setChildEntries(indexes[depth], node.childEntries(indexes[depth]) + change);
    }
  }

  protected removeCells(page: number, start: number, end: number): void {
    freeOverflows(this.pager, page, start, end);
    this.edit(page).remove(start, end);
  }

  /** Inserts into the path's node at `depth`, splitting upwards as needed. */
  protected insert(depth: number, index: number, cell: Cell): void {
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
}
