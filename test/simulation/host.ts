/** The platform's part of a shard: its storage and alarm, and instances that come and go. */
import type { Clock, Environment, Settings } from "../../src/shard/environment.ts";
import { ShardService } from "../../src/shard/service.ts";
import type { PeerCalls } from "../../src/shard/spanning/protocol.ts";
import type { Pool } from "../../src/storage/pool.ts";
import type { SqlValue } from "../../src/storage/rows.ts";
import { Store } from "../../src/storage/store.ts";
import { Disk } from "./disk.ts";
import { type Party, type Settled, settle } from "./network.ts";
import { SKEW_MILLISECONDS, type World } from "./world.ts";

/** A new instance starts later than any other machine's clock had told its predecessor. */
const RESTART_MILLISECONDS = 2 * SKEW_MILLISECONDS + 2;
/** An alarm that fails is tried again this often, with the pause doubling each time. */
const ALARM_RETRIES_MAX = 6;
const ALARM_RETRY_MILLISECONDS = 2000;

const RESET: Settled = { error: "Durable Object reset." };

class StorageFault extends Error {}

export interface Surroundings {
  readonly world: World;
  readonly settings: Settings;
  peerOf(from: Party, shard: number): PeerCalls;
}

export class Host {
  readonly shard: number;
  readonly name: string;
  readonly disk = new Disk();
  readonly pool: Pool;
  readonly clock: Clock;
  readonly surroundings: Surroundings;
  instance: Instance | undefined = undefined;
  restartsAt = 0;
  private cancelAlarm: (() => void) | undefined = undefined;
  private isInAlarm = false;

  constructor(surroundings: Surroundings, shard: number, pool: Pool) {
    this.surroundings = surroundings;
    this.shard = shard;
    this.name = `shard ${shard}`;
    this.pool = pool;
    this.clock = surroundings.world.newClock();
  }

  reach(use: (instance: Instance) => void): void {
    const { world } = this.surroundings;
    const wait = this.restartsAt - world.timeline.now;
    if (wait > 0) {
      world.timeline.after(wait + world.latency(), () => this.reach(use));
      return;
    }
    if (this.instance?.isIdle && world.strikes(this.name, "eviction", "when idle")) this.instance = undefined;
    this.instance ??= new Instance(this);
    use(this.instance);
  }

  /** An alarm may be late. It comes again if it fails, and sometimes if it does not, unless another has been set. */
  setAlarm(time: number | null, retries = 0): void {
    const { world } = this.surroundings;
    const lateness = world.strikes(this.name, "delay", "of alarm") ? world.longDelay() : world.latency();
    this.cancelAlarm?.();
    this.cancelAlarm = undefined;
    if (time === null) return;
    this.cancelAlarm = world.timeline.after(Math.max(time - this.clock.now(), 0) + lateness, () => {
      if (this.isInAlarm) return this.setAlarm(this.clock.now() + 100);
      this.cancelAlarm = undefined;
      this.isInAlarm = true;
      const respond = (settled: Settled): void => {
        this.isInAlarm = false;
        world.note(this.name, "error" in settled ? "alarm: error" : "alarm: done");
        if ("error" in settled) world.noteFailure(this.name, settled.error);
        if (this.cancelAlarm || retries === ALARM_RETRIES_MAX) return;
        if ("error" in settled || world.strikes(this.name, "repeat", "of alarm"))
          this.setAlarm(this.clock.now() + ALARM_RETRY_MILLISECONDS * 2 ** retries, retries + 1);
      };
      this.reach((instance) => instance.serve("alarm", () => instance.service.alarm(), respond));
    });
  }
}

export class Instance implements Party {
  readonly name: string;
  readonly store: Store;
  readonly service: ShardService;
  private readonly host: Host;
  private readonly world: World;
  private isAlive = true;
  private activeAt = 0;
  private lastQuery = "";
  /** Messages behind the output gate. */
  private readonly held: (() => void)[] = [];
  private alarmTime: number | null | undefined = undefined;
  private readonly unanswered = new Set<(settled: Settled) => void>();
  private readonly timers = new Set<() => void>();
  private awaitedResponses = 0;

