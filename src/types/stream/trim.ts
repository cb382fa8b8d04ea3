import { successor } from "../../bytes/bytes.ts";
import type { StreamId } from "./id.ts";
import { NODE_ENTRIES_MAX, type StreamNode } from "./nodes.ts";
import { Needs, type ReferencePolicy, removeReferencesBetween } from "./references.ts";
import type { Stream } from "./stream.ts";

export interface Trim {
  /** The length to trim to, or the least ID to keep. */
  readonly threshold: number | StreamId;
  /** Only whole nodes go. As in Redis, this holds under KEEPREF alone. */
  readonly approximate: boolean;
  /** Trimming stops at the first node whose entries would take the number removed past this. */
  readonly limit: number;
  readonly policy: ReferencePolicy;
}

/** Returns the number of entries removed. The caller saves the stream. */
export function trim(stream: Stream, rule: Trim): number {
  const { header } = stream;
  const { threshold, policy, approximate } = rule;
  if (typeof threshold === "number") {
    const excess = header.length - threshold;
    if (excess <= 0) return 0;
    if (policy === "KEEPREF" && excess < header.firstNodeLength) {
      if (approximate) return 0;
      removeOldest(stream, excess);
      header.firstNodeLength -= excess;
      return excess;
    }
  } else if (policy === "KEEPREF" && !stream.nodes.first?.lastId.isBefore(threshold)) {
    if (approximate || !stream.firstId.isBefore(threshold)) return 0;
  }
  return policy === "ACKED" ? trimUnneeded(stream, rule) : trimOldest(stream, rule);
}

/** Whether all of a node, which has `length` entries, is beyond the threshold of a stream that has `total`. */
function isWhollyBeyond({ threshold }: Trim, node: StreamNode, length: number, total: number): boolean {
  return typeof threshold === "number" ? total - length >= threshold : node.lastId.isBefore(threshold);
}

function isShortEnough({ threshold }: Trim, total: number): boolean {
  return typeof threshold === "number" && total <= threshold;
}

/** The start of a node that is sure to go whole, near the last such, so that a long trim need not visit each. */
function startOfLongTrim({ store, entries, header, nodes }: Stream, rule: Trim, firstRank: number) {
  const { threshold, limit } = rule;
  const beyond =
    typeof threshold === "number"
      ? header.length - threshold
      : store.rank(entries.key(threshold)) - firstRank;
  const skipped = Math.min(beyond, limit) - 2 * NODE_ENTRIES_MAX;
  return skipped > 0 ? nodes.holding(entries.idOf(store.keyAt(firstRank + skipped))).firstId : undefined;
}

function trimOldest(stream: Stream, rule: Trim): number {
  const { store, entries, header, nodes } = stream;
  const { threshold } = rule;
  const keepsWholeNodes = rule.approximate && rule.policy === "KEEPREF";
  const firstRank = store.rank(entries.prefix);
  const start = startOfLongTrim(stream, rule, firstRank);
  let removed = start ? store.rank(entries.key(start)) - firstRank : 0;
  let lastRemoved: StreamNode | undefined;
  header.firstNodeLength = 0;
  for (const node of nodes.all(start)) {
    const total = header.length - removed;
    if (isShortEnough(rule, total)) break;
    const through = store.rank(entries.keyAfter(node.lastId)) - firstRank;
    if (through > rule.limit) break;
    if (!isWhollyBeyond(rule, node, through - removed, total)) {
      if (!keepsWholeNodes) {
        removed =
          typeof threshold === "number"
            ? header.length - threshold
            : store.rank(entries.key(threshold)) - firstRank;
      }
      header.firstNodeLength = through - removed;
      break;
    }
    removed = through;
    lastRemoved = node;
  }
  if (lastRemoved) nodes.removeThrough(lastRemoved);
  if (removed === 0) return 0;
  if (rule.policy === "DELREF") {
    removeReferencesBetween(stream, stream.firstId, entries.idOf(store.keyAt(firstRank + removed - 1)));
  }
  removeOldest(stream, removed);
  return removed;
}

function removeOldest({ store, entries, header }: Stream, count: number): void {
  if (count === 1) {
    const cursor = entries.scan();
    cursor.next();
    store.delete(cursor.key);
  } else {
    store.deleteRange(entries.prefix, successor(store.keyAt(store.rank(entries.prefix) + count - 1)));
  }
  header.length -= count;
}

/** Passes over the entries that a group needs, and deletes each run between them as a range. */
function trimUnneeded(stream: Stream, rule: Trim): number {
  const { store, entries, header, nodes } = stream;
  const { threshold } = rule;
  const lengthBefore = header.length;
  const needs = new Needs(stream, stream.firstId);
  let run: { readonly start: Uint8Array; last: Uint8Array } | undefined;
  const endRun = () => {
    if (run) store.deleteRange(run.start, successor(run.last));
    run = undefined;
  };
  header.firstNodeLength = 0;
  for (const node of nodes.all()) {
    if (isShortEnough(rule, header.length) || needs.isUnread(node.firstId)) break;
    let length = store.count(entries.key(node.firstId), entries.keyAfter(node.lastId));
    if (lengthBefore - header.length + length > rule.limit) break;
    const isBeyond = isWhollyBeyond(rule, node, length, header.length);
    for (const cursor = entries.scan(node.firstId, node.lastId); cursor.next(); ) {
      const id = entries.idAt(cursor);
      if (typeof threshold === "number" ? header.length <= threshold : !id.isBefore(threshold)) break;
      if (needs.has(id)) endRun();
      else {
        run ??= { start: cursor.key, last: cursor.key };
        run.last = cursor.key;
        header.length--;
        length--;
      }
    }
    if (!isBeyond) break;
    if (length === 0) nodes.remove(node);
  }
  endRun();
  return lengthBefore - header.length;
}
