/**
 * The half of a store that keeps, undoes and makes durable what the other half changes.
 *
 * Ordinary work is done in one synchronous step:     open, atomically ..., commit
 * A transaction with other shards takes several:     begin, then open, atomically ..., rest for each step,
 *                                                    and last commit, rollBack, or prepare and settle
 */
import { unlimited } from "../effort.ts";
import type { Heap } from "../kernels/heap.ts";
import { KIB } from "../limits.ts";
import { ReplyError } from "../protocol/errors.ts";
import { DurableTree, RECLAIMED_PAGES_BASE } from "./durable-tree.ts";
import { Effects, replay } from "./effects.ts";
import type { Meter } from "./meter.ts";
import { Outbox } from "./outbox.ts";
import { PinningRows } from "./pins.ts";
import { PAGE_BYTES, type Pool, type Tenant } from "./pool.ts";
import type { Sql } from "./rows.ts";
import type { Tree } from "./tree.ts";
import { UndoLog } from "./undo-log.ts";

/** A batch with more effects than this takes several journal rows, each ending between two units of work. */
const EARLY_COMMIT_BYTES = 512 * KIB;

export interface StoreStatistics {
  readonly storedBytes: number;
  readonly cachedBytes: number;
  readonly poolBytes: number;
  readonly databaseBytes: number;
}

/** A moment in the work since the last commit. */
export interface Mark {
  readonly length: number;
  readonly count: number;
  readonly incomplete: boolean;
  readonly logged: number;
  readonly notices: number;
}

/** A change could not be undone alone, because the work before it is too large to do again. All must go. */
export class IrreversibleError extends Error {}

export class Ledger {
  readonly heap: Heap;
  readonly meter: Meter;
  readonly rows: PinningRows;
  readonly outbox = new Outbox();
  /** What `prepare` was told, until `settle`. Meanwhile the tree holds the changes, and must not be written. */
  preparedNote: Uint8Array | undefined = undefined;
  protected readonly effects = new Effects();
  protected undoLog: UndoLog | undefined = undefined;
  protected tenant: Tenant;
  protected durable!: DurableTree;
  protected tree!: Tree;
  protected readonly pool: Pool;
  protected loaded = false;
  /** Set between `begin` and the transaction's end. */
  private beginning: Mark | undefined = undefined;
  private hasCommittedEarly = false;
  private depth = 0;

  /** `name` tells this shard from others in the pool. */
  constructor(pool: Pool, sql: Sql | PinningRows, name: string) {
    this.heap = pool.heap;
    this.pool = pool;
    this.rows = sql instanceof PinningRows ? sql : new PinningRows(sql, pool.heap);
    this.meter = this.rows.meter;
    this.tenant = pool.admit(name);
  }

  /** False after a storage error, or when the pool has taken the cache: `open` must come before any use. */
  get isOpen(): boolean {
    return this.loaded && !this.tenant.evicted;
  }

  /** Whether the work since `begin` is still there. A storage error loses it. */
  get isInTransaction(): boolean {
    return this.loaded && this.beginning !== undefined;
  }

  get hasUncommitted(): boolean {
    return this.effects.count > 0;
  }

  /** As `hasUncommitted`, but also if this step's work was so large that it has been committed already. */
  get hasWritten(): boolean {
    return this.hasUncommitted || this.hasCommittedEarly;
  }

  /** Without what has been deleted. After a large deletion of entries that differ in size, it is an estimate. */
  get storedBytes(): number {
    const { pager, discards } = this.tree;
    return Math.max(pager.usedCount - discards.pageCount, 1) * PAGE_BYTES;
  }

  /** A yes also improves the estimate, so that no refusal lasts on account of it. */
  holdsMoreThan(bytes: number): boolean {
    if (this.storedBytes <= bytes) return false;
    this.loaded = false;
    this.tree.discards.reclaim(RECLAIMED_PAGES_BASE);
    this.loaded = true;
    return this.storedBytes > bytes;
  }

  get statistics(): StoreStatistics {
    return {
      storedBytes: this.storedBytes,
      cachedBytes: this.tenant.size * PAGE_BYTES,
      poolBytes: this.pool.capacity * PAGE_BYTES,
      databaseBytes: this.rows.databaseBytes,
    };
  }

  /** Rebuilds the state in memory, if it is not there. */
  open(): void {
    if (this.isOpen) return;
    const knowsWhatItWrote = this.loaded && !this.effects.incomplete;
    this.tenant = this.pool.admit(this.tenant.name);
    if (!knowsWhatItWrote) {
      this.endTransaction();
      this.outbox.release("doubt");
    }
    this.rebuild();
    if (!knowsWhatItWrote) this.preparedNote = this.durable.lastNote;
  }