  constructor(host: Host) {
    const { world, settings } = host.surroundings;
    this.host = host;
    this.world = world;
    this.name = host.name;
    this.store = new Store(
      host.pool,
      { exec: (query, ...bindings) => this.exec(query, bindings) },
      host.name,
    );
    const environment: Environment = {
      ...host.clock,
      settings,
      after: (milliseconds, action) => this.after(milliseconds, action),
      setAlarm: (time) => {
        if (!this.isAlive) return;
        host.disk.begin();
        this.alarmTime = time;
      },
      report: (error) => {
        if (this.isAlive && !(error instanceof StorageFault))
          world.problems.push(`${this.name} reported ${(error as Error).stack ?? error}`);
      },
    };
    const peers = (shard: number) => host.surroundings.peerOf(this, shard);
    this.service = new ShardService(
      this.store,
      { database: "default", shard: host.shard },
      peers,
      environment,
    );
  }

  get isIdle(): boolean {
    const pending = this.unanswered.size + this.timers.size + this.awaitedResponses;
    return pending === 0 && this.world.timeline.now - this.activeAt > RESTART_MILLISECONDS;
  }

  request(message: () => void): void {
    this.awaitedResponses++;
    this.send(message);
  }

  resume(label: string, action: () => void): void {
    this.awaitedResponses--;
    this.takeTurn(label, action);
  }

  serve(label: string, work: () => Promise<unknown>, respond: (settled: Settled) => void): void {
    if (!this.isAlive) {
      respond(RESET);
      return;
    }
    this.unanswered.add(respond);
    this.takeTurn(label, async () => {
      const settled = await settle(work);
      this.send(() => this.unanswered.delete(respond) && respond(settled));
    });
  }

  private send(message: () => void): void {
    if (!this.isAlive) return;
    if (this.host.disk.isDirty) this.held.push(message);
    else message();
  }

  private takeTurn(label: string, action: () => void): void {
    const { world, name } = this;
    if (this.isAlive && world.strikes(name, "crash", `before ${label}`)) this.crash();
    if (!this.isAlive) return;
    this.activeAt = world.timeline.now;
    world.timeline.atTurnEnd(() => {
      if (!this.isAlive) return;
      if (world.strikes(name, "crash", `after ${label}`)) this.crash();
      else this.flush(true, true);
    });
    action();
  }

  private after(milliseconds: number, action: () => void): () => void {
    if (!this.isAlive) return () => undefined;
    const cancel = this.world.timeline.after(milliseconds, () => {
      this.timers.delete(cancel);
      this.takeTurn("a timer", action);
    });
    this.timers.add(cancel);
    return () => {
      this.timers.delete(cancel);
      cancel();
    };
  }

  /** JavaScript cannot be stopped halfway, so a dead instance runs on to the end of its turn, unheard. */
  private exec(query: string, bindings: SqlValue[]): ReturnType<Disk["exec"]> {
    const { world, name } = this;
    const place = `at ${kindOf(query, bindings)}`;
    const isSpared = query === this.lastQuery && place.endsWith("pages") && world.sparesRepeatedStatement();
    this.lastQuery = query;
    if (this.isAlive && !isSpared && world.strikes(name, "crash in SQL", place)) this.crash();
    if (!this.isAlive || (!isSpared && world.strikes(name, "SQL error", place)))
      throw new StorageFault("storage failed");
    if (!query.startsWith("SELECT") && place !== "at INSERT pages") world.note(name, `SQL ${place}`);
    return this.host.disk.exec(query, ...bindings);
  }

  private flush(keepsWrites: boolean, sends: boolean): void {
    this.host.disk.end(keepsWrites);
    if (keepsWrites && this.alarmTime !== undefined) this.host.setAlarm(this.alarmTime);
    this.alarmTime = undefined;
    for (const message of this.held.splice(0)) if (keepsWrites && sends) message();
  }

  private crash(): void {
    const { host, world } = this;
    const keepsWrites = world.keepsLastWrites();
    if (host.disk.isDirty) world.note(this.name, keepsWrites ? "last writes kept" : "last writes lost");
    this.flush(keepsWrites, world.dice.chance(0.5));
    this.isAlive = false;
    host.instance = undefined;
    host.restartsAt =
      world.timeline.now + RESTART_MILLISECONDS + (world.dice.chance(0.1) ? world.longDelay() : 0);
    for (const cancel of this.timers) cancel();
    for (const respond of this.unanswered) respond(RESET);
  }
}

/** Such as "INSERT journal". */
function kindOf(query: string, bindings: readonly SqlValue[]): string {
  const [, verb, table] = /(\w+).*?(pages|journal|checkpoint|pins|sqlite_master)/s.exec(query) as string[];
  if (verb === "INSERT" && table === "journal" && (bindings[4] as Uint8Array).length === 0)
    return "INSERT the row that closes an epoch";
  return `${verb} ${table === "checkpoint" && bindings[0] === 1 ? "proposed checkpoint" : table}`;
}
