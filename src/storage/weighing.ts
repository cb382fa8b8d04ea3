/**
 * The bytes that a range of the tree takes, judged from a sample. It samples leaves rather than entries: a collection
 * may have entries of several kinds and sizes, but leaves are much alike whichever they hold.
 */
import { EFFORT, spend } from "../effort.ts";
import { storedCellBytes } from "./cells.ts";
import { Node } from "./node.ts";
import type { Pager } from "./pager.ts";
import { Path } from "./path.ts";
import type { TreeSearch } from "./tree-search.ts";

/** The entries that are measured in a leaf, for each leaf that may be read. */
const ENTRIES_PER_SAMPLE = 4;

const lowEdge = new Path();

/** Samples are taken from the middles of equal strides. */
function middleOf(part: number, stride: number): number {
  return ((part + 0.5) * stride) | 0;
}

class Scales {
  private readonly pager: Pager;
  private readonly entriesMax: number;

  constructor(pager: Pager, entriesMax: number) {
    this.pager = pager;
    this.entriesMax = entriesMax;
  }

  /** `low` and `high` are the paths to the range's ends, where those pass through this page. */
  weigh(page: number, depth: number, samples: number, low?: Path, high?: Path): number {
    const node = this.node(page);
    const start = low?.indexes[depth] ?? 0;
    const end = high?.indexes[depth] ?? node.count;
    if (node.level === 0) return this.weighCells(node, start, end - start);
    if (low && high && start === end) return this.weigh(node.child(start), depth + 1, samples, low, high);
    const first = low ? start + 1 : start;
    const count = end - first;
    const taken = Math.min(count, samples);
    const share = Math.ceil(samples / (count + (low ? 1 : 0) + (high ? 1 : 0)));
    const stride = count / taken;
    let bytes = 0;
    for (let part = 0; part < taken; part++) {
      const child = this.node(page).child(first + middleOf(part, stride));
      bytes += this.weigh(child, depth + 1, share) * stride;
    }
    if (low) bytes += this.weigh(this.node(page).child(start), depth + 1, share, low);
    if (high) bytes += this.weigh(this.node(page).child(end), depth + 1, share, undefined, high);
    return bytes;
  }

  private weighCells(leaf: Node, start: number, count: number): number {
    const taken = Math.min(count, this.entriesMax);
    spend(taken * EFFORT.comparison);
    const stride = count / taken;
    let bytes = 0;
    for (let part = 0; part < taken; part++)
      bytes += storedCellBytes(this.pager, leaf, start + middleOf(part, stride));
    return taken > 0 ? bytes * stride : 0;
  }

  private node(page: number): Node {
    spend(EFFORT.node);
    return new Node(this.pager.heap, this.pager.read(page).address);
  }
}

/** Reads about `samples` leaves besides those at the two ends. With Infinity it is exact. */
export function weighRange(tree: TreeSearch, from: Uint8Array, to: Uint8Array, samples: number): number {
  const low = lowEdge.follow(tree.locate(from));
  const scales = new Scales(tree.pager, samples * ENTRIES_PER_SAMPLE);
  return Math.round(scales.weigh(tree.root, 0, samples, low, tree.locate(to)));
}
