import { DurableObject } from "cloudflare:workers";
import kernels from "../../dist/kernels.wasm";
import lua from "../../dist/lua.wasm";
import type { Env } from "../env.ts";
import { MIB } from "../limits.ts";
import { provideLua } from "../lua/interpreter.ts";
import { Pool } from "../storage/pool.ts";
import { Store } from "../storage/store.ts";
import { systemClock } from "./environment.ts";
import { identityOf } from "./identity.ts";
import type { ShardCalls, WaitRequest, WaitResult } from "./messages.ts";
import { holdersOf, type Locator, locate } from "./objects.ts";
import type { Deliver, ListenRequest, Opening } from "./pubsub/protocol.ts";
import { remoteFeed } from "./pubsub/remote-feed.ts";
import { ShardService } from "./service.ts";
import { readSettings, readVariable } from "./settings.ts";
import { FIRST_SHARD } from "./shard-map.ts";
import type { SnapshotAnswer, SnapshotRequest } from "./snapshots.ts";
import type { PeerCalls, Report, Status, Step, StepAnswer } from "./spanning/protocol.ts";

provideLua(lua);

/** Made by the isolate's first shard, so that an isolate with only the Worker in it never pays for it. */
let pool: Pool | undefined;

/** One range of the keyspace. This class is all that ties a `ShardService` to the platform. */
export class Shard extends DurableObject<Env> implements ShardCalls, PeerCalls {
  readonly #service: ShardService;

  constructor(state: DurableObjectState, env: Env) {
    super(state, env);
    pool ??= new Pool(kernels, readVariable(env, "SKERRY_POOL_MB") * MIB);
    const identity = identityOf(state.id.name as string);
    const locators: Locator[] = [];
    // A new stub for each call, since one that has thrown stays broken.
    const peers = (shard: number): PeerCalls => {
      locators[shard] ??= locate(env, { ...identity, shard });
      return locators[shard](env);
    };
    this.#service = new ShardService(
      new Store(pool, state.storage.sql, state.id.toString()),
      identity,
      peers,
      {
        ...systemClock,
        settings: readSettings(env),
        holders: identity.shard === FIRST_SHARD ? holdersOf(env, identity.database) : undefined,
        setAlarm: (time) => void (time === null ? state.storage.deleteAlarm() : state.storage.setAlarm(time)),
        report: (error) => console.error(error),
      },
    );
  }

  run(batch: Uint8Array): Promise<Uint8Array> {
    return this.#service.run(batch);
  }

  span(batch: Uint8Array): Promise<Uint8Array> {
    return this.#service.span(batch);
  }

  wait(request: WaitRequest, isListening: () => Promise<boolean>): Promise<WaitResult> {
    return this.#service.wait(request, isListening);
  }

  cancelWait(id: string): Promise<void> {
    return this.#service.cancelWait(id);
  }

  listen(request: ListenRequest, deliver: Deliver): Promise<Opening | string> {
    return remoteFeed(deliver, (kept) => this.#service.listen(request, kept));
  }

  snapshot(caller: Uint8Array, request: SnapshotRequest): Promise<SnapshotAnswer> {
    return this.#service.snapshot(caller, request);
  }

  showLines(lines: readonly Uint8Array[]): Promise<void> {
    return this.#service.showLines(lines);
  }

  awaitReady(request: WaitRequest, onReady: () => Promise<boolean>): Promise<unknown> {
    return this.#service.awaitReady(request, onReady);
  }

  step(step: Step): Promise<StepAnswer> {
    return this.#service.step(step);
  }

  finish(transaction: string, isCommitted: boolean): Promise<void> {
    return this.#service.finish(transaction, isCommitted);
  }

  statusOf(transaction: string, participant: number): Promise<Status> {
    return this.#service.statusOf(transaction, participant);
  }

  report(): Promise<Report | string> {
    return this.#service.report();
  }

  override alarm(): Promise<void> {
    return this.#service.alarm();
  }
}
