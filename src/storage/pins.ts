/**
 * Checkpoints that are kept for reading after later ones have taken their place. No page of theirs is used again.
 *
 *   pins   one row each: its name, when it lapses, and the checkpoint's own columns
 *
 * The table is made by the first pin. A pin is no part of the journal, so nothing undoes one.
 */
import { type Checkpoint, type JournalRow, Rows } from "./rows.ts";

const SCHEMA = `CREATE TABLE IF NOT EXISTS pins (
  name TEXT PRIMARY KEY, lapses INTEGER, epoch INTEGER, root INTEGER, checksum INTEGER, used BLOB) WITHOUT ROWID`;

export interface Pin {
  readonly name: string;
  /** In Unix milliseconds. */
  readonly lapsesAt: number;
}

/** A shard's tables, with that of its pins. */
export class PinningRows extends Rows {
  readPins(): Pin[] {
    if (!this.exists("pins")) return [];
    const rows = [...this.select("SELECT name, lapses FROM pins")];
    return rows.map(([name, lapsesAt]) => ({ name: name as string, lapsesAt: lapsesAt as number }));
  }

  /** The pin must exist. */
  readPinned(name: string): Checkpoint {
    const [row] = this.select("SELECT epoch, root, checksum, used FROM pins WHERE name = ?", name);
    const [epoch, root, checksum] = row as number[];
    return { epoch, root, contents: this.verified("a snapshot", row[3], checksum, epoch ^ root) };
  }

  writePin({ name, lapsesAt }: Pin, { epoch, root, contents }: Checkpoint): void {
    const checksum = this.checksumOf(contents, epoch ^ root);
    this.execute("upkeepRows", SCHEMA);
    this.write("INSERT INTO pins VALUES (?, ?, ?, ?, ?, ?)", name, lapsesAt, epoch, root, checksum, contents);
  }

  renewPin({ name, lapsesAt }: Pin): void {
    this.write("UPDATE pins SET lapses = ? WHERE name = ?", lapsesAt, name);
  }

  deletePin(name: string): void {
    this.write("DELETE FROM pins WHERE name = ?", name);
  }

  /** The tables as they were at a pinned checkpoint. */
  asOf(name: string): PinningRows {
    const rows = new PinnedRows(this.sql, this.heap, this.meter);
    rows.pinned = this.readPinned(name);
    return rows;
  }
}

class PinnedRows extends PinningRows {
  pinned!: Checkpoint;

  override readCheckpoints(): { current: Checkpoint } {
    return { current: this.pinned };
  }

  override *readJournal(): Generator<JournalRow> {}

  override readPins(): Pin[] {
    return [];
  }

  protected override execute(_counter: string, query: string): never {
    throw new Error(`A snapshot cannot be written to: ${query}`);
  }
}
