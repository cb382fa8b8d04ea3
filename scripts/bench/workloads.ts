/** The commands of the throughput rows. */
import { inBatches, times } from "../support/lists.ts";
import type { Command } from "../support/resp-client.ts";
import { type Rig, random, sendToBoth } from "./benchmark.ts";

export const KEYS = 100_000;

export interface Workload {
  label: string;
  next(): (string | number)[];
  prepare?(rig: Rig): Promise<void>;
  /** The reply is a bulk string, and so takes two lines of RESP. */
  bulkReply?: true;
  /** Where replies depend on the clock or on the order of arrival, this is compared in their place. */
  summary?: Command;
}

/** Twelve digits, as redis-benchmark writes them. */
export const keyAt = (index: number) => `key:${String(index).padStart(12, "0")}`;
const anyKey = () => keyAt(random.below(KEYS));
const anyValue = () => `value:${random.below(2 ** 32)}`;

async function fillKeys(rig: Rig): Promise<void> {
  const writes = times(KEYS, (index) => ["SET", keyAt(index), anyValue()]);
  for (const batch of inBatches(writes, 5000)) await sendToBoth(rig, batch);
}

export const workloads = {
  get: { label: "GET", next: () => ["GET", anyKey()], prepare: fillKeys, bulkReply: true },
  set: { label: "SET", next: () => ["SET", anyKey(), anyValue()] },
  incr: { label: "INCR", next: () => ["INCR", anyKey()] },
  setbit: {
    label: "SETBIT, one bitmap of 10M users",
    next: () => ["SETBIT", "active", random.below(10_000_000), 1],
  },
  pfadd: {
    label: "PFADD, one sketch",
    next: () => ["PFADD", "visitors", anyValue()],
    summary: ["PFCOUNT", "visitors"],
  },
  geoadd: {
    label: "GEOADD, one set of 100,000 moving places",
    next: () => [
      "GEOADD",
      "places",
      (2 + random.fraction()).toFixed(6),
      (48 + random.fraction()).toFixed(6),
      anyKey(),
    ],
  },
  zadd: {
    label: "ZADD, one set of 100,000 members",
    next: () => ["ZADD", "scores", random.below(2 ** 32), anyKey()],
  },
  xadd: {
    label: "XADD, one stream",
    next: () => ["XADD", "orders", "*", "item", anyValue()],
    bulkReply: true,
    summary: ["XLEN", "orders"],
  },
} satisfies Record<string, Workload>;
