/**
 * Clients blocked on a shard's keys. A write signals its keys, and their waiters are looked at oldest first.
 *
 * Nothing is taken for a client that has gone: before a command that pops or claims runs again, its Worker
 * must confirm that the client is listening. Younger waiters on the key stand by meanwhile.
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
  readonly wait: Wait;
  readonly keys: readonly string[];
  readonly isListening: (() => Promise<boolean>) | undefined;
  readonly resolve: (reply: Uint8Array | undefined) => void;
  readonly reject: (error: unknown) => void;
  readonly cancelTimeout: () => void;
  cancelWake: (() => void) | undefined;
}

export class Waiters {
  private readonly environment: Environment;
  private readonly runner: Runner;
  private readonly byId = new Map<string, Waiter>();
  /** Oldest first. */
  private readonly queues = new Map<string, Waiter[]>();
  private readonly signalled = new Set<string>();
  private readonly serving = new Set<string>();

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
      this.enqueue({
        request,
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
    this.remove(id)?.resolve(undefined);
  }

  /** Notes a write to `keys`. A write with no keys, such as a flush, concerns every waiter. */
  signal(keys: readonly Uint8Array[]): void {
    for (const key of keys.length > 0 ? keys.map(toText) : this.queues.keys()) {
      if (this.queues.has(key)) this.signalled.add(key);
    }
  }

  /** Starts serving the signalled keys, once the current synchronous step is over. */
  serveSignalled(): void {
    for (const key of this.signalled) {
      if (this.serving.has(key)) continue;
      this.serving.add(key);
      queueMicrotask(() => this.serve(key));
    }
  }

  private async serve(key: string): Promise<void> {
    while (this.signalled.delete(key)) {
      for (const waiter of [...(this.queues.get(key) ?? [])]) {
        try {
          await this.offer(waiter);
        } catch (error) {
          if (this.isWaiting(waiter)) this.remove(waiter.request.id)?.reject(error);
        }
      }
    }
    this.serving.delete(key);
  }

  private async offer(waiter: Waiter): Promise<void> {
    const { request, wait, isListening } = waiter;
    if (!this.isWaiting(waiter)) return;
    if (wait.isReady(this.runner.view())) {
      const listening = !isListening || (await this.confirm(isListening));
      if (!this.isWaiting(waiter)) return;
      const attempt = listening ? this.runner.attempt(request.command) : undefined;
      if (!attempt?.wait) {
        this.remove(request.id)?.resolve(attempt?.reply);
        return;
      }
    }
    this.scheduleWake(waiter);
  }

  private confirm(isListening: () => Promise<boolean>): Promise<boolean> {
    return new Promise((resolve) => {
      const cancel = this.environment.after(CONFIRMATION_MILLISECONDS, () => resolve(false));
      isListening()
        .then(resolve, () => resolve(false))
        .finally(cancel);
    });
  }

  private scheduleWake(waiter: Waiter): void {
    waiter.cancelWake?.();
    const db = this.runner.view();
    const wakeAt = waiter.wait.wakeAt?.(db);
    if (wakeAt === undefined || wakeAt - db.now > waiter.request.milliseconds) return;
    waiter.cancelWake = this.environment.after(Math.max(wakeAt - db.now, 1), () => {
      this.signalled.add(waiter.keys[0]);
      this.serveSignalled();
    });
  }

  private isWaiting(waiter: Waiter): boolean {
    return this.byId.get(waiter.request.id) === waiter;
  }

  private enqueue(waiter: Waiter): void {
    this.byId.set(waiter.request.id, waiter);
    for (const key of waiter.keys) {
      const queue = this.queues.get(key) ?? [];
      queue.splice(
        queue.findLastIndex((other) => other.request.since <= waiter.request.since) + 1,
        0,
        waiter,
      );
      this.queues.set(key, queue);
    }
    this.scheduleWake(waiter);
  }

  private remove(id: string): Waiter | undefined {
    const waiter = this.byId.get(id);
    if (!waiter) return undefined;
    this.byId.delete(id);
    waiter.cancelTimeout();
    waiter.cancelWake?.();
    for (const key of waiter.keys) {
      const queue = this.queues.get(key) as Waiter[];
      queue.splice(queue.indexOf(waiter), 1);
      if (queue.length === 0) this.queues.delete(key);
    }
    return waiter;
  }
}
