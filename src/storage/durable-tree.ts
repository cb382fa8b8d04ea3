/** A tree as its last checkpoint plus the journal since, and the choice between those two ways of saving it. */
import { EMPTY } from "../bytes/bytes.ts";
import { READS_PER_WRITE } from "../usage/counters.ts";
import { Discards } from "./discards.ts";
import { type Effects, noteOf, replay, withNote } from "./effects.ts";
import { PageSet } from "./page-set.ts";
import { Pager } from "./pager.ts";
import type { Pin, PinningRows } from "./pins.ts";
import type { Pool, Tenant } from "./pool.ts";
import { ReplayCost } from "./replay-cost.ts";
import { type Checkpoint, type JournalPlace, type JournalRow, placeAfter } from "./rows.ts";
import { END_OF_KEYS, seedOf } from "./seed.ts";
import { Tree } from "./tree.ts";

/** A checkpoint is started when replay would take longer than this, so that waking stays quick. */
const REPLAY_MICROSECONDS_DUE = 200_000;
/** It is finished by the time that replay would take this long. */
const REPLAY_MICROSECONDS_MAX = 260_000;

/** Owed pages that are written for each page that the tree gains meanwhile, so that replay still fits the pool. */
const PAID_PER_NEW_PAGE = 8;

/**
 * A shard that often sleeps reads its journal at each waking. Once reading has cost as much as a checkpoint would,
 * one is taken. A journal write counts as a row read too, so a shard with few dirty pages keeps its journal short even
 * while it is awake. A journal shorter than this is left alone.
 */
const REREAD_RECORDS_MIN = 64;

/** Discarded pages that a checkpoint frees, besides those for its growth. Reading them takes some 25 ms. */
export const RECLAIMED_PAGES_BASE = 1024;
/** Discarded pages that it frees for each page that the tree has gained, so that they cannot pile up. */
const RECLAIMED_PER_NEW_PAGE = 1.5;

/** A checkpoint that is written a few pages for each commit, and how things stood when it froze. */
interface Frozen {
  readonly checkpoint: Checkpoint;
  readonly owed: number;
  readonly replayMicroseconds: number;
}

function pagesOf({ root, contents }: Checkpoint): Uint8Array {
  return root === 0 ? EMPTY : Discards.usedPagesIn(contents);
}

export class DurableTree {
  readonly tree: Tree;
  /** The note of the newest thing stored, if that was stored with one. */
  lastNote: Uint8Array | undefined = undefined;
  /** A checkpoint that is stored beside the one in force. */
  proposal: Checkpoint | undefined;
  /** Whether the tree has been emptied since the checkpoint, which leaves most stored pages unused. */
  wasCleared = false;
  pins: readonly Pin[] = [];
  private readonly pager: Pager;
  private readonly tenant: Tenant;
  private readonly rows: PinningRows;
  private readonly cost: ReplayCost;
  /** The epoch of the checkpoint in force. */
  private epoch: number;
  /** Where the next journal row goes. */
  private next: JournalPlace;
  /** It is lost with the memory that it is in. The journal is then an epoch ahead, until a whole checkpoint. */
  private frozen: Frozen | undefined = undefined;
  private pagesAtCheckpoint: number;

  /** Loads a proposed checkpoint, or else the one in force and its journal. */
  constructor(pool: Pool, tenant: Tenant, rows: PinningRows) {
    const { current, proposal } = rows.readCheckpoints();
    const { root, contents } = proposal ?? current;
    this.tenant = tenant;
    this.rows = rows;
    this.epoch = current.epoch;
    this.next = { epoch: current.epoch, slot: 0 };
    this.proposal = proposal;
    this.lastNote = proposal?.note;
    // A proposal in the form of a seed takes new pages, which must not be those of the checkpoint in force.
    this.pager = new Pager(pool, tenant, rows, pagesOf(proposal?.root ? proposal : current));
    this.cost = new ReplayCost(this.pager);
    this.loadPins();
    if (root === 0) this.pager.freeAll();
    this.tree = new Tree(this.pager, root);
    this.pagesAtCheckpoint = this.pager.usedCount;
    if (root === 0) replay(this.tree, contents);
    else this.tree.discards.load(contents);
    rows.restoreMeter(this.epoch, proposal ? undefined : this.replayJournal());
  }

  /** Whether the next commit must be a whole checkpoint: replay is too slow or too dear, or could not run without writing. */
  get needsCheckpoint(): boolean {
    const { pager, cost, tenant } = this;
    if (pager.spilled || cost.microseconds > REPLAY_MICROSECONDS_MAX) return true;
    if (pager.pool.isOverrun && pager.pool.isDirtiedBy(tenant)) return true;
    if (this.frozen) return false;
    if (this.next.epoch > this.epoch) return true;
    const price = READS_PER_WRITE * (tenant.dirtyCount + 1);
    return cost.records >= REREAD_RECORDS_MIN && this.rows.meter.rowsReadSinceCheckpoint > price;
  }

  applyBulk<Result>(apply: () => Result): Result {
    return this.cost.countBulk(apply);
  }

