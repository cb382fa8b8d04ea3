/**
 * The isolate's page cache: a fixed set of frames that every shard in the isolate shares.
 *
 * Under pressure it gives up, in this order: the least recently used clean frame; another shard's whole
 * cache, which that shard rebuilds from its rows; the asking shard's oldest dirty frame, written out first.
 * The dirty frames of a pinned shard are never taken.
 */
import { FRAMES_ADDRESS, Heap } from "../kernels/heap.ts";
import { Hints } from "./hints.ts";

export const PAGE_BYTES = 8192;

/** The pages used most recently, this many of them, are never evicted, so their addresses stay good. */
const RESIDENT_PAGES = 32;

const FRAMES_MIN = 4 * RESIDENT_PAGES;
const FRAMES_MAX = 0xffff;

/** Past this share of the other frames dirty, shards start checkpoints rather than crowd out the pages that reads need. */
const CROWDED_SHARE = 0.75;

/** Past this share, they write them at once. Replay may need an eighth more (durable-tree.ts), and must not spill. */
const DIRTY_SHARE_MAX = 0.85;

/** Past this share of pinned dirty frames, a shard writes its own out. The rest of the pool is enough to work in. */
const PINNED_SHARE_MAX = 0.375;

const frameAddress = (number: number): number => FRAMES_ADDRESS + (number - 1) * PAGE_BYTES;

export class Frame {
  /** Its place in the pool, from 1. */
  readonly number: number;
  readonly address: number;
  tenant: Tenant | undefined = undefined;
  page = 0;
  dirty = false;
  /** Set once the tree has changed it as a node, which lets it be written in fewer bytes (page-rows.ts). */
  isNode = false;
  /** Changes whenever the frame's bytes may have. */
  revision = 0;
  /** The stamp of the tree in which it is known to be a leaf (hints.ts), or 0. */
  leafOf = 0;
  older: Frame = this;
  newer: Frame = this;

  constructor(number: number) {
    this.number = number;
    this.address = frameAddress(number);
  }

  /** Ends what any witness or hint says of it. */
  disown(): void {
    this.revision++;
    this.leafOf = 0;
  }
}

/** One object instance's frames. */
export class Tenant {
  readonly name: string;
  size = 0;
  dirtyCount = 0;
  /** Set when the pool has taken dirty frames back, which loses the state in memory. */
  evicted = false;
  /** Set while its dirty frames hold changes that could not be rebuilt. */
  isPinned = false;
  /** Every frame of the pool, by its number. */
  private readonly all: readonly (Frame | undefined)[];
  /** For each page, the number of its frame or 0. It is read several times a command, where a Map is slow. */
  private table = new Uint16Array(0);

  constructor(name: string, all: readonly (Frame | undefined)[]) {
    this.name = name;
    this.all = all;
  }

  frames(): Frame[] {
    return this.all.filter((frame): frame is Frame => frame?.tenant === this);
  }

  frameOf(page: number): Frame | undefined {
    return page < this.table.length ? this.all[this.table[page]] : undefined;
  }

  /** As the address of `frameOf`, without waiting for the frame to come from memory. */
  addressOf(page: number): number | undefined {
    const number = page < this.table.length ? this.table[page] : 0;
    return number > 0 ? frameAddress(number) : undefined;
  }

  add(frame: Frame, page: number): void {
    if (page >= this.table.length) {
      const larger = new Uint16Array(Math.ceil(page * 1.25) + 256);
      larger.set(this.table);
      this.table = larger;
    }
    this.table[page] = frame.number;
    frame.tenant = this;
    frame.page = page;
    this.size++;
  }

  remove(frame: Frame): void {
    this.table[frame.page] = 0;
    frame.tenant = undefined;
    this.size--;
  }
}

/** Frames in order of use, as a ring through a sentinel. */
class FrameQueue {
  private readonly sentinel = new Frame(0);
  size = 0;

  get oldest(): Frame {
    return this.sentinel.newer;
  }

  add(frame: Frame): void {
    const newest = this.sentinel.older;
    frame.older = newest;
    frame.newer = this.sentinel;
    newest.newer = frame;
    this.sentinel.older = frame;
    this.size++;
  }

  remove(frame: Frame): void {
    frame.older.newer = frame.newer;
    frame.newer.older = frame.older;
    this.size--;
  }
}

