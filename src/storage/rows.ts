/**
 * A shard's three SQLite tables. Every row holds a checksum of its bytes.
 *
 *   checkpoint  row 0: format version, epoch, the tree's root page, and the set of pages in use;
 *               row 1: the same for a proposed checkpoint, of the next epoch, with a sized note before the set
 *   pages       one row per 8 KiB page (page-rows.ts)
 *   journal     one row per commit since the checkpoint, in consecutive slots that a later epoch overwrites
 *
 * The journal has two halves. A checkpoint that is written bit by bit closes its epoch with an empty row, and the next
 * epoch starts at once in the other half. Until that checkpoint is in force, the journal is both.
 *
 * Journal and checkpoint rows also carry the shard's counters (meter.ts).
 *
 * A checkpoint takes effect by the single statement that replaces its row. Nothing else needs a transaction,
 * so a crash or a memory kill between any two statements leaves a whole database.
 */
import { EMPTY } from "../bytes/bytes.ts";
import { ByteReader } from "../bytes/reader.ts";
import { ByteWriter } from "../bytes/writer.ts";
import { type Heap, PAGE_SCRATCH_ADDRESS } from "../kernels/heap.ts";
import { Meter } from "./meter.ts";
import { PAGE_BYTES } from "./pool.ts";

const FORMAT_VERSION = 1;

/** Journal rows read by one query, which bounds how far replay looks into slots of older epochs. */
const JOURNAL_WINDOW_ROWS = 256;

/** The first slot of the journal's second half. */
const SECOND_HALF = 2 ** 30;

export type SqlValue = ArrayBuffer | Uint8Array | string | number | null;

/** The part of a Durable Object's `SqlStorage` that Skerry uses. */
export interface Sql {
  exec(
    query: string,
    ...bindings: SqlValue[]
  ): { raw(): Iterable<SqlValue[]>; readonly rowsWritten: number; readonly rowsRead?: number };
  readonly databaseSize?: number;
}

export interface Checkpoint {
  /** Counts checkpoints. Journal rows of any other epoch are stale. */
  readonly epoch: number;
  /** 0 when there are no pages. */
  readonly root: number;
  /** The set of pages in use, or with no pages, the tree's seed (seed.ts). */
  readonly contents: Uint8Array;
}

export interface JournalPlace {
  readonly epoch: number;
  readonly slot: number;
}

export interface JournalRow extends JournalPlace {
  /** Empty in the row that closes an epoch. */
  readonly effects: Uint8Array;
}

export function placeAfter({ epoch, slot, effects }: JournalRow): JournalPlace {
  if (effects.length > 0) return { epoch, slot: slot + 1 };
  return { epoch: epoch + 1, slot: slot < SECOND_HALF ? SECOND_HALF : 0 };
}

const IN_FORCE = 0;
const PROPOSED = 1;

/** Stored data that must not be served. Its message is safe to show to the user. */
export class UnreadableDataError extends Error {}

const USAGE_COLUMN = "usage BLOB";
const COLUMNS = {
  pages: "page INTEGER PRIMARY KEY, checksum INTEGER, bytes BLOB",
  journal: `slot INTEGER PRIMARY KEY, epoch INTEGER, version INTEGER, checksum INTEGER, effects BLOB, ${USAGE_COLUMN}`,
  checkpoint: `id INTEGER PRIMARY KEY, epoch INTEGER, version INTEGER, root INTEGER, checksum INTEGER, used BLOB, ${USAGE_COLUMN}`,
};

export const PAGES_PER_QUERY = 16;
const SELECT_PAGE = "SELECT page, checksum, bytes FROM pages WHERE page = ?";
const SELECT_PAGES = SELECT_PAGE.replace("= ?", `IN (${Array(PAGES_PER_QUERY).fill("?")})`);

export class Rows {
  readonly meter: Meter;
  protected readonly sql: Sql;
  protected readonly heap: Heap;
  private schemaReady = false;

  constructor(sql: Sql, heap: Heap, meter = new Meter()) {
    this.meter = meter;
    this.heap = heap;
    this.sql = sql;
  }

  get databaseBytes(): number {
    return this.sql.databaseSize ?? 0;
  }

