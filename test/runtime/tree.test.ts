import * as fc from "fast-check";
import { expect, it } from "vitest";
import { fromText, toText } from "../../src/bytes/bytes.ts";
import { PAGE_BYTES } from "../../src/storage/pool.ts";
import type { Store } from "../../src/storage/store.ts";
import { commit, contents, HIGHEST, LOWEST, newPool, numbered, openStore, withSql } from "./storage.ts";

/** Strings of one character per byte sort as their bytes do, so a Map and `sort` make the model. */
type Model = Map<string, string>;
const sorted = (model: Model) => [...model].sort(([left], [right]) => (left < right ? -1 : 1));
const between = (model: Model, from: string, to: string) =>
  sorted(model).filter(([key]) => key >= from && key < to);

/** Long shared prefixes make long separators, and so deep trees and keys that overflow in branches. */
const key = fc
  .tuple(
    fc.constantFrom("\x01", "p"),
    fc.constantFrom(0, 0, 0, 3, 700, 1021, 1023, 1024, 9000),
    fc.string({ unit: fc.constantFrom("\x00", "a", "b", "\xfe"), maxLength: 4 }),
  )
  .map(([letter, shared, rest]) => letter.repeat(shared) + rest);
const value = fc
  .tuple(fc.constantFrom(0, 1, 8, 8, 40, 900, 2560, 2561, 8208, 8209, 16_400, 16_401, 40_000), fc.nat(250))
  .map(([length, salt]) => toText(Uint8Array.from({ length }, (_, index) => (index + salt) % 251)));

const step = fc.oneof(
  { weight: 8, arbitrary: fc.tuple(fc.constant("put"), key, value) },
  { weight: 2, arbitrary: fc.tuple(fc.constant("run"), key, fc.nat(300), fc.constantFrom(1, 7, -1)) },
  { weight: 3, arbitrary: fc.tuple(fc.constant("add"), key, value) },
  { weight: 4, arbitrary: fc.tuple(fc.constant("delete"), fc.nat()) },
  { weight: 1, arbitrary: fc.tuple(fc.constant("deleteRange"), key, key) },
  { weight: 4, arbitrary: fc.tuple(fc.constant("splice"), fc.nat(), fc.nat(), fc.nat(9000), fc.boolean()) },
  { weight: 1, arbitrary: fc.tuple(fc.constant("thinWhileScanning"), key, key, fc.boolean()) },
  { weight: 3, arbitrary: fc.tuple(fc.constant("read"), key, key) },
);
const unit = fc.tuple(
  fc.array(step, { maxLength: 12 }),
  fc.constantFrom("keep", "keep", "commit", "commit", "reopen", "throw"),
);

function existingKey(model: Model, choice: number) {
  return [...model.keys()][choice % model.size] ?? "";
}

const actions = {
  put(store: Store, model: Model, key: string, value: string) {
    store.put(fromText(key), fromText(value));
    model.set(key, value);
  },
  add(store: Store, model: Model, key: string, value: string) {
    expect(store.add(fromText(key), fromText(value))).toBe(!model.has(key));
    if (!model.has(key)) model.set(key, value);
  },
  run(store: Store, model: Model, prefix: string, count: number, stride: number) {
    const entries = prefix.length > 1000 ? count / 10 : count;
    for (let index = 0; index < entries; index++) {
      actions.put(store, model, `${prefix}${1000 + ((1000 + index * stride) % 331)}`, `value ${index}`);
    }
  },
  putAll(store: Store, model: Model, prefix: string, stride: number) {
    let index = 0;
    store.putAll({
      key: LOWEST,
      value: LOWEST,
      next() {
        // The first 512 may be ordinary writes, so those share a key.
        const key = `${prefix}${1000 + ((1000 + Math.max(index - 512, 0) * stride) % 331)}`;
        if (index++ === (prefix.length > 1000 ? 540 : 800)) return false;
        [this.key, this.value] = [fromText(key), fromText(`value ${index}`)];
        model.set(key, `value ${index}`);
        return true;
      },
    });
  },
  delete(store: Store, model: Model, choice: number) {
    const key = existingKey(model, choice);
    expect(store.delete(fromText(key))).toBe(model.delete(key));
  },
  deleteRange(store: Store, model: Model, from: string, to: string) {
    store.deleteRange(fromText(from), fromText(to));
    for (const [key] of between(model, from, to)) model.delete(key);
  },
  splice(store: Store, model: Model, choice: number, at: number, length: number, keepsLength: boolean) {
    const key = existingKey(model, choice);
    const old = model.get(key);
    if (old === undefined) return;
    const offset = at % 2 ? at % (old.length + 1) : Math.min(at % 24, old.length);
    const removed = Math.min(length, old.length - offset);
    const inserted = "s".repeat(keepsLength ? removed : length % 50);
    store.splice(fromText(key), offset, removed, fromText(inserted));
    model.set(key, old.slice(0, offset) + inserted + old.slice(offset + removed));
  },
  thinWhileScanning(store: Store, model: Model, from: string, to: string, reverse: boolean) {
    const expected = between(model, from, to).map(([key]) => key);
    const seen: string[] = [];
    for (const cursor = store.scan(fromText(from), fromText(to), reverse); cursor.next(); ) {
      const key = toText(cursor.key);
      expect(toText(cursor.suffix(Math.min(key.length, 1)))).toBe(key.slice(1));
      if (seen.push(key) % 3 === 0) actions.put(store, model, key, `${toText(cursor.value())} and more`);
      else expect(store.delete(cursor.key)).toBe(model.delete(key));
    }
    expect(seen).toEqual(reverse ? expected.reverse() : expected);
  },
  read(store: Store, model: Model, from: string, to: string) {
    const stored = store.get(fromText(from));
    expect(stored && toText(stored)).toBe(model.get(from));
    expect(store.has(fromText(to))).toBe(model.has(to));
    expect(store.decode(fromText(to), (bytes, start, end) => toText(bytes.subarray(start, end)))).toBe(
      model.get(to),
    );
    const keys = [...model.keys()].sort();
    const rank = keys.filter((key) => key < from).length;
    expect(store.rank(fromText(from))).toBe(rank);
    expect(store.count(fromText(from), fromText(to))).toBe(between(model, from, to).length);
    if (rank < keys.length) expect(toText(store.keyAt(rank))).toBe(keys[rank]);
    expect(contents(store, fromText(from), fromText(to), true)).toEqual(between(model, from, to).reverse());
  },
};