export class Pool {
  readonly heap: Heap;
  readonly capacity: number;
  readonly hints: Hints;
  /** By their numbers. */
  readonly frames: readonly (Frame | undefined)[];
  private readonly free: Frame[];
  private readonly clean = new FrameQueue();
  private readonly dirty = new FrameQueue();
  private readonly tenants = new Map<string, Tenant>();

  constructor(kernels: WebAssembly.Module, bytes: number) {
    this.capacity = Math.floor(bytes / PAGE_BYTES);
    if (!(this.capacity >= FRAMES_MIN && this.capacity <= FRAMES_MAX)) {
      throw new RangeError("The page pool takes from 1 to 511 MB");
    }
    this.heap = new Heap(kernels, bytes);
    this.hints = new Hints(this.capacity);
    const frames = Array.from({ length: this.capacity }, (_, index) => new Frame(index + 1));
    this.frames = [undefined, ...frames];
    this.free = frames.reverse();
  }

  /** An evicted object gives no notice, so its frames are freed when its successor arrives under its name. */
  admit(name: string): Tenant {
    const predecessor = this.tenants.get(name);
    if (predecessor) this.evict(predecessor);
    const tenant = new Tenant(name, this.frames);
    this.tenants.set(name, tenant);
    return tenant;
  }

  evict(tenant: Tenant): void {
    for (const frame of tenant.frames()) this.release(frame);
    tenant.evicted = true;
    if (this.tenants.get(tenant.name) === tenant) this.tenants.delete(tenant.name);
  }

  /** A clean frame for `page`, with whatever bytes it last held. `spill` must make a dirty frame clean. */
  acquire(tenant: Tenant, page: number, spill: (frame: Frame) => void): Frame {
    if (this.free.length === 0) this.makeRoom(tenant, spill);
    const frame = this.free.pop() as Frame;
    tenant.add(frame, page);
    this.clean.add(frame);
    return frame;
  }

  release(frame: Frame): void {
    this.setDirty(frame, false);
    this.clean.remove(frame);
    frame.tenant?.remove(frame);
    frame.disown();
    frame.isNode = false;
    this.free.push(frame);
  }

  touch(frame: Frame): void {
    if (frame.newer.number === 0) return;
    const queue = frame.dirty ? this.dirty : this.clean;
    queue.remove(frame);
    queue.add(frame);
  }

  setDirty(frame: Frame, dirty: boolean): void {
    if (frame.dirty === dirty) return;
    (dirty ? this.clean : this.dirty).remove(frame);
    (dirty ? this.dirty : this.clean).add(frame);
    (frame.tenant as Tenant).dirtyCount += dirty ? 1 : -1;
    frame.dirty = dirty;
  }

  get isCrowded(): boolean {
    return this.dirty.size > (this.capacity - RESIDENT_PAGES) * CROWDED_SHARE;
  }

  get isOverrun(): boolean {
    return this.dirty.size > (this.capacity - RESIDENT_PAGES) * DIRTY_SHARE_MAX;
  }

  /** Whether the tenant has at least its share of the dirty frames. */
  isDirtiedBy(tenant: Tenant): boolean {
    return tenant.dirtyCount * this.tenants.size >= this.dirty.size;
  }

  get isOverPinned(): boolean {
    let pinned = 0;
    for (const tenant of this.tenants.values()) if (tenant.isPinned) pinned += tenant.dirtyCount;
    return pinned > this.capacity * PINNED_SHARE_MAX;
  }

  private makeRoom(tenant: Tenant, spill: (frame: Frame) => void): void {
    if (this.clean.size > RESIDENT_PAGES) {
      this.release(this.clean.oldest);
      return;
    }
    const other = tenant.dirtyCount < this.dirty.size ? this.dirtiestBesides(tenant) : undefined;
    if (other) {
      this.evict(other);
      return;
    }
    while (this.dirty.oldest.tenant !== tenant) this.touch(this.dirty.oldest);
    const frame = this.dirty.oldest;
    spill(frame);
    this.release(frame);
  }

  private dirtiestBesides(tenant: Tenant): Tenant | undefined {
    let most: Tenant | undefined;
    for (const other of this.tenants.values()) {
      if (other !== tenant && !other.isPinned && other.dirtyCount > (most?.dirtyCount ?? 0)) most = other;
    }
    return most;
  }
}
