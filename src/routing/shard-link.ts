import { EMPTY } from "../bytes/bytes.ts";
import { ByteReader } from "../bytes/reader.ts";
import type { Env } from "../env.ts";
import { encodeBatch, type Outcome, readOutcome, type ShardCalls } from "../shard/messages.ts";
import { Batcher, type Member, type Sender } from "./batcher.ts";
import { Reservation } from "./reservation.ts";
import { ShardMap } from "./shard-map.ts";

/** Twice the CPU time that the platform gives a call by default. */
const DEADLINE_MILLISECONDS = 60_000;

const map = new ShardMap("default");

/** What the isolate keeps for each shard that it has called. */
const destinations = new Map<string, { readonly id: DurableObjectId; readonly batcher: Batcher }>();

/** A call failed on its way. It is never repeated, since the shard may have run it. */
export class UnknownOutcomeError extends Error {
  constructor(cause: unknown) {
    const reason = cause instanceof Error ? cause.message : String(cause);
    super(`ERR the shard did not answer, so the command may or may not have run: ${reason}`, { cause });
  }
}

/** One request's or connection's way to the shard that owns its keys. */
export class ShardLink implements Sender {
  readonly reservation = new Reservation();
  private readonly env: Env;
  private readonly context: Pick<ExecutionContext, "waitUntil">;
  private readonly id: DurableObjectId;
  private readonly batcher: Batcher;
  private stub: ShardCalls | undefined = undefined;
  private open: Member | undefined = undefined;
  private submissions = 0;
  private isWatched = false;

  constructor(env: Env, context: Pick<ExecutionContext, "waitUntil">) {
    const shard = map.ownerOf(EMPTY);
    let destination = destinations.get(shard);
    if (!destination) {
      destination = { id: env.SHARDS.idFromName(shard), batcher: new Batcher() };
      destinations.set(shard, destination);
    }
    this.env = env;
    this.context = context;
    this.id = destination.id;
    this.batcher = destination.batcher;
  }

  /** Runs commands in a call that other requests may share. One submission may be open at a time. */
  submit(commands: Uint8Array): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      const submission: Member = {
        resolve: (outcome) => {
          this.open = undefined;
          resolve(outcome);
        },
        reject: (error) => {
          this.open = undefined;
          reject(error instanceof UnknownOutcomeError ? error : new UnknownOutcomeError(error));
        },
      };
      this.open = submission;
      this.submissions++;
      if (!this.isWatched) this.watch();
      this.batcher.submit(commands, submission, this);
    });
  }

  /** Runs commands whose first reply is known to be large, once there is room for it. */
  async submitWithRoom(commands: Uint8Array, replyBytes: number): Promise<Outcome> {
    await this.reservation.reserve(commands.length + replyBytes);
    return readOutcome(new ByteReader(await this.call(encodeBatch([commands], false))));
  }

  call(batch: Uint8Array): Promise<Uint8Array> {
    return this.callAlone((shard) => shard.run(batch));
  }

  async callAlone<Result>(call: (shard: ShardCalls) => Promise<Result>): Promise<Result> {
    this.stub ??= this.env.SHARDS.get(this.id) as unknown as ShardCalls;
    try {
      return await call(this.stub);
    } catch (error) {
      // A stub that has thrown stays broken.
      this.stub = undefined;
      throw new UnknownOutcomeError(error);
    }
  }

  waitUntil(work: Promise<unknown>): void {
    this.context.waitUntil(work);
  }

  /**
   * Fails a submission whose sender has died. The timer also tells the runtime that a request waiting on
   * another's call is not hung. Timers are costly, so one serves many submissions, and ends with the request.
   */
  private watch(): void {
    // Known by its number, since the timer would keep a submission's bytes alive.
    const watched = this.submissions;
    this.isWatched = true;
    setTimeout(() => {
      this.isWatched = false;
      if (this.submissions === watched) this.open?.reject(new Error("no answer in time"));
      else if (this.open) this.watch();
    }, DEADLINE_MILLISECONDS);
  }
}