  /** Gives the meter the newest totals. `lastSlot` is the journal's, if that is known; -1 stands for none. */
  restoreMeter(epoch: number, lastSlot: number | undefined): void {
    if (this.meter.isRestored) return;
    const usageIn = (table: string, condition: string, ...bindings: number[]): Uint8Array | undefined => {
      if (!this.definitionOf(table)?.includes(USAGE_COLUMN)) return undefined;
      const [row] = [...this.select(`SELECT usage FROM ${table} WHERE ${condition}`, ...bindings)];
      return row?.[0] instanceof ArrayBuffer ? new Uint8Array(row[0]) : undefined;
    };
    this.meter.restore(
      usageIn("checkpoint", "id = ?", IN_FORCE) ?? EMPTY,
      lastSlot === undefined
        ? usageIn("journal", "epoch >= ? ORDER BY epoch DESC, slot DESC LIMIT 1", epoch)
        : usageIn("journal", "slot = ?", lastSlot),
    );
  }

  readCheckpoints(): { current: Checkpoint; proposal?: Checkpoint & { readonly note: Uint8Array } } {
    const query = "SELECT id, epoch, version, root, checksum, used FROM checkpoint ORDER BY id";
    let current: Checkpoint = { epoch: 0, root: 0, contents: EMPTY };
    for (const row of this.exists("checkpoint") ? [...this.select(query)] : []) {
      const [id, epoch, version, root, checksum] = row as number[];
      checkVersion(version);
      const contents = this.verified("the checkpoint", row[5], checksum, epoch ^ root);
      if (id === IN_FORCE) current = { epoch, root, contents };
      else if (epoch > current.epoch) {
        const reader = new ByteReader(contents);
        const note = reader.sized();
        return { current, proposal: { epoch, root, note, contents: contents.subarray(reader.offset) } };
      }
    }
    return { current };
  }

  writeCheckpoint({ epoch, root, contents }: Checkpoint, id: number = IN_FORCE): void {
    const checksum = this.checksumOf(contents, epoch ^ root);
    const query = "INSERT OR REPLACE INTO checkpoint VALUES (?, ?, ?, ?, ?, ?, ?)";
    const values = [id, epoch, FORMAT_VERSION, root, checksum, contents];
    // A proposal may be deleted, and saved totals must never fall.
    if (id === IN_FORCE) this.writeWithUsage(query, values);
    else this.write(query, ...values, null);
  }

  writeProposal(proposal: Checkpoint, note: Uint8Array): void {
    const contents = new ByteWriter().sized(note).bytes(proposal.contents).view();
    this.writeCheckpoint({ ...proposal, contents }, PROPOSED);
  }

  deleteProposal(): void {
    this.write("DELETE FROM checkpoint WHERE id = ?", PROPOSED);
  }

  /** Calls `use` with each of up to `PAGES_PER_QUERY` distinct pages. */
  readPages(pages: readonly number[], use: (page: number, bytes: Uint8Array) => void): void {
    // A fixed number of parameters lets the runtime reuse one prepared statement.
    const rows =
      pages.length === 1
        ? [...this.select(SELECT_PAGE, pages[0])]
        : [
            ...this.select(
              SELECT_PAGES,
              ...Array.from({ length: PAGES_PER_QUERY }, (_, at) => pages[at] ?? 0),
            ),
          ];
    for (const page of pages) {
      const row = rows.find(([found]) => found === page);
      use(page, this.verified(`page ${page}`, row?.[2], row?.[1], page));
    }
  }

  writePage(page: number, bytes: Uint8Array): void {
    this.write("INSERT OR REPLACE INTO pages VALUES (?, ?, ?)", page, this.checksumOf(bytes, page), bytes);
  }

  /** The rows that follow the checkpoint of an epoch. */
  *readJournal(epoch: number): Generator<JournalRow> {
    if (!this.exists("journal")) return;
    const second = [...this.select("SELECT 1 FROM journal WHERE slot = ? AND epoch = ?", SECOND_HALF, epoch)];
    const start = second.length > 0 ? SECOND_HALF : 0;
    let next: JournalPlace = { epoch, slot: start };
    for (const row of this.readHalf(next)) {
      next = placeAfter(row);
      yield row;
    }
    if (next.epoch > epoch) yield* this.readHalf(next);
    // Rows in the other half would mean that the closing row is lost.
    else for (const _ of this.readHalf({ epoch, slot: SECOND_HALF - start })) throw journalIsNewer();
  }

