/** Where to cut a shard in two, from a sample of its keys or of its requests. */
import { compare, sharedPrefixLength, toText } from "../../bytes/bytes.ts";
import { BOUNDARY_BYTES_MAX } from "../../limits.ts";
import type { Keyspace } from "../../types/keyspace.ts";
import { DIRECTORY_END, DIRECTORY_START, routingKey, userKey } from "../../types/layout.ts";

/** A cut that more than this share of the requests would cross costs more than it gains. */
const CROSSING_SHARE_MAX = 0.05;

/** Cuts that leave each side this share are as good as each other, and the shortest is taken. */
const EVEN_SHARE = 0.3;

/** The share of the sampled requests that count as the latest. */
const LATEST_SHARE = 0.25;

const SAMPLED_KEYS_MAX = 4096;
/** What a fair sample of keys adds up to, as a share of the stored bytes. Pages are not full. */
const EXPLAINED_SHARE = { min: 0.25, max: 1.5 };
/** Keys measured after an unfair sample, which takes a few seconds. */
const SEARCHED_KEYS_MAX = 2 ** 20;
/** Leaves of each sampled collection that are measured. */
const MEASURED_LEAVES = 8;

/** The least and the greatest routing key that something uses. */
export interface Sample {
  readonly low: Uint8Array;
  readonly high: Uint8Array;
  readonly weight: number;
}

/** A routing key, cut off just past the longest boundary. */
export function sampledKey(key: Uint8Array): Uint8Array {
  return routingKey(key).slice(0, BOUNDARY_BYTES_MAX + 1);
}

/** Measures up to `keysMax` keys, evenly spaced. Each stands for its neighbours, and light ones share a sample. */
function measureKeys(db: Keyspace, keysMax: number): Sample[] {
  const { store } = db;
  const count = store.count(DIRECTORY_START, DIRECTORY_END);
  const taken = Math.min(count, keysMax);
  const weightMin = store.storedBytes / SAMPLED_KEYS_MAX;
  const samples: Sample[] = [];
  for (let index = 0, weight = 0; index < taken; index++) {
    const treeKey = store.keyAt(Math.floor((index * count) / taken));
    weight += (db.slotAt(treeKey).estimateBytes(MEASURED_LEAVES) * count) / taken;
    if (weight < weightMin) continue;
    const key = sampledKey(userKey(treeKey));
    samples.push({ low: key, high: key, weight });
    weight = 0;
  }
  return samples;
}

const weightOf = (samples: readonly Sample[]): number => samples.reduce((sum, { weight }) => sum + weight, 0);

/** A few large keys among many small ones escape a sample, or count many times in it. Its total then shows that. */
export function sampleKeys(db: Keyspace): Sample[] {
  const samples = measureKeys(db, SAMPLED_KEYS_MAX);
  const share = weightOf(samples) / db.store.storedBytes;
  return share >= EXPLAINED_SHARE.min && share <= EXPLAINED_SHARE.max
    ? samples
    : measureKeys(db, SEARCHED_KEYS_MAX);
}

/** The routing key with the most weight, which for a tag is that of all its keys. */
export function heaviestOf(samples: readonly Sample[]): Sample | undefined {
  const groups = [...Map.groupBy(samples, ({ low }) => toText(low)).values()];
  return groups
    .map((group) => ({ ...group[0], weight: weightOf(group) }))
    .sort((left, right) => right.weight - left.weight)[0];
}

/**
 * A boundary that leaves at least `shareMin` of the weight wholly on each side. A short one falls between two
 * families of keys rather than inside one, whose members are the likeliest to be used together.
 */
export function chooseCut(samples: readonly Sample[], shareMin: number): Uint8Array | undefined {
  const total = weightOf(samples);
  const edges = samples
    .flatMap(({ low, high, weight }) => [
      { key: low, begun: weight, ended: 0 },
      { key: high, begun: 0, ended: weight },
    ])
    .sort((left, right) => compare(left.key, right.key));
  const cuts: { boundary: Uint8Array; share: number }[] = [];
  for (let index = 1, begun = 0, ended = 0; index < edges.length; index++) {
    const [below, above] = [edges[index - 1], edges[index]];
    begun += below.begun;
    ended += below.ended;
    const length = sharedPrefixLength(below.key, above.key) + 1;
    const share = Math.min(ended, total - begun) / total;
    const isPossible = length <= Math.min(above.key.length, BOUNDARY_BYTES_MAX);
    if (isPossible && share >= shareMin && begun - ended <= CROSSING_SHARE_MAX * total) {
      cuts.push({ boundary: above.key.slice(0, length), share });
    }
  }
  const even = (share: number): number => Math.min(share, EVEN_SHARE);
  cuts.sort(
    (left, right) =>
      even(right.share) - even(left.share) ||
      left.boundary.length - right.boundary.length ||
      right.share - left.share,
  );
  return cuts[0]?.boundary;
}

/**
 * As `chooseCut`, for requests in the order that they came. The cut must also divide the latest of them: keys named
 * by a time or a counter move on, and would soon leave all the load on one side again.
 */
export function chooseLastingCut(requests: readonly Sample[], shareMin: number): Uint8Array | undefined {
  const cut = chooseCut(requests, shareMin);
  if (!cut) return undefined;
  const latest = requests.slice(-Math.ceil(requests.length * LATEST_SHARE));
  const below = latest.filter(({ high }) => compare(high, cut) < 0);
  const above = latest.filter(({ low }) => compare(low, cut) >= 0);
  return Math.min(below.length, above.length) >= shareMin * latest.length ? cut : undefined;
}
