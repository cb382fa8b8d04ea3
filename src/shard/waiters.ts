/**
 * Clients blocked on a shard's keys. A write makes its keys' waiters due, and they are looked at oldest first.
 *
 * Nothing is taken for a client that has gone: before a command that pops or claims runs again, its Worker
 * must confirm that the client is listening. Younger waiters that share a key with it stand by meanwhile.
 */
import { toText } from "../bytes/bytes.ts";
import type { Wait } from "../commands/blocking.ts";
import type { Keyspace } from "../types/keyspace.ts";
import type { Environment } from "./environment.ts";
import type { WaitRequest } from "./messages.ts";

/** A Worker that has not confirmed by now is passed over. It keeps its age when it asks again. */
const CONFIRMATION_MILLISECONDS = 1000;

export interface Attempt {
  /** Empty when the command blocked. */
  readonly reply: Uint8Array;
  readonly wait: Wait | undefined;
  /** Whether running the command changes data, so that its reply must not go astray. */
  readonly takes: boolean;
}

export interface Runner {
  attempt(command: Uint8Array): Attempt;
  /** The keyspace as of now, for reading only. */
  view(): Keyspace;
}

interface Waiter {
  readonly request: WaitRequest;
  /** Orders waiters that blocked in the same millisecond. */
  readonly arrival: number;
  readonly wait: Wait;
  readonly keys: readonly string[];
  readonly isListening: (() => Promise<boolean>) | undefined;
  readonly resolve: (reply: Uint8Array | undefined) => void;
  readonly reject: (error: unknown) => void;
  readonly cancelTimeout: () => void;
  cancelWake: (() => void) | undefined;
}

function olderFirst(left: Waiter, right: Waiter): number {
  return left.request.since - right.request.since || left.arrival - right.arrival;
}

export class Waiters {
  private readonly environment: Environment;
  private readonly runner: Runner;
  private readonly byId = new Map<string, Waiter>();
  private readonly byKey = new Map<string, Set<Waiter>>();
  private readonly due = new Set<Waiter>();
  private readonly confirming = new Set<Waiter>();
  private arrivals = 0;
  private isServingSoon = false;

  constructor(environment: Environment, runner: Runner) {
    this.environment = environment;
    this.runner = runner;
  }

  get size(): number {
    return this.byId.size;
  }

  async wait(request: WaitRequest, isListening: () => Promise<boolean>): Promise<Uint8Array | undefined> {
    const { reply, wait, takes } = this.runner.attempt(request.command);
    if (!wait) return reply;
    return new Promise((resolve, reject) => {
      this.add({
        request,
        arrival: this.arrivals++,
        wait,
        keys: [...new Set(wait.keys.map(toText))],
        isListening: takes ? isListening : undefined,
        resolve,
        reject,
        cancelTimeout: this.environment.after(request.milliseconds, () => this.cancel(request.id)),
        cancelWake: undefined,
      });
    });
  }

  cancel(id: string): void {
    const waiter = this.byId.get(id);
    if (waiter) this.remove(waiter).resolve(undefined);
  }

  /** Notes a write to `keys`. A write with no keys, such as a flush, concerns every waiter. */
  signal(keys: readonly Uint8Array[]): void {
    if (keys.length === 0) this.makeDue(this.byId.values());
    for (const key of keys) this.makeDue(this.byKey.get(toText(key)) ?? []);
  }

  /** They are served once the current synchronous step, with its commit, is over. */
  private makeDue(waiters: Iterable<Waiter>): void {
    for (const waiter of waiters) this.due.add(waiter);
    if (this.isServingSoon || this.due.size === 0) return;
    this.isServingSoon = true;
    queueMicrotask(() => this.serve());
  }

  private serve(): void {
    this.isServingSoon = false;
    const held = new Set([...this.confirming].flatMap(({ keys }) => keys));
    for (const waiter of [...this.due].sort(olderFirst)) {
      if (!waiter.keys.some((key) => held.has(key))) {
        this.due.delete(waiter);
        this.guarded(waiter, () => this.offer(waiter));
        if (!this.confirming.has(waiter)) continue;
      }
      for (const key of waiter.keys) held.add(key);
    }
  }

  private offer(waiter: Waiter): void {
    if (!waiter.wait.isReady(this.runner.view())) this.scheduleWake(waiter);
    else if (waiter.isListening) this.confirm(waiter, waiter.isListening);
    else this.runAgain(waiter);
  }

  private async confirm(waiter: Waiter, isListening: () => Promise<boolean>): Promise<void> {
    this.confirming.add(waiter);
    const { promise, resolve } = Promise.withResolvers<boolean>();
    const cancelTimeout = this.environment.after(CONFIRMATION_MILLISECONDS, () => resolve(false));
    const listening = await Promise.race([isListening().catch(() => false), promise]);
    cancelTimeout();
    this.confirming.delete(waiter);
    if (this.byId.get(waiter.request.id) === waiter) {
      if (listening) this.guarded(waiter, () => this.runAgain(waiter));
      else this.remove(waiter).resolve(undefined);
    }
    this.makeDue([]);
  }

  private runAgain(waiter: Waiter): void {
    const { reply, wait } = this.runner.attempt(waiter.request.command);
    if (wait) this.scheduleWake(waiter);
    else this.remove(waiter).resolve(reply);
  }

  /** A storage error fails the waiter's call, as it would any other. */
  private guarded(waiter: Waiter, work: () => void): void {
    try {
      work();
    } catch (error) {
      this.remove(waiter).reject(error);
    }
  }

  private scheduleWake(waiter: Waiter): void {
    waiter.cancelWake?.();
    const db = this.runner.view();
    const wakeAt = waiter.wait.wakeAt?.(db);
    if (wakeAt === undefined || wakeAt - db.now > waiter.request.milliseconds) return;
    waiter.cancelWake = this.environment.after(Math.max(wakeAt - db.now, 1), () => this.makeDue([waiter]));
  }

  private add(waiter: Waiter): void {
    this.byId.set(waiter.request.id, waiter);
    for (const key of waiter.keys) this.byKey.set(key, (this.byKey.get(key) ?? new Set()).add(waiter));
    this.guarded(waiter, () => this.scheduleWake(waiter));
  }

  private remove(waiter: Waiter): Waiter {
    this.byId.delete(waiter.request.id);
    this.due.delete(waiter);
    waiter.cancelTimeout();
    waiter.cancelWake?.();
    for (const key of waiter.keys) {
      const others = this.byKey.get(key) as Set<Waiter>;
      others.delete(waiter);
      if (others.size === 0) this.byKey.delete(key);
    }
    return waiter;
  }
}
