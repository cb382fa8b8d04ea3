/**
 * A shard's counters. Their lifetime totals ride in the `usage` column of each journal and checkpoint row, so
 * they cost no row of their own, and what was counted after the last write is lost with the shard's memory.
 *
 *   usage = | Unix seconds at which counting began | a total for each of usage/counters.ts, in order |
 *
 * Numbers are varints. No checksum covers them: wrong figures are no reason to refuse sound data.
 */
import { EMPTY } from "../bytes/bytes.ts";
import { ByteReader } from "../bytes/reader.ts";
import { ByteWriter } from "../bytes/writer.ts";
import { COUNTER_KEYS, type Counts, countsOf, sumOf } from "../usage/counters.ts";

function decode(usage: Uint8Array): { since: number; counts: Counts } {
  const reader = new ByteReader(usage);
  const next = (): number => {
    const value = reader.done ? 0 : reader.varint();
    return Number.isSafeInteger(value) ? value : 0;
  };
  return { since: next(), counts: countsOf(next) };
}

export class Meter {
  /** Since the shard woke. */
  readonly counts: Counts = countsOf(() => 0);
  /** In Unix seconds. */
  wokeAt = 0;
  private atWake = decode(EMPTY);
  private rowsReadAtCheckpoint = 0;
  /** The newest usage in storage, once that is known. */
  private stored: ByteWriter | undefined = undefined;
  private spare = new ByteWriter();

  get isRestored(): boolean {
    return this.stored !== undefined;
  }

  get countingSince(): number {
    return this.atWake.since || this.wokeAt;
  }

  get saved(): Counts {
    return decode(this.stored?.view() ?? EMPTY).counts;
  }

  get lifetime(): Counts {
    return sumOf([this.atWake.counts, this.counts]);
  }

  get rowsReadSinceCheckpoint(): number {
    return this.atWake.counts.rowsRead + this.counts.rowsRead - this.rowsReadAtCheckpoint;
  }

  noteCheckpoint(): void {
    this.rowsReadAtCheckpoint += this.rowsReadSinceCheckpoint;
  }

  /** A checkpoint that was written bit by bit may be newer than the last row of its journal. */
  restore(atCheckpoint: Uint8Array, inJournal: Uint8Array = atCheckpoint): void {
    const { rowsRead, rowsWritten } = decode(atCheckpoint).counts;
    const usage = decode(inJournal).counts.rowsWritten < rowsWritten ? atCheckpoint : inJournal;
    this.rowsReadAtCheckpoint = rowsRead;
    this.atWake = decode(usage);
    this.stored = new ByteWriter().bytes(usage);
  }

  /** Has `writeRow` store the totals, which count that row too. */
  save(writeRow: (usage: Uint8Array) => void): void {
    const { counts, atWake } = this;
    const writer = this.spare.clear().varint(this.countingSince);
    for (const counter of COUNTER_KEYS)
      writer.varint(atWake.counts[counter] + counts[counter] + (counter === "rowsWritten" ? 1 : 0));
    writeRow(writer.view());
    this.spare = this.stored ?? new ByteWriter();
    this.stored = writer;
  }
}