  /** Runs one unit of work: a command, a transaction or a script. If it throws, its changes are undone. */
  atomically<Result>(work: () => Result): Result {
    const { effects } = this;
    const mark = this.mark();
    let result: Result;
    this.depth++;
    try {
      result = work();
    } catch (error) {
      // A fault may have left the tree halfway through a change, from where the log cannot lead back.
      const isFault = error instanceof Error && !(error instanceof ReplyError);
      if (isFault) this.undoLog?.breakOff();
      // A fault ends the enclosing work too, so where only that can be undone, it passes on as what it is.
      if (this.loaded && !(isFault && mark.incomplete)) this.undoTo(mark);
      throw error;
    } finally {
      this.depth--;
    }
    if ((effects.incomplete || effects.length > EARLY_COMMIT_BYTES) && this.depth === 0) {
      if (!this.beginning) {
        this.commit();
        this.hasCommittedEarly = true;
      } else if (effects.incomplete && !mark.incomplete) effects.trimTo(mark.length);
    }
    return result;
  }

  /** As `atomically`, for work that is quite likely to be undone. Its changes cost more, and undoing far less. */
  reversibly<Result>(work: () => Result): Result {
    const { undoLog } = this;
    this.undoLog ??= new UndoLog();
    try {
      return this.atomically(work);
    } finally {
      this.undoLog = undoLog;
    }
  }

  mark(): Mark {
    const { length, count, incomplete } = this.effects;
    return { length, count, incomplete, logged: this.undoLog?.position ?? 0, notices: this.outbox.length };
  }

  hasChangedSince(mark: Mark): boolean {
    return this.effects.count !== mark.count;
  }

  /**
   * Without an undo log that reaches back, this rebuilds from the checkpoint, the journal and the earlier effects.
   * That costs as much as waking does, but nothing on the way of work that succeeds, and it holds at any size.
   */
  undoTo(mark: Mark): void {
    this.outbox.rewind(mark.notices);
    if (!this.hasChangedSince(mark)) return;
    const { undoLog } = this;
    if (undoLog?.reaches(mark.logged)) {
      this.loaded = false;
      unlimited(() => undoLog.undo(this.tree, mark.logged));
      this.loaded = true;
      this.forgetSince(mark);
      return;
    }
    if (mark.incomplete) throw new IrreversibleError();
    this.meter.counts.undos++;
    this.forgetSince(mark);
    unlimited(() => this.rebuild());
  }

  /** Keeps changes out of the journal. The caller has made the tree's contents what they were at `mark`. */
  forgetSince(mark: Mark): void {
    this.effects.rewind(mark);
    this.undoLog?.rewind(mark.logged);
  }

  /** Issues the SQL that makes all work so far durable: one journal row, or a checkpoint. */
  commit(): void {
    if (this.effects.count > 0) {
      this.loaded = false;
      if (this.needsCheckpoint) this.adopt();
      else {
        this.durable.append(this.effects, undefined);
        this.durable.freezeIfDue();
      }
      this.loaded = true;
    }
    this.endTransaction();
    this.outbox.release("send");
  }

  begin(): void {
    this.undoLog = new UndoLog();
    this.beginning = this.mark();
  }

  /** Ends a step. Other shards may now take the cache, so changes that no effect describes are kept safe. */
  rest(): void {
    this.tenant.isPinned = this.effects.incomplete;
    if (!this.tenant.isPinned || !this.pool.isOverPinned) return;
    this.loaded = false;
    this.tree.pager.spillAll();
    this.loaded = true;
  }

  rollBack(): void {
    if (this.loaded && this.beginning) this.outbox.rewind(this.beginning.notices);
    if (this.isOpen && this.beginning) this.undoTo(this.beginning);
    this.endTransaction();
  }

  /** Makes the transaction's changes durable in a way that `settle` can still take back, after a restart too. */
  prepare(note: Uint8Array): void {
    this.loaded = false;
    if (this.needsCheckpoint) this.durable.propose(note);
    else this.durable.append(this.effects, note);
    this.loaded = true;
    this.endTransaction();
    this.preparedNote = note;
  }

  /** Keeping a journal row writes nothing: the next row shows that it stands, and till then a restart asks again. */
  settle(keep: boolean): void {
    this.open();
    const { durable } = this;
    this.loaded = false;
    if (!keep) {
      durable.retract();
      this.reload();
    } else if (durable.proposal) {
      this.adopt();
    } else {
      durable.freezeIfDue();
    }
    this.loaded = true;
    this.preparedNote = undefined;
    if (keep) this.outbox.release("send");
    else this.outbox.rewind(0);
  }

  private get needsCheckpoint(): boolean {
    return this.effects.incomplete || this.durable.needsCheckpoint;
  }

  private adopt(): void {
    if (this.durable.checkpoint() === "emptied") this.reload();
  }

  private endTransaction(): void {
    this.effects.clear();
    this.undoLog = undefined;
    this.beginning = undefined;
    this.hasCommittedEarly = false;
    this.tenant.isPinned = false;
  }

  /** As `rebuild`, when the cached pages may belong to another checkpoint. */
  private reload(): void {
    this.effects.clear();
    this.tenant = this.pool.admit(this.tenant.name);
    this.rebuild();
  }

  private rebuild(): void {
    this.loaded = false;
    const durable = new DurableTree(this.pool, this.tenant, this.rows);
    // A copy, since the tree remembers the last keys that it was given and the effects' buffer is reused.
    durable.applyBulk(() => replay(durable.tree, this.effects.view().slice()));
    this.durable = durable;
    this.tree = durable.tree;
    this.loaded = true;
  }
}
