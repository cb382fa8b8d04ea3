/** A tree as its last checkpoint plus the journal since, and the choice between those two ways of saving it. */
import { type Effects, replay } from "./effects.ts";
import { Pager } from "./pager.ts";
import type { Pool, Tenant } from "./pool.ts";
import type { Rows } from "./rows.ts";
import { Tree } from "./tree.ts";

/** A checkpoint is taken when replay would take longer than this, so that waking stays quick. */
const REPLAY_MICROSECONDS_MAX = 220_000;

/** What replay spends on each thing, in microseconds. The clock stands still in production, so we count. */
const COST = { record: 3, effect: 1.2, byte: 0.005, pageLoad: 25, pageTouch: 0.4 };

export class DurableTree {
  readonly tree: Tree;
  private readonly pager: Pager;
  private readonly rows: Rows;
  private epoch: number;
  private records = 0;
  private replayMicroseconds = 0;

  /** Loads the checkpoint and replays the journal. */
  constructor(pool: Pool, tenant: Tenant, rows: Rows) {
    const { epoch, root, usedPages } = rows.readCheckpoint();
    this.rows = rows;
    this.epoch = epoch;
    this.pager = new Pager(pool, tenant, rows, usedPages);
    this.tree = new Tree(this.pager, root);
    this.pager.readingForEffect = true;
    for (const record of rows.readJournal(epoch)) {
      const touches = this.pager.touches;
      const effects = replay(this.tree, record);
      // A small effect's own descent, about eight touches, is in its price already.
      this.replayMicroseconds += Math.max(0, this.pager.touches - touches - 8 * effects) * COST.pageTouch;
      this.countRecord(record.length, effects);
    }
    this.pager.readingForEffect = false;
  }

  /** Whether the journal has grown too slow to replay, or replay could not run without writing. */
  get needsCheckpoint(): boolean {
    const loading = this.pager.neededByReplay.size * COST.pageLoad;
    return this.pager.spilled || this.replayMicroseconds + loading > REPLAY_MICROSECONDS_MAX;
  }

  /** Applies an effect whose cost is not bounded by its size in the journal, and counts what it takes. */
  applyBulk<Result>(apply: () => Result): Result {
    const { pager } = this;
    const { touches, loads } = pager;
    const needed = pager.neededByReplay.size;
    pager.readingForEffect = true;
    const result = apply();
    pager.readingForEffect = false;
    const reloads = Math.max(0, pager.loads - loads - (pager.neededByReplay.size - needed));
    this.replayMicroseconds += (pager.touches - touches) * COST.pageTouch + reloads * COST.pageLoad;
    return result;
  }

  append(effects: Effects): void {
    this.rows.writeJournal(this.epoch, this.records, effects.view());
    this.countRecord(effects.length, effects.count);
  }

  checkpoint(): void {
    const empty = this.tree.size === 0;
    if (empty) this.pager.freeAll();
    this.pager.checkpoint(++this.epoch, empty ? 0 : this.tree.root);
    this.records = 0;
    this.replayMicroseconds = 0;
    if (empty) {
      this.tree.clear();
      this.rows.dropContents();
    }
  }

  private countRecord(bytes: number, effects: number): void {
    this.records++;
    this.replayMicroseconds += COST.record + effects * COST.effect + bytes * COST.byte;
  }
}
