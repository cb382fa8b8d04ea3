import { describe, expect, it } from "vitest";
import { fromText } from "../../src/bytes/bytes.ts";
import type { Sql } from "../../src/storage/rows.ts";
import type { Store } from "../../src/storage/store.ts";
import { Witness } from "../../src/storage/witness.ts";
import { Dice } from "../support/dice.ts";
import { commit, contents, newPool, numbered, openStore, withSql } from "./storage.ts";

const KEYS = numbered(2400, "").map(([key]) => key);
const NOTE = fromText("coordinator");

const owed = (store: Store) => store.shape.pager.owedCount;

/** Writes to a store, and remembers what it should hold. */
class Writer {
  readonly expected = new Map<string, string>();
  readonly store: Store;
  private readonly dice: Dice;
  private readonly valueBytes: number;

  constructor(store: Store, valueBytes: number, seed = 1) {
    this.store = store;
    this.valueBytes = valueBytes;
    this.dice = new Dice(seed);
  }

  get entries(): [string, string][] {
    return [...this.expected].sort(([left], [right]) => (left < right ? -1 : 1));
  }

  /** Some puts, of which a few take pages of their own, and at times the deletion of a few leaves. */
  change(expected = this.expected) {
    const { store, dice } = this;
    store.atomically(() => {
      for (let count = 0; count < 3; count++) {
        const key = dice.pick(KEYS);
        const value = `${dice.below(1e6)}`.padEnd(dice.chance(0.01) ? 20_000 : this.valueBytes, ".");
        store.put(fromText(key), fromText(value));
        expected.set(key, value);
      }
      if (!dice.chance(0.05)) return;
      const first = dice.below(KEYS.length - 40);
      store.deleteRange(fromText(KEYS[first]), fromText(KEYS[first + 40]));
      for (const key of KEYS.slice(first, first + 40)) expected.delete(key);
    });
  }

  step() {
    this.change();
    this.store.commit();
  }

  /** Goes on until a checkpoint has begun. */
  freeze() {
    for (let first = 0; owed(this.store) === 0; first = (first + 40) % KEYS.length) {
      const filled = KEYS.slice(first, first + 40).map(
        (key) => [key, `${first}`.padEnd(this.valueBytes)] as const,
      );
      // Repeats make the journal slow to replay, and dirty no more pages.
      commit(this.store, [...filled, ...Array(1000).fill(["repeated", ""])]);
      for (const [key, value] of [...filled, ["repeated", ""]]) this.expected.set(key, value);
    }
    return this;
  }

  finish() {
    while (owed(this.store) > 0) this.step();
    return this;
  }
}

const spare = newPool(4);
const stored = (sql: Sql) => contents(openStore(spare, sql));

describe.each([
  ["for a slow journal", 4, 200],
  ["for a crowded pool", 2, 900],
])("a checkpoint %s", (_, megabytes, valueBytes) => {
  const start = (sql: Sql) => new Writer(openStore(newPool(megabytes), sql), valueBytes).freeze();

  it("is spread over many commits, after any of which a restart finds everything", () =>
    withSql((sql) => {
      const writer = start(sql);
      const { counts } = writer.store.meter;
      const pages = owed(writer.store);
      let most = 0;
      for (let commits = 0; owed(writer.store) > 0; commits++) {
        const before = counts.rowsWritten;
        writer.step();
        most = Math.max(most, counts.rowsWritten - before);
        if (commits % 12 === 0) expect(stored(sql)).toEqual(writer.entries);
      }
      expect(counts.checkpoints).toBe(1);
      expect(most).toBeLessThan(pages / 2);
      expect(stored(sql)).toEqual(writer.entries);
    }));

  it("takes turns with the next ones in the two halves of the journal", () =>
    withSql((sql) => {
      const writer = start(sql).finish();
      for (let round = 0; round < 3; round++) {
        writer.freeze().step();
        expect(stored(sql)).toEqual(writer.entries);
        writer.finish();
        expect(stored(sql)).toEqual(writer.entries);
      }
      const [[halves]] = sql.exec("SELECT count(DISTINCT slot >> 30) FROM journal").raw();
      expect([writer.store.meter.counts.checkpoints, halves]).toEqual([4, 2]);
    }));

  it("is replaced by a whole one after an undo", () =>
    withSql((sql) => {
      const writer = start(sql);
      writer.step();
      const work = () => {
        writer.change(new Map());
        throw new Error("past a limit");
      };
      expect(() => writer.store.atomically(work)).toThrow("past a limit");
      writer.step();
      expect(writer.store.meter.counts.checkpoints).toBe(1);
      expect(stored(sql)).toEqual(writer.entries);
    }));

  it("gives way to a snapshot, which later ones leave alone", () =>
    withSql((sql) => {
      const writer = start(sql);
      writer.step();
      writer.store.pin({ name: "export", lapsesAt: 0 });
      const pinned = writer.entries;
      writer.freeze().finish().freeze().finish();
      expect(writer.store.readPinned("export", contents)).toEqual(pinned);
      expect(stored(sql)).toEqual(writer.entries);
    }));

  it.each([true, false])("is written by prepared transactions too, the last of which is kept: %s", (isKept) =>
    withSql((sql) => {
      const writer = start(sql);
      const { store } = writer;
      function prepare(expected: Map<string, string>) {
        store.begin();
        writer.change(expected);
        store.prepare(NOTE);
      }
      while (owed(store) > 1) {
        prepare(writer.expected);
        store.settle(true);
      }
      prepare(isKept ? writer.expected : new Map());
      expect(store.meter.counts.checkpoints).toBe(1);
      const successor = openStore(spare, sql);
      expect(successor.preparedNote).toEqual(NOTE);
      successor.settle(isKept);
      expect(stored(sql)).toEqual(writer.entries);
    }),
  );
});

