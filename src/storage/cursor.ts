import { EFFORT, spend } from "../effort.ts";
import { type Decoder, decodeValue, readKey, readValue, type Value } from "./cells.ts";
import { HeldKey } from "./held-key.ts";
import { Node } from "./node.ts";
import type { Frame } from "./pool.ts";
import type { TreeReader } from "./tree-reader.ts";

/** Compares from the end, where numbered values differ. A value with overflow pages is not looked at. */
function mayHold(heap: Uint8Array, leaf: Node, index: number, value: Uint8Array): boolean {
  if (leaf.valueOverflows(index)) return true;
  if (leaf.valueLength(index) !== value.length) return false;
  const address = leaf.valueAddress(index);
  let at = value.length - 1;
  while (at >= 0 && heap[address + at] === value[at]) at--;
  return at < 0;
}

/**
 * Walks the keys from `from` up to `to`, in either direction:
 *
 *   for (const cursor = store.scan(from, to); cursor.next(); ) use(cursor.key, cursor.value());
 *
 * `key` is where the walk starts, and once `next` has returned true, the current key.
 * The tree may be written to meanwhile, the current entry included: when its leaf has changed or left memory,
 * the cursor finds its place again by key. It must not outlive the command that made it.
 */
export class Cursor extends HeldKey {
  private readonly tree: TreeReader;
  private readonly bound: Uint8Array;
  private readonly direction: number;
  private inclusive: boolean;
  private frame: Frame | undefined = undefined;
  private revision = 0;
  private index = 0;

  constructor(tree: TreeReader, from: Uint8Array, to: Uint8Array, reverse = false) {
    super();
    this.tree = tree;
    this.hold(reverse ? to : from);
    this.bound = reverse ? from : to;
    this.direction = reverse ? -1 : 1;
    this.inclusive = !reverse;
  }

  next(): boolean {
    const { pager } = this.tree;
    spend(EFFORT.entry);
    let leaf = this.unchangedLeaf();
    this.index += this.direction;
    if (!leaf || this.index < 0 || this.index >= leaf.count) {
      this.frame = undefined;
      const path = this.tree.nearest(this.key, this.direction, this.inclusive);
      if (!path) return false;
      this.frame = pager.read(path.leaf);
      this.revision = this.frame.revision;
      this.index = path.index;
      leaf = new Node(pager.heap, this.frame.address);
    }
    this.holdKeyIn(leaf);
    this.inclusive = false;
    const order = this.compareWith(this.bound);
    return this.direction > 0 ? order < 0 : order >= 0;
  }

  /**
   * Moves past the entries ahead in this leaf whose values differ from `value`, without copying them, and returns
   * how many. At least `countMax` entries must be left in the range.
   */
  skipUnequal(value: Uint8Array, countMax: number): number {
    const leaf = this.unchangedLeaf();
    if (!leaf) return 0;
    const { direction } = this;
    const { pager } = this.tree;
    const ahead = this.aheadIn(leaf, countMax);
    let skipped = 0;
    while (skipped < ahead && !mayHold(pager.heap.bytes, leaf, this.index + direction * (skipped + 1), value))
      skipped++;
    spend(skipped * EFFORT.entry);
    this.index += direction * skipped;
    if (skipped > 0) this.holdKeyIn(leaf);
    return skipped;
  }

  /**
   * Moves past entries ahead in this leaf, and returns their values, which spares copying their keys. At least
   * `countMax` entries must be left in the range.
   */
  takeValues(countMax: number): Uint8Array[] {
    const taken: Uint8Array[] = [];
    const leaf = this.unchangedLeaf();
    if (!leaf) return taken;
    const { direction } = this;
    const ahead = this.aheadIn(leaf, countMax);
    while (taken.length < ahead && !leaf.valueOverflows(this.index + direction)) {
      this.index += direction;
      taken.push(leaf.valueField(this.index));
    }
    spend(taken.length * EFFORT.entry);
    if (taken.length > 0) this.holdKeyIn(leaf);
    return taken;
  }

  value(): Uint8Array {
    const leaf = this.unchangedLeaf();
    return leaf && !leaf.valueOverflows(this.index) ? leaf.valueField(this.index) : this.storedValue().read();
  }

  /** What a decoder makes of the current value, which spares copying it. */
  decode<Result>(decoder: Decoder<Result>): Result {
    const leaf = this.unchangedLeaf();
    if (leaf) return decodeValue(this.tree.pager, leaf, this.index, decoder);
    const value = this.value();
    return decoder(value, 0, value.length);
  }

  /** The current value, with its overflow pages unread. */
  storedValue(): Value {
    const leaf = this.unchangedLeaf();
    const value = leaf ? readValue(this.tree.pager, leaf, this.index) : this.tree.find(this.key);
    if (!value) throw new Error("Read the value of a deleted entry");
    return value;
  }

  private aheadIn(leaf: Node, countMax: number): number {
    return Math.min(countMax, this.direction > 0 ? leaf.count - 1 - this.index : this.index);
  }

  private holdKeyIn(leaf: Node): void {
    const { index } = this;
    const { pager } = this.tree;
    if (leaf.keyOverflows(index)) this.hold(readKey(pager, leaf, index));
    else this.holdCopy(pager.heap, leaf.keyAddress(index), leaf.keyLength(index));
  }

  private unchangedLeaf(): Node | undefined {
    const { frame } = this;
    return frame?.revision === this.revision ? new Node(this.tree.pager.heap, frame.address) : undefined;
  }
}
