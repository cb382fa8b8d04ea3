/** Recipes take a few bytes in the journal, so only counting their work keeps waking quick. */
import { expect, it } from "vitest";
import { concat, uintBytes } from "../../src/bytes/bytes.ts";
import { CHUNK_BYTES, chunkKey, denseHead } from "../../src/storage/chunk.ts";
import type { BitRule, Combination } from "../../src/storage/combiner.ts";
import type { Store } from "../../src/storage/store.ts";
import { newPool, openStore, withSql } from "./storage.ts";

const CHUNKS = 100;
const SOURCE = Uint8Array.of(0x11, 1);
const RESULT = Uint8Array.of(0x11, 2);

const DENSE = concat(denseHead(CHUNK_BYTES), new Uint8Array(CHUNK_BYTES).fill(1));
const sparse = (ones: number) => Array.from({ length: ones }, (_, at) => uintBytes(at, 2)).reduce(concat);

function storeSource(store: Store, chunk: Uint8Array): void {
  for (let index = 0; index < CHUNKS; index++) store.put(chunkKey(SOURCE, index), chunk);
  store.commit();
  // This takes a checkpoint, which starts the count afresh.
  store.pin({ name: "source", lapsesAt: 0 });
}

function combine(store: Store, rule: BitRule, count: number): void {
  const sources = Array(count).fill({ key: SOURCE, chunked: true, offset: 0 });
  const combination: Combination = { ...rule, sources, length: CHUNKS * CHUNK_BYTES };
  store.replaceCombination(RESULT, combination);
  store.commit();
}

it.each<[string, Uint8Array, BitRule]>([
  ["merging short lists of positions", sparse(30), { operator: "OR", threshold: 0 }],
  ["laying long lists out", sparse(1000), { operator: "XOR", threshold: 0 }],
  ["the counters of ATLEAST", DENSE, { operator: "ATLEAST", threshold: 15 }],
])("takes a checkpoint on account of %s", (_, chunk, rule) =>
  withSql((sql) => {
    const store = openStore(newPool(4), sql);
    storeSource(store, chunk);
    const { checkpoints } = store.meter.counts;
    for (let round = 0; round < 60 && store.meter.counts.checkpoints === checkpoints; round++)
      combine(store, rule, 30);
    expect(store.meter.counts.checkpoints).toBeGreaterThan(checkpoints);
  }),
);

it("counts, on waking, the pages that replay has read ahead", () =>
  withSql((sql) => {
    const pool = newPool(4);
    const store = openStore(pool, sql);
    storeSource(store, DENSE);
    combine(store, { operator: "XOR", threshold: 0 }, 2);
    expect(openStore(pool, sql).shape.pager.neededByReplay.size).toBeGreaterThanOrEqual(CHUNKS);
  }));
