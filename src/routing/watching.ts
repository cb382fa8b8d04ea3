/** A client's watches. A pipelined WATCH waits in the agenda, and shares a call with the commands around it. */
import { toText } from "../bytes/bytes.ts";
import { startWatches } from "../commands/transactions.ts";
import { REQUEST_BYTES_MAX } from "../limits.ts";
import { requestTooLarge } from "../protocol/errors.ts";
import { argumentsOf, transientItemOf } from "../protocol/items.ts";
import { bodyOf, eachReply, stringIn } from "../protocol/resp-reader.ts";
import { ERROR_MARK } from "../protocol/resp-writer.ts";
import { type Agenda, type Deferred, OK_LINE } from "./agenda.ts";

/** What a watched key takes in a transaction's item, besides its own bytes. */
const WATCH_BYTES = 32;

/** Each key with its watch, by the key's text. */
export type StartedWatches = ReadonlyMap<string, readonly Uint8Array[]>;

class PendingWatch implements Deferred {
  readonly item: Uint8Array;
  readonly bytes: number;
  /** Undefined once it has ended. */
  owner: Watching | undefined;

  constructor(owner: Watching, keys: readonly Uint8Array[]) {
    this.owner = owner;
    this.item = transientItemOf([startWatches.name, ...keys]);
    this.bytes = keys.reduce((sum, key) => sum + key.length + WATCH_BYTES, 0);
  }

  get keys(): Uint8Array[] {
    return argumentsOf(this.item).list();
  }

  reply(given: Uint8Array): Uint8Array {
    const hasFailed = given[0] === ERROR_MARK;
    this.owner?.settle(this, hasFailed ? undefined : eachReply(bodyOf(given)));
    return hasFailed ? given : OK_LINE;
  }
}

export class Watching {
  started: Map<string, readonly Uint8Array[]>;
  bytes = 0;
  /** Oldest first. */
  private readonly pending: PendingWatch[] = [];

  constructor(started?: StartedWatches) {
    this.started = new Map(started);
    for (const name of this.started.keys()) this.bytes += name.length + WATCH_BYTES;
  }

  get count(): number {
    const { started, pending } = this;
    const coming = pending.flatMap(({ keys }) => keys.map(toText)).filter((name) => !started.has(name));
    return started.size + new Set(coming).size;
  }

  get hasPending(): boolean {
    return this.pending.length > 0;
  }

  add(agenda: Agenda, keys: readonly Uint8Array[]): void {
    const watch = new PendingWatch(this, keys);
    if (this.bytes + watch.bytes > REQUEST_BYTES_MAX) throw requestTooLarge();
    agenda.defer(watch);
    this.pending.push(watch);
    this.bytes += watch.bytes;
  }

  clear(): void {
    while (this.pending.length > 0) (this.pending.pop() as PendingWatch).owner = undefined;
    if (this.started.size > 0) this.started = new Map();
    this.bytes = 0;
  }

  /** Takes the shards' answer to the oldest WATCH. As in Redis, watching a key again forgives no change. */
  settle(watch: PendingWatch, watches: Iterator<Uint8Array> | undefined): void {
    this.pending.shift();
    this.bytes -= watch.bytes;
    if (!watches) return;
    for (const key of watch.keys) {
      const name = toText(key);
      const started = stringIn(watches.next().value);
      if (this.started.has(name)) continue;
      this.started.set(name, [key.slice(), started.slice()]);
      this.bytes += name.length + WATCH_BYTES;
    }
  }
}
