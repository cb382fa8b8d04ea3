/** Checks a shard's rows and the shape of its tree, whatever the entries mean. */
import { compare, readUint } from "../../bytes/bytes.ts";
import { EFFORT, effort } from "../../effort.ts";
import { PAGE_SCRATCH_ADDRESS, WORK_ADDRESS } from "../../kernels/heap.ts";
import { ReplyError } from "../../protocol/errors.ts";
import { Discards } from "../../storage/discards.ts";
import { NODE_CAPACITY, Node } from "../../storage/node.ts";
import { pagesOfOverflow, REFERENCE_BYTES } from "../../storage/overflow.ts";
import { restorePage } from "../../storage/page-rows.ts";
import { PageSet } from "../../storage/page-set.ts";
import { PAGE_BYTES } from "../../storage/pool.ts";
import { UnreadableDataError } from "../../storage/rows.ts";
import type { Check, Inspection } from "./inspection.ts";

/** Times that the walk of the stored tree starts again because its pages may have been used again. */
const ATTEMPTS_MAX = 5;

interface Source {
  readonly root: number;
  readonly used: PageSet;
  /** Leaves that are cut off and not yet free (storage/discards.ts). */
  readonly discarded: PageSet;
  /** Whether the page, and all under it, is another walk's to check. */
  skips(page: number): boolean;
  /** All 8 KiB, in a buffer of their own. */
  read(page: number): Uint8Array;
}

interface ParsedCell {
  readonly key: Uint8Array;
  readonly keyOverflows: boolean;
  /** Set if the value overflows. */
  readonly reference: Uint8Array | undefined;
  readonly child: number;
  readonly entries: number;
}

/** Keys from `low` up to `high`. */
interface Bounds {
  readonly low?: Uint8Array;
  readonly high?: Uint8Array;
}

class TreeWalk {
  /** Whether commands could be led astray by the tree, rather than stopped by a checksum. */
  isMisshapen = false;
  private isWhole = true;
  private readonly seen = new PageSet();
  private readonly inspection: Inspection;
  private readonly source: Source;

  constructor(inspection: Inspection, source: Source) {
    this.inspection = inspection;
    this.source = source;
  }

  *all(): Check {
    const { source, inspection } = this;
    yield* this.node(source.root, undefined, {});
    for (let page = 0; page < source.discarded.bits.length * 8; page++)
      if (source.discarded.has(page)) yield* this.node(page, 0, {});
    for (let page = 0; page < source.used.bits.length * 8; page++) {
      if (!source.used.has(page) || this.seen.has(page) || source.skips(page)) continue;
      // What lies under an unreadable page can still be checked against its checksum.
      if (this.isWhole) inspection.report(`page ${page} is counted as in use, but nothing refers to it`);
      else this.read(page);
      if (inspection.spend()) yield;
    }
  }

  /** Returns the number of entries under the node, unless that cannot be told. */
  private *node(page: number, level: number | undefined, bounds: Bounds): Check<number | undefined> {
    const bytes = this.claim(page);
    const node = bytes && this.parse(page, bytes, level);
    if (this.inspection.spend()) yield;
    if (!node) return undefined;
    const { cells } = node;
    let previous: Uint8Array | undefined;
    for (const [index, cell] of cells.entries()) {
      const key = cell.keyOverflows ? yield* this.overflow(cell.key, true) : cell.key;
      if (cell.reference) yield* this.overflow(cell.reference, false);
      // A branch's first key counts as the lowest of all.
      if (node.level > 0 && index === 0) continue;
      if (key && !isBetween(key, previous, bounds)) this.misshapen(`page ${page} has keys out of order`);
      if (node.level > 0) {
        const below = { low: previous ?? bounds.low, high: key ?? bounds.high };
        yield* this.child(page, cells[index - 1], node.level, below);
      }
      previous = key ?? previous;
    }
    if (node.level === 0) return cells.length;
    const last = { low: previous ?? bounds.low, high: bounds.high };
    yield* this.child(page, cells[cells.length - 1], node.level, last);
    return cells.reduce((sum, { entries }) => sum + entries, 0);
  }

  private *child(parent: number, { child, entries }: ParsedCell, level: number, bounds: Bounds): Check {
    const found = yield* this.node(child, level - 1, bounds);
    if (found === undefined || found === entries) return;
    this.misshapen(`page ${parent} counts ${entries} entries under page ${child}, which has ${found}`);
  }

