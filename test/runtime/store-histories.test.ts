import { describe, expect, it, onTestFinished, vi } from "vitest";
import { fromText, toText } from "../../src/bytes/bytes.ts";
import { ReplyError } from "../../src/protocol/errors.ts";
import type { Pool } from "../../src/storage/pool.ts";
import { ReplayCost } from "../../src/storage/replay-cost.ts";
import type { Sql } from "../../src/storage/rows.ts";
import type { Store } from "../../src/storage/store.ts";
import { Dice } from "../support/dice.ts";
import { commit, contents, newPool, numbered, openStore, withSql } from "./storage.ts";

type Model = Map<string, string>;

const STEPS = 600;
const NOTE = fromText("coordinator");
/** In order: some on each of the tree's two paths, and some that overflow. */
const KEYS = ["\x01", "p", `q${"long".repeat(300)}`].flatMap((prefix) =>
  numbered(prefix.length > 1 ? 20 : 700, "", prefix).map(([key]) => key),
);
const VALUE_LENGTHS = [0, 8, 40, 127, 128, 300, 300, 900, 900, 900, 2560, 2561, 9000, 30_000];
const NOWHERE: Sql = { exec: () => ({ raw: () => [], rowsWritten: 0 }) };

const spare = newPool(16);

function holds(entries: [string, string][], model: Model) {
  return entries.length === model.size && entries.every(([key, value]) => model.get(key) === value);
}

/** One store's life, by chance, beside a model of what it has acknowledged. */
class History {
  store: Store;
  private model: Model = new Map();
  private pinned: Model | undefined;
  private writesLeft = Number.POSITIVE_INFINITY;
  private readonly sql: Sql;
  private readonly pool: Pool;
  private readonly dice: Dice;

  constructor(sql: Sql, pool: Pool, seed: number) {
    this.sql = {
      exec: (query, ...bindings) => {
        if (!query.startsWith("SELECT") && this.writesLeft-- <= 0) throw new Error("stopped");
        return sql.exec(query, ...bindings);
      },
    };
    this.pool = pool;
    this.dice = new Dice(seed);
    this.store = openStore(pool, this.sql);
  }

  step() {
    const choice = this.dice.below(180);
    if (choice < 15) this.transact();
    else if (choice < 23) this.refuse("reversibly");
    else if (choice < 24) this.refuse("atomically");
    else if (choice < 27) this.check();
    else if (choice < 28) this.restart();
    else if (choice < 30) this.failAtSomeStatement();
    else if (choice < 31) this.pinOrUnpin();
    else if (choice < 32 && this.dice.chance(0.3)) this.flush();
    else {
      this.model = this.work();
      this.store.commit();
    }
  }

  /** Reading writes nothing, and finds the same in memory as in the rows. */
  check() {
    for (const store of [this.store, openStore(spare, this.sql)])
      expect(this.readOnly(() => holds(contents(store), this.model))).toBe(true);
  }

  private readOnly<Result>(read: () => Result): Result {
    this.writesLeft = 0;
    const result = read();
    this.writesLeft = Number.POSITIVE_INFINITY;
    return result;
  }

  private restart() {
    this.store = this.readOnly(() => openStore(this.pool, this.sql));
    return this.readOnly(() => contents(this.store));
  }

  private change(model: Model) {
    const { store, dice } = this;
    for (let left = dice.between(1, 24), at = dice.below(KEYS.length); left > 0; left--) {
      at = dice.chance(0.3) ? dice.below(KEYS.length) : (at + dice.below(4)) % KEYS.length;
      const key = KEYS[at];
      const old = model.get(key);
      const choice = dice.below(200);
      if (choice < 110) {
        const value = `${dice.below(1e6)}`.padEnd(dice.pick(VALUE_LENGTHS), ".");
        store.put(fromText(key), fromText(value));
        model.set(key, value);
      } else if (choice < 125) {
        expect(store.delete(fromText(key))).toBe(model.delete(key));
      } else if (choice < 150 && old) {
        const offset = dice.below(old.length);
        const removed = Math.min(dice.below(20), old.length - offset);
        const inserted = "s".repeat(dice.chance(0.5) ? removed : dice.below(40));
        store.splice(fromText(key), offset, removed, fromText(inserted));
        model.set(key, old.slice(0, offset) + inserted + old.slice(offset + removed));
      } else if (choice === 150) {
        const end = Math.min(at + dice.below(dice.chance(0.1) ? 1200 : 40), KEYS.length - 1);
        store.deleteRange(fromText(key), fromText(KEYS[end]));
        for (const each of KEYS.slice(at, end)) model.delete(each);
      } else if (choice < 160) {
        const below = KEYS.slice(0, at).filter((each) => model.has(each));
        expect(store.rank(fromText(key))).toBe(below.length);
        if (below.length > 0) expect(toText(store.keyAt(below.length - 1))).toBe(below.at(-1));
      } else {
        const value = store.get(fromText(key));
        expect(value && toText(value)).toBe(old);
      }
    }
  }