  append(effects: Effects, note: Uint8Array | undefined): void {
    if (this.frozen) this.advance(this.frozen);
    this.writeJournal(note ? withNote(effects.view(), note) : effects.view());
    this.cost.countRecord(effects.length, effects.count);
  }

  /** Starts a checkpoint that later commits will write. The tree must hold what the journal says, and no more. */
  freezeIfDue(): void {
    const { pager, cost } = this;
    const replayMicroseconds = cost.microseconds;
    const isCrowding = pager.pool.isCrowded && pager.pool.isDirtiedBy(this.tenant);
    if (replayMicroseconds <= REPLAY_MICROSECONDS_DUE && !isCrowding) return;
    if (this.frozen || this.needsCheckpoint) return;
    const checkpoint = this.pagedCheckpoint();
    this.writeJournal(EMPTY);
    this.freeze();
    this.frozen = { checkpoint, owed: pager.owedCount, replayMicroseconds };
  }

  propose(note: Uint8Array): void {
    this.proposal = this.writeOut();
    this.rows.writeProposal(this.proposal, note);
  }

  /** Takes back what was last stored, with a note. The tree in memory is of no use afterwards. */
  retract(): void {
    const { epoch, slot } = this.next;
    if (this.proposal) this.rows.deleteProposal();
    else this.rows.writeJournal({ epoch, slot: slot - 1, effects: withNote(EMPTY, EMPTY) });
  }

  /** Puts the proposal or a new checkpoint in force. If that empties the tables, the tree must be loaded again. */
  checkpoint(): "paged" | "emptied" {
    const checkpoint = this.proposal ?? this.writeOut();
    this.freeze();
    this.putInForce(checkpoint);
    if (checkpoint.root === 0) {
      this.rows.dropContents();
      return "emptied";
    }
    this.next = { epoch: checkpoint.epoch, slot: 0 };
    this.proposal = undefined;
    this.wasCleared = false;
    return "paged";
  }

  /** Takes a checkpoint, and keeps it under a name. The tree must have no uncommitted changes. */
  pin(pin: Pin): void {
    // Being listed makes the checkpoint one with pages.
    this.pins = [...this.pins, pin];
    this.checkpoint();
    this.rows.writePin(pin, this.rows.readCheckpoints().current);
    this.loadPins();
  }

  /** To be called when the stored pins have changed. */
  loadPins(): void {
    this.pins = this.rows.readPins();
    const sets = this.pins.map(({ name }) => pagesOf(this.rows.readPinned(name)));
    this.pager.numbers.pin(sets.length > 0 ? PageSet.union(sets) : undefined);
  }

  private writeOut(): Checkpoint {
    const { tree } = this;
    // A seed drops the table of pages, which pins still need.
    const maySeed = this.pins.length === 0 && (this.wasCleared || tree.size === 0);
    const seed = maySeed ? seedOf(tree, EMPTY, END_OF_KEYS) : undefined;
    if (seed) return { epoch: this.next.epoch + 1, root: 0, contents: seed };
    const checkpoint = this.pagedCheckpoint();
    this.pager.spillAll();
    return checkpoint;
  }

  /** The tree as it is. Its dirty pages are still to be written. */
  private pagedCheckpoint(): Checkpoint {
    const { tree, pager } = this;
    const growth = Math.max(0, pager.usedCount - this.pagesAtCheckpoint);
    tree.discards.reclaim(RECLAIMED_PAGES_BASE + RECLAIMED_PER_NEW_PAGE * growth);
    return { epoch: this.next.epoch + 1, root: tree.root, contents: tree.discards.save() };
  }

  private freeze(): void {
    this.pager.freeze();
    this.cost.restart();
    this.pagesAtCheckpoint = this.pager.usedCount;
  }

  /** Writes this commit's share of the owed pages: at least one, and enough to be done before either limit. */
  private advance({ checkpoint, owed, replayMicroseconds }: Frozen): void {
    const { pager } = this;
    const spent = this.cost.addedMicroseconds / (REPLAY_MICROSECONDS_MAX + 1 - replayMicroseconds);
    const due = Math.max(owed * spent, PAID_PER_NEW_PAGE * pager.numbers.mostGained);
    pager.payDownTo(Math.min(pager.owedCount - 1, owed - due));
    if (pager.owedCount === 0) this.putInForce(checkpoint);
  }

  private putInForce(checkpoint: Checkpoint): void {
    const { meter } = this.rows;
    meter.counts.checkpoints++;
    this.rows.writeCheckpoint(checkpoint);
    meter.noteCheckpoint();
    this.pager.numbers.noteCheckpoint();
    this.epoch = checkpoint.epoch;
    this.frozen = undefined;
  }

  private writeJournal(effects: Uint8Array): void {
    const row: JournalRow = { epoch: this.next.epoch, slot: this.next.slot, effects };
    this.rows.writeJournal(row);
    this.next = placeAfter(row);
  }

  /** Returns the slot of the last row, or -1. */
  private replayJournal(): number {
    let lastSlot = -1;
    for (const row of this.rows.readJournal(this.epoch)) {
      this.cost.countReplay(row.effects.length, () => replay(this.tree, row.effects));
      this.lastNote = noteOf(row.effects);
      this.next = placeAfter(row);
      lastSlot = row.slot;
    }
    return lastSlot;
  }
}
