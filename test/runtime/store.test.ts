import { describe, expect, it } from "vitest";
import { fromText } from "../../src/bytes/bytes.ts";
import type { Sql } from "../../src/storage/rows.ts";
import { commit, contents, HIGHEST, LOWEST, newPool, numbered, openStore, withSql } from "./storage.ts";

/** More than a 1 MB pool holds. */
const LARGE = numbered(700, "v".repeat(2000));
const count = (sql: Sql, table: string) => [...sql.exec(`SELECT count(*) FROM ${table}`).raw()][0][0];

describe("rows written", () => {
  it("are none for reading a new database, not even tables", () =>
    withSql((sql) => {
      const store = openStore(newPool(), sql);
      expect(contents(store)).toEqual([]);
      store.commit();
      expect(count(sql, "sqlite_master WHERE name IN ('pages', 'journal', 'checkpoint')")).toBe(0);
    }));

  it("are one for a commit, however many writes it has", () =>
    withSql((sql) => {
      const store = openStore(newPool(), sql);
      commit(store, numbered(1000, "value"));
      expect(store.meter.counts.rowsWritten).toBe(1);
    }));

  it("are none for waking with a journal and reading more than the pool holds", () =>
    withSql((sql) => {
      const pool = newPool();
      const writer = openStore(pool, sql);
      commit(writer, LARGE);
      commit(writer, numbered(100, "changed"));
      const reader = openStore(pool, sql);
      expect(contents(reader)).toEqual([...numbered(100, "changed"), ...LARGE.slice(100)]);
      expect(reader.meter.counts.rowsWritten).toBe(0);
    }));

  it("reuse the journal's slots and the pages that were freed", () =>
    withSql((sql) => {
      const store = openStore(newPool(), sql);
      for (let round = 0; round < 8; round++) {
        for (let write = 0; write < 5; write++) commit(store, [["small", `${round} ${write}`]]);
        commit(store, LARGE);
      }
      expect(store.meter.counts.checkpoints).toBe(8);
      expect(count(sql, "journal")).toBe(5);
      expect(count(sql, "pages")).toBeLessThan(2.1 * (store.storedBytes / 8192));
    }));
});

it("stores nodes without their free space and the starts that their keys share", () =>
  withSql((sql) => {
    const pool = newPool();
    const store = openStore(pool, sql);
    const entries = numbered(20_000, "1", "a long and common start:");
    commit(store, entries);
    store.pin({ name: "to write every page", lapsesAt: 0 });
    const [[bytes]] = sql.exec("SELECT sum(length(bytes)) FROM pages").raw();
    // Three bytes of lengths, the value, and mostly one digit.
    expect(bytes).toBeLessThan(entries.length * 6);
    expect(contents(openStore(pool, sql))).toEqual(entries);
  }));

it("checkpoints before the journal grows slow to replay", () =>
  withSql((sql) => {
    const store = openStore(newPool(), sql);
    const batch = numbered(1000, "value");
    for (let round = 0; round < 250; round++) commit(store, batch);
    expect(store.meter.counts.checkpoints).toBe(1);
  }));

it("undoes work larger than memory, and keeps the work before it in the same batch", () =>
  withSql((sql) => {
    const pool = newPool();
    const store = openStore(pool, sql);
    commit(store, LARGE);
    store.atomically(() => store.put(fromText("later"), fromText("kept")));
    const work = () => {
      store.deleteRange(LOWEST, HIGHEST);
      for (const [key] of numbered(3000, "")) store.put(fromText(key), new Uint8Array(2000));
      throw new Error("past a limit");
    };
    expect(() => store.atomically(work)).toThrow("past a limit");
    store.commit();
    expect(contents(openStore(pool, sql))).toEqual([...LARGE, ["later", "kept"]]);
  }));

it("writes to the right key after an undo", () =>
  withSql((sql) => {
    const store = openStore(newPool(), sql);
    store.atomically(() => store.put(fromText("one"), fromText("1")));
    const work = () => {
      store.put(fromText("undone"), fromText(""));
      throw new Error("past a limit");
    };
    expect(() => store.atomically(work)).toThrow("past a limit");
    store.commit();
    commit(store, [["two", "2"]]);
    expect(contents(store)).toEqual([
      ["one", "1"],
      ["two", "2"],
    ]);
  }));

it("opens whole when stopped at any statement, with no transaction to help", async () => {
  const pool = newPool();
  const states = [numbered(300, "a".repeat(2000)), numbered(300, "b"), numbered(600, "c".repeat(2000)), []];
  let finished = false;
  for (let allowed = 0; !finished; allowed += allowed < 12 ? 1 : 5) {
    await withSql((sql) => {
      let left = allowed;
      const dying: Sql = {
        exec(query, ...bindings) {
          if (!query.startsWith("SELECT") && left-- <= 0) throw new Error("stopped");
          return sql.exec(query, ...bindings);
        },
      };
      const store = openStore(pool, dying);
      let acknowledged = -1;
      try {
        for (const state of states) {
          if (state.length === 0) store.atomically(() => store.clearAllBut(LOWEST, LOWEST));
          commit(store, state);
          acknowledged++;
        }
        finished = true;
      } catch (error) {
        expect(String(error)).toContain("stopped");
      }
      expect([states[acknowledged] ?? [], states[acknowledged + 1]]).toContainEqual(
        contents(openStore(pool, sql)),
      );
    });
  }
});

it("shares a pool between shards without mixing or losing their data", () =>
  withSql((sql) => {
    const pool = newPool();
    const shards = ["one", "two", "three"].map((name) => {
      const own: Sql = {
        exec: (query, ...bindings) =>
          sql.exec(
            query.replace(/\b(pages|journal|checkpoint)\b/g, `$1_${name}`),
            ...bindings.map((each) => (typeof each === "string" ? `${each}_${name}` : each)),
          ),
      };
      return { name, store: openStore(pool, own, name) };
    });
    let evictions = 0;
    for (let round = 1; round <= 4; round++) {
      for (const { name, store } of shards) {
        if (!store.isOpen) evictions++;
        store.open();
        commit(store, numbered(100 * round, name.repeat(400)));
      }
    }
    expect(evictions).toBeGreaterThan(0);
    for (const { name, store } of shards) {
      store.open();
      expect(contents(store)).toEqual(numbered(400, name.repeat(400)));
    }
  }));

describe("refuses to serve", () => {
  it.each([
    ["UPDATE journal SET version = 2", "format version 2"],
    ["UPDATE checkpoint SET version = 2", "format version 2"],
    [
      "UPDATE journal SET effects = x'010000' WHERE slot = 1",
      "journal record 1 is missing or fails its checksum",
    ],
    ["DELETE FROM journal WHERE slot = 0", "journal record 0 is missing"],
    ["UPDATE checkpoint SET root = root + 1", "the checkpoint is missing or fails its checksum"],
    ["UPDATE pages SET bytes = x'00' WHERE page = 40", "page 40 is missing or fails its checksum"],
    ["DELETE FROM pages WHERE page = 40", "page 40 is missing"],
  ])("after %s", (damage, message) =>
    withSql((sql) => {
      const pool = newPool();
      const store = openStore(pool, sql);
      for (const entries of [LARGE, numbered(1, "x"), numbered(2, "y")]) commit(store, entries);
      sql.exec(damage);
      expect(() => contents(openStore(pool, sql))).toThrow(message);
    }),
  );
});