  private *readHalf({ epoch, slot: start }: JournalPlace): Generator<JournalRow> {
    const query = `SELECT slot, version, checksum, effects, epoch FROM journal
      WHERE slot >= ? AND slot < ? AND epoch >= ? ORDER BY slot`;
    // A window that lacks only its last row may hide a gap, so the next is read too.
    for (let next = start, end = start; next >= end - 1; ) {
      end += JOURNAL_WINDOW_ROWS;
      for (const [slot, version, checksum, blob, written] of this.select(query, next, end, epoch)) {
        checkVersion(version);
        if (written !== epoch) throw journalIsNewer();
        const what = `journal record ${next - start}`;
        yield {
          epoch,
          slot: next,
          effects: this.verified(what, slot === next ? blob : undefined, checksum, next),
        };
        next++;
      }
    }
  }

  writeJournal({ epoch, slot, effects }: JournalRow): void {
    const query = "INSERT OR REPLACE INTO journal VALUES (?, ?, ?, ?, ?, ?)";
    this.writeWithUsage(query, [slot, epoch, FORMAT_VERSION, this.checksumOf(effects, slot), effects]);
  }

  /** Gives the space back once a checkpoint with no pages stands. Unlike deleted rows, dropped tables are free. */
  dropContents(): void {
    this.schemaReady = false;
    for (const table of ["pages", "journal"]) this.execute("upkeepRows", `DROP TABLE IF EXISTS ${table}`);
  }

  protected exists(table: string): boolean {
    return this.definitionOf(table) !== undefined;
  }

  private definitionOf(table: string): string | undefined {
    const [row] = [...this.select("SELECT sql FROM sqlite_master WHERE name = ?", table)];
    return row?.[0] as string | undefined;
  }

  protected *select(query: string, ...bindings: SqlValue[]): Generator<SqlValue[]> {
    const cursor = this.sql.exec(query, ...bindings);
    try {
      yield* cursor.raw();
    } finally {
      this.meter.counts.rowsRead += cursor.rowsRead ?? 0;
    }
  }

  protected write(query: string, ...bindings: SqlValue[]): void {
    if (!this.schemaReady) this.makeTables();
    this.execute("rowsWritten", query, bindings);
  }

  private writeWithUsage(query: string, values: SqlValue[]): void {
    if (!this.schemaReady) this.makeTables();
    this.meter.save((usage) => this.execute("rowsWritten", query, [...values, usage]));
  }

  /** Left to the first write, so that reading a new database writes nothing. Older tables lack the counters. */
  private makeTables(): void {
    for (const [table, columns] of Object.entries(COLUMNS)) {
      const definition = this.definitionOf(table);
      if (!definition) this.execute("upkeepRows", `CREATE TABLE ${table} (${columns})`);
      else if (columns.includes(USAGE_COLUMN) && !definition.includes(USAGE_COLUMN))
        this.execute("upkeepRows", `ALTER TABLE ${table} ADD COLUMN ${USAGE_COLUMN}`);
    }
    this.schemaReady = true;
  }

  protected execute(counter: "rowsWritten" | "upkeepRows", query: string, bindings: SqlValue[] = []): void {
    const cursor = this.sql.exec(query, ...bindings);
    this.meter.counts[counter] += cursor.rowsWritten;
    this.meter.counts.rowsRead += cursor.rowsRead ?? 0;
  }

  /** Covers 8 KiB at a time. It starts from `place`, so that a sound row in the wrong place fails too. */
  protected checksumOf(bytes: Uint8Array, place: number): number {
    let checksum = place;
    for (let start = 0; start < bytes.length; start += PAGE_BYTES) {
      const piece = bytes.length > PAGE_BYTES ? bytes.subarray(start, start + PAGE_BYTES) : bytes;
      this.heap.bytes.set(piece, PAGE_SCRATCH_ADDRESS);
      checksum = this.heap.kernels.addToChecksum(checksum, PAGE_SCRATCH_ADDRESS, piece.length);
    }
    return checksum;
  }

  protected verified(what: string, blob: SqlValue | undefined, checksum: unknown, place: number): Uint8Array {
    const bytes = blob instanceof ArrayBuffer ? new Uint8Array(blob) : undefined;
    if (bytes && this.checksumOf(bytes, place) === checksum) return bytes;
    throw new UnreadableDataError(`stored data is damaged: ${what} is missing or fails its checksum`);
  }
}

function journalIsNewer(): UnreadableDataError {
  return new UnreadableDataError("stored data is damaged: the journal is newer than the checkpoint");
}

function checkVersion(version: SqlValue): void {
  if (version === FORMAT_VERSION) return;
  throw new UnreadableDataError(
    `stored data has format version ${version}, and this release of Skerry reads version ${FORMAT_VERSION}`,
  );
}
