/**
 * A client's watches. A pipelined WATCH waits in the agenda with the commands around it. If UNWATCH ends it before
 * they are sent, or EXEC follows with no other command between, no change could come in time to break it. It then
 * needs no stamp, and is only shown to monitors.
 */
import { toText } from "../bytes/bytes.ts";
import { showWatch, startWatches } from "../commands/transactions.ts";
import { REQUEST_BYTES_MAX } from "../limits.ts";
import { requestTooLarge } from "../protocol/errors.ts";
import { argumentsOf, internalCommandOf, transientItemOf } from "../protocol/items.ts";
import { bodyOf, eachReply, stringIn } from "../protocol/resp-reader.ts";
import { ERROR_MARK } from "../protocol/resp-writer.ts";
import { type Agenda, type Deferred, OK_LINE } from "./agenda.ts";

/** What a watched key takes in a transaction's item, besides its own bytes. */
const WATCH_BYTES = 32;

/** Each key with its watch, by the key's text. */
export type StartedWatches = ReadonlyMap<string, readonly Uint8Array[]>;

class PendingWatch implements Deferred {
  readonly bytes: number;
  waitsForNext = false;
  /** Undefined once it has ended. */
  owner: Watching | undefined;
  private readonly shown: Uint8Array;

  constructor(owner: Watching, keys: readonly Uint8Array[]) {
    this.owner = owner;
    this.shown = transientItemOf([showWatch.name, ...keys]);
    this.bytes = keys.reduce((sum, key) => sum + key.length + WATCH_BYTES, 0);
  }

  get keys(): Uint8Array[] {
    return argumentsOf(this.shown).list();
  }

  item(): Uint8Array {
    return this.owner ? internalCommandOf([startWatches.name, ...this.keys]) : this.shown;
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
  private additionsBefore = 0;

  constructor(started?: StartedWatches) {
    this.started = new Map(started);
    for (const name of this.started.keys()) this.bytes += name.length + WATCH_BYTES;
  }

  get count(): number {
    if (!this.hasPending) return this.started.size;
    return new Set([...this.started.keys(), ...this.pending.flatMap(({ keys }) => keys.map(toText))]).size;
  }

  /** Whether the agenda must be run before an EXEC can be made, since a command may have broken a watch in it. */
  isUndecided(agenda: Agenda): boolean {
    return this.hasPending && agenda.additions !== this.additionsBefore;
  }

  get hasPending(): boolean {
    return this.pending.length > 0;
  }

  add(agenda: Agenda, keys: readonly Uint8Array[]): void {
    const watch = new PendingWatch(this, keys);
    if (this.bytes + watch.bytes > REQUEST_BYTES_MAX) throw requestTooLarge();
    if (!this.hasPending) this.additionsBefore = agenda.additions;
    agenda.defer(watch);
    this.pending.push(watch);
    this.bytes += watch.bytes;
  }

  /** For an EXEC that is the next command. A client that heard sooner could have a key changed before it. */
  startWithNext(): void {
    for (const watch of this.pending) watch.waitsForNext = true;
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