  /** Returns what the store holds afterwards. */
  private work(): Model {
    const model = new Map(this.model);
    this.store.atomically(() => this.change(model));
    return model;
  }

  private refuse(run: "atomically" | "reversibly") {
    const work = () => {
      this.change(new Map(this.model));
      throw new ReplyError("ERR refused");
    };
    expect(() => this.store[run](work)).toThrow("refused");
  }

  private transact() {
    const { dice, store } = this;
    store.begin();
    const changed = this.work();
    // Too much for the journal, so that it is prepared as a checkpoint.
    if (dice.chance(0.05)) {
      store.atomically(() => store.put(fromText("z"), new Uint8Array(4 << 20)));
      store.atomically(() => store.delete(fromText("z")));
    }
    store.rest();
    if (dice.chance(0.05)) this.crowdOut();
    if (dice.chance(0.2) || !store.hasUncommitted) return store.rollBack();
    store.prepare(NOTE);
    if (dice.chance(0.05)) this.crowdOut();
    if (dice.chance(0.05)) this.restart();
    expect(this.store.preparedNote).toEqual(NOTE);
    const isKept = dice.chance(0.9);
    this.store.settle(isKept);
    if (isKept) this.model = changed;
  }

  private crowdOut() {
    const { pool } = this;
    commit(
      openStore(pool, NOWHERE, "neighbour"),
      numbered(Math.floor(pool.capacity * 0.3), "x".repeat(8000)),
    );
    pool.admit("neighbour");
    this.store.open();
  }

  /** The commit that fails may stand or not. */
  private failAtSomeStatement() {
    this.writesLeft = this.dice.below(30);
    let changed = this.model;
    expect(() => {
      for (; ; this.model = changed) {
        changed = this.work();
        this.store.commit();
      }
    }).toThrow("stopped");
    const { saved } = this.store.meter;
    const entries = this.restart();
    if (!holds(entries, this.model)) this.model = changed;
    expect([holds(entries, this.model), this.store.meter.saved]).toEqual([true, saved]);
  }

  private pinOrUnpin() {
    const { store, pinned } = this;
    this.pinned = pinned ? undefined : this.model;
    if (!pinned) return store.pin({ name: "export", lapsesAt: 0 });
    expect(holds(store.readPinned("export", contents), pinned)).toBe(true);
    store.open();
    store.unpin("export");
  }

  private flush() {
    const [from, to] = [KEYS[10], KEYS[20]];
    this.store.atomically(() => this.store.clearAllBut(fromText(from), fromText(to)));
    this.store.commit();
    this.model = new Map([...this.model].filter(([key]) => key >= from && key < to));
  }
}

describe.each([
  ["the smallest pool", 1, 0],
  ["a crowded pool", 2, 0],
  ["a slow journal", 4, 3000],
])("with checkpoints for %s", (_, megabytes, addedEffects) => {
  it.each([1, 2])("a store keeps what it has acknowledged, and wakes without writing: seed %i", (seed) =>
    withSql((sql) => {
      const { countRecord } = ReplayCost.prototype;
      const spy = vi.spyOn(ReplayCost.prototype, "countRecord");
      spy.mockImplementation(function (this: ReplayCost, bytes, effects) {
        countRecord.call(this, bytes, effects + addedEffects);
      });
      onTestFinished(() => spy.mockRestore());
      const history = new History(sql, newPool(megabytes), seed);
      let stepsInCheckpoints = 0;
      for (let step = 0; step < STEPS; step++) {
        history.step();
        if (history.store.shape.pager.owedCount > 0) stepsInCheckpoints++;
      }
      history.check();
      expect(stepsInCheckpoints).toBeGreaterThan(0);
    }),
  );
});