it("behaves as a sorted map through paging, undoing and reopening, and frees every page", async () => {
  const pool = newPool();
  const property = fc.asyncProperty(fc.array(unit, { minLength: 30, maxLength: 60 }), (units) =>
    withSql((sql) => {
      let store = openStore(pool, sql);
      let model: Model = new Map();
      for (const [steps, ending] of units) {
        const changed = new Map(model);
        const work = () =>
          store.atomically(() => {
            for (const [name, ...args] of steps) actions[name](store, changed, ...args);
            if (ending === "throw") throw new Error("planned");
          });
        if (ending === "throw") {
          expect(work).toThrow("planned");
          continue;
        }
        work();
        model = changed;
        if (ending !== "keep") store.commit();
        if (ending === "reopen") store = openStore(pool, sql);
      }
      expect(contents(store)).toEqual(sorted(model));
      expect(store.rank(HIGHEST)).toBe(model.size);

      // With one entry kept, the deletion goes node by node rather than by starting afresh.
      actions.put(store, model, "\xff", "");
      store.deleteRange(LOWEST, fromText("\xff"));
      expect(store.holdsMoreThan(PAGE_BYTES)).toBe(false);
    }),
  );
  await fc.assert(property, { seed: 20_270_102, numRuns: 100, endOnFailure: true });
}, 180_000);

it("puts many entries at once as it would one by one, among others and in any order", async () => {
  const pool = newPool();
  const batches = fc.array(fc.tuple(key, fc.constantFrom(1, 2, 7, -1)), { minLength: 6, maxLength: 8 });
  const property = fc.asyncProperty(batches, (list) =>
    withSql((sql) => {
      const store = openStore(pool, sql);
      const model: Model = new Map();
      for (const [prefix, stride] of list) {
        actions.run(store, model, prefix, 30, 7);
        store.commit();
        actions.putAll(store, model, prefix, stride);
        actions.read(store, model, `${prefix}1200`, `${prefix}1210`);
      }
      store.commit();
      expect(contents(openStore(pool, sql))).toEqual(sorted(model));
    }),
  );
  await fc.assert(property, { seed: 20_270_102, numRuns: 8, endOnFailure: true });
});

it("copies the entries under a prefix to a shorter, equal or longer one, and replays that", async () => {
  const pool = newPool();
  const entries = fc.array(fc.tuple(key, value), { maxLength: 12 });
  const property = fc.asyncProperty(entries, fc.nat(3000), (mixed, count) =>
    withSql((sql) => {
      const store = openStore(pool, sql);
      const copied: Model = new Map([...numbered(count, "v", "a"), ...mixed, ["", "bare"]]);
      const model: Model = new Map();
      for (const neighbour of ["ka", "kc"]) actions.put(store, model, neighbour, "stays");
      for (const [suffix, stored] of copied) actions.put(store, model, `kb${suffix}`, stored);
      for (const prefix of ["l", "mb", "nbcde"]) {
        store.commit();
        store.atomically(() => store.copy(fromText("kb"), fromText(prefix)));
        for (const [suffix, stored] of copied) model.set(prefix + suffix, stored);
        actions.read(store, model, `${prefix}a0001`, `${prefix}a0002`);
      }
      actions.deleteRange(store, model, "kb", "kc");
      store.commit();
      expect(contents(openStore(pool, sql))).toEqual(sorted(model));
    }),
  );
  await fc.assert(property, { seed: 20_270_102, numRuns: 12, endOnFailure: true });
});

it.each(["order", "reverse"])(
  "leaves pages full when keys arrive in %s, even in the middle of the tree",
  (way) =>
    withSql((sql) => {
      const store = openStore(newPool(), sql);
      commit(store, [...numbered(50, "x", "a"), ...numbered(50, "x", "z")]);
      const entries = numbered(20_000, "x".repeat(33), "m");
      commit(store, way === "order" ? entries : entries.toReversed());
      expect(store.storedBytes).toBeLessThan(entries.length * (7 + 33 + 6) * 1.05);
    }),
);

it("reuses the room of entries that are deleted from full leaves", async () => {
  await withSql((sql) => {
    const store = openStore(newPool(), sql);
    const entries = numbered(3000, "value");
    commit(store, entries);
    const { storedBytes } = store;
    for (const [key, value] of entries.filter((_, index) => index % 7 === 0).reverse()) {
      store.delete(fromText(key));
      store.put(fromText(key), fromText(value));
    }
    expect(contents(store)).toEqual(entries);
    expect(store.storedBytes).toBe(storedBytes);
  });
});