describe("a checkpoint that is being written", () => {
  const start = (sql: Sql) => new Writer(openStore(newPool(4), sql), 200).freeze();

  it("keeps pages that the tree has freed, of which hints and witnesses say nothing more", () =>
    withSql((sql) => {
      const writer = start(sql);
      const { store } = writer;
      const key = fromText(KEYS[1200]);
      const witness = new Witness();
      store.addToWitness(witness, key, store.find(key) as never);
      store.atomically(() => store.deleteRange(fromText(KEYS[0]), fromText("l")));
      store.commit();
      for (const each of KEYS) writer.expected.delete(each);
      expect([store.get(key), store.isUnchanged(witness)]).toEqual([undefined, false]);
      writer.finish();
      expect(stored(sql)).toEqual(writer.entries);
    }));

  it("is finished by work that needed much of the pool for a moment, so that waking writes nothing", () =>
    withSql((sql) => {
      const pool = newPool(2);
      const writer = new Writer(openStore(pool, sql), 900).freeze();
      const { store } = writer;
      store.atomically(() => {
        store.put(fromText("passing"), new Uint8Array(800_000));
        store.delete(fromText("passing"));
      });
      store.commit();
      const successor = openStore(pool, sql);
      expect(contents(successor)).toEqual(writer.entries);
      expect(successor.meter.counts.rowsWritten).toBe(0);
    }));

  it("loses nothing when it is stopped at any statement", async () => {
    for (const allowed of [0, 1, 2, 40, 41, -3, -2, -1]) {
      await withSql((sql) => {
        let left = Number.POSITIVE_INFINITY;
        const writer = start({
          exec(query, ...bindings) {
            if (!query.startsWith("SELECT") && left-- <= 0) throw new Error("stopped");
            return sql.exec(query, ...bindings);
          },
        });
        // The last commit writes a page, the checkpoint and its own row.
        while (allowed < 0 && owed(writer.store) > 1) writer.step();
        left = allowed < 0 ? allowed + 3 : allowed;
        let acknowledged = writer.entries;
        expect(() => {
          for (; ; acknowledged = writer.entries) writer.step();
        }).toThrow("stopped");
        expect(stored(sql)).toEqual(acknowledged);
        expect(openStore(spare, sql).meter.saved).toEqual(writer.store.meter.saved);
      });
    }
  });

  it.each([
    ["the row that closes the epoch", "length(effects) = 0", "the journal is newer than the checkpoint"],
    ["the next epoch's first row", "slot = 1 << 30", "journal record 0 is missing"],
  ])("does not hide the loss of %s", (_, condition, message) =>
    withSql((sql) => {
      const writer = start(sql);
      writer.step();
      writer.step();
      sql.exec(`DELETE FROM journal WHERE ${condition}`);
      expect(() => stored(sql)).toThrow(message);
    }),
  );
});