  private parse(page: number, bytes: Uint8Array, expectedLevel: number | undefined) {
    const { heap } = this.inspection.store;
    heap.bytes.set(bytes, PAGE_SCRATCH_ADDRESS);
    const node = new Node(heap, PAGE_SCRATCH_ADDRESS);
    const { level, count } = node;
    const mayBeEmpty = expectedLevel === undefined && level === 0;
    let size = 0;
    for (let index = 0; index < count && size <= NODE_CAPACITY; index++) size += node.footprint(index);
    if (size > NODE_CAPACITY || level !== (expectedLevel ?? level) || (count === 0 && !mayBeEmpty)) {
      this.isWhole = false;
      this.misshapen(`page ${page} is not the node that belongs there`);
      return undefined;
    }
    effort.steps += count * EFFORT.entry;
    const cells = Array.from(
      { length: count },
      (_, index): ParsedCell => ({
        key: node.keyField(index),
        keyOverflows: node.keyOverflows(index),
        reference: node.valueOverflows(index) ? node.valueField(index) : undefined,
        child: node.child(index),
        entries: node.childEntries(index),
      }),
    );
    return { level, cells };
  }

  /** Returns the bytes, if they are wanted and can all be read. */
  private *overflow(field: Uint8Array, isWanted: boolean): Check<Uint8Array | undefined> {
    const pages = pagesOfOverflow(field, (index) => this.claim(index));
    const pieces: (Uint8Array | undefined)[] = [];
    for (const page of pages) {
      const bytes = this.claim(page);
      if (isWanted) pieces.push(bytes);
      if (this.inspection.spend()) yield;
    }
    if (pieces.length === 0 || pieces.includes(undefined)) return undefined;
    const whole = new Uint8Array(pieces.length * PAGE_BYTES);
    for (const [index, piece] of pieces.entries()) whole.set(piece as Uint8Array, index * PAGE_BYTES);
    return whole.subarray(0, readUint(field, field.length - REFERENCE_BYTES, 4));
  }

  /** Reads a page that something refers to, unless it must not be followed. */
  private claim(page: number): Uint8Array | undefined {
    if (!this.source.used.has(page)) this.misshapen(`page ${page} is referred to, but counted as free`);
    else if (this.seen.has(page)) this.misshapen(`page ${page} is referred to twice`);
    else {
      this.seen.add(page);
      return this.source.skips(page) ? undefined : this.read(page);
    }
    this.isWhole = false;
    return undefined;
  }

  private read(page: number): Uint8Array | undefined {
    effort.steps += EFFORT.pageLoad;
    try {
      return this.source.read(page);
    } catch (error) {
      if (!(error instanceof UnreadableDataError)) throw error;
      this.inspection.report(error.message);
      this.isWhole = false;
      return undefined;
    }
  }

  private misshapen(problem: string): void {
    this.isMisshapen = true;
    this.inspection.report(problem);
  }
}

function isBetween(key: Uint8Array, previous: Uint8Array | undefined, { low, high }: Bounds): boolean {
  const isAbove = previous ? compare(previous, key) < 0 : !low || compare(low, key) <= 0;
  return isAbove && (!high || compare(key, high) < 0);
}

/** The checkpoint and the journal as SQLite has them, whatever is cached. Undefined if it could not finish. */
function* checkStored(inspection: Inspection): Check<TreeWalk | undefined> {
  const { store } = inspection;
  const { rows, heap } = store;
  const { epoch, root, contents } = rows.readCheckpoints().current;
  for (const _ of rows.readJournal(epoch));
  const used = new PageSet(root === 0 ? undefined : Discards.usedPagesIn(contents));
  const discards = new Discards(store.shape.pager);
  if (root !== 0) discards.load(contents);
  const walk = new TreeWalk(inspection, {
    root,
    used,
    discarded: discards.leaves,
    skips: () => false,
    read(page) {
      rows.readPages([page], (_, row) => restorePage(heap, row, WORK_ADDRESS));
      return heap.bytes.slice(WORK_ADDRESS, WORK_ADDRESS + PAGE_BYTES);
    },
  });
  for (const _ of root === 0 ? [] : walk.all()) {
    store.shape.pager.numbers.hold(used);
    yield;
    if (!store.shape.pager.numbers.isHolding(used) && rows.readCheckpoints().current.epoch !== epoch)
      return undefined;
  }
  store.shape.pager.numbers.hold(undefined);
  return walk;
}

/** The pages that the journal has changed. They fit the pool, so one slice takes them all. */
function checkChanged(inspection: Inspection): TreeWalk {
  const { root, pager, discards } = inspection.store.shape;
  const walk = new TreeWalk(inspection, {
    root,
    used: new PageSet(pager.numbers.used.bits),
    discarded: discards.leaves,
    skips: (page) => pager.numbers.stored.has(page),
    read(page) {
      const { address } = pager.read(page);
      return pager.heap.bytes.slice(address, address + PAGE_BYTES);
    },
  });
  for (const _ of walk.all());
  return walk;
}

/** Returns whether the tree is safe to walk by key. */
export function* checkPages(inspection: Inspection): Check<boolean> {
  for (let attempt = 0; attempt < ATTEMPTS_MAX; attempt++) {
    const stored = yield* checkStored(inspection);
    if (stored) return !stored.isMisshapen && !checkChanged(inspection).isMisshapen;
  }
  throw new ReplyError("TRYAGAIN the shard takes checkpoints faster than its pages can be verified");
}
