/** A shard, as Workers and other shards call it. It knows nothing of the platform, so a simulation can run it. */

import { joined } from "../bytes/bytes.ts";
import { checkRights } from "../commands/access.ts";
import { splitShard } from "../commands/server/shard.ts";
import { resolve } from "../commands/table.ts";
import { ReplyError } from "../protocol/errors.ts";
import { argumentsOf, eachItem } from "../protocol/items.ts";
import { OK } from "../protocol/reply.ts";
import { errorReply, RespWriter } from "../protocol/resp-writer.ts";
import { UnreadableDataError } from "../storage/rows.ts";
import type { Store } from "../storage/store.ts";
import { decodeCaller } from "./caller.ts";
import type { Environment } from "./environment.ts";
import { Executor, isRepeatable } from "./executor.ts";
import { Gate } from "./gate.ts";
import type { Identity } from "./identity.ts";
import { Membership } from "./membership.ts";
import {
  beginAnswer,
  beginOutcome,
  type Entry,
  endOutcome,
  forEachEntry,
  mapVersionOf,
  NOTHING_RUN,
  type Outcome,
  type ShardCalls,
  unannouncedBytesMax,
  type WaitRequest,
  type WaitResult,
} from "./messages.ts";
import { Feeds } from "./pubsub/feeds.ts";
import { Monitors } from "./pubsub/monitors.ts";
import type { Deliver, ListenRequest, Opening } from "./pubsub/protocol.ts";
import { Publisher } from "./pubsub/publisher.ts";
import { Roster } from "./pubsub/roster.ts";
import { Trace } from "./pubsub/trace.ts";
import { refuseBatch } from "./refusal.ts";
import { Runner } from "./runner.ts";
import {
  dropLapsedSnapshots,
  type SnapshotAnswer,
  type SnapshotRequest,
  serveSnapshot,
  takeSnapshot,
} from "./snapshots.ts";
import { Coordinator, DeniedError } from "./spanning/coordinator.ts";
import { Participant } from "./spanning/participant.ts";
import { planFor } from "./spanning/plans.ts";
import type { PeerCalls, Peers, Report, Status, Step, StepAnswer } from "./spanning/protocol.ts";
import { type Result, Span } from "./spanning/span.ts";
import { SpanningWaits } from "./spanning/waiting.ts";
import { Splitter } from "./splitting/splitter.ts";
import { isSurvey, reportOf, surveyOthers } from "./survey.ts";
import { Waiters } from "./waiters.ts";

export class ShardService implements ShardCalls, PeerCalls {
  private readonly runner: Runner;
  private readonly environment: Environment;
  private readonly membership: Membership;
  private readonly gate: Gate;
  private readonly executor: Executor;
  private readonly participant: Participant;
  private readonly coordinator: Coordinator;
  private readonly splitter: Splitter;
  private readonly waiters: Waiters;
  private readonly spanningWaits: SpanningWaits;
  private readonly monitors: Monitors;
  private readonly feeds: Feeds;
  private readonly peers: Peers;

  constructor(store: Store, identity: Identity, otherShards: Peers, environment: Environment) {
    const peers: Peers = (shard) => (shard === identity.shard ? this : otherShards(shard));
    this.peers = peers;
    const runner = new Runner(store, environment, identity);
    const membership = new Membership(runner.db);
    const context = { runner, membership, settings: environment.settings };
    this.runner = runner;
    this.environment = environment;
    this.membership = membership;
    this.gate = new Gate(store, identity.shard, peers, environment);
    this.executor = new Executor(runner, membership);
    this.participant = new Participant(context, this.gate, peers, environment);
    this.coordinator = new Coordinator(context, this.participant, peers, environment);
    this.splitter = new Splitter(context, this.coordinator, this.gate, {
      ...environment,
      setAlarm(time) {
        runner.counts.upkeepRows++;
        environment.setAlarm(time);
      },
    });
    this.waiters = new Waiters(environment, this.gate, this.executor);
    this.spanningWaits = new SpanningWaits(peers);
    const roster = new Roster(store, this.gate, environment);
    this.monitors = new Monitors(runner.db, roster, this.coordinator, peers, environment);
    this.feeds = new Feeds(roster, this.monitors, this.gate, this.executor);
    runner.hooks = {
      hasWaiters: () => this.waiters.size > 0,
      blockedClients: () => this.waiters.clients + this.spanningWaits.size,
      signal: (keys) => this.waiters.signal(keys),
      beforeCommit: (hasWritten) => {
        // Subscribers that a restart has interrupted are told at once, and not at the next message.
        roster.load();
        this.splitter.check(hasWritten);
        if (hasWritten && store.pins.length > 0) dropLapsedSnapshots(runner);
      },
      channels: new Publisher(store, roster, environment.holders),
      isMonitored: () => this.monitors.areListening,
      show: (lines) => this.monitors.show(lines, runner.db.now),
    };
  }

  run(batch: Uint8Array): Promise<Uint8Array> {
    this.countCall();
    return this.gate.pass(
      () => this.executor.run(batch),
      (error) => refuseBatch(batch, this.runner.describe(error)),
    );
  }

  async span(batch: Uint8Array): Promise<Uint8Array> {
    this.countCall();
    const mapVersion = mapVersionOf(batch);
    let entry!: Entry;
    forEachEntry(batch, (caller, start, end) => {
      entry = { caller: caller.slice(), items: batch.subarray(start, end) };
    });
    if (isSurvey(entry.items)) return this.survey(batch, entry);
    const outcome = await this.spanEntry(entry, unannouncedBytesMax(batch)).catch((error): Outcome => {
      if (error instanceof DeniedError) return { ...NOTHING_RUN, stop: "denied" };
      throw error;
    });
    return this.answerWith(mapVersion, outcome);
  }

  private answerWith(mapVersion: number, outcome: Outcome): Uint8Array {
    const { counts } = this.runner;
    counts.inputBytes += outcome.consumed;
    counts.outputBytes += outcome.replies.length;
    if (outcome.consumed > 0) counts.requests++;
    const writer = new RespWriter(0);
    beginAnswer(writer, this.membership.newsFor(mapVersion));
    const start = beginOutcome(writer);
    endOutcome(writer.bytes(outcome.replies), start, outcome);
    return writer.takeOwned();
  }

  async wait(request: WaitRequest, isListening: () => Promise<boolean>): Promise<WaitResult> {
    this.countCall();
    const local = await this.waiters.wait(request, isListening);
    if (local !== "elsewhere") return local;
    const attempt = (): Promise<Result> => this.spanCommand(request.caller, request.command, true);
    try {
      const first = await attempt();
      const reply =
        first instanceof Uint8Array
          ? first
          : await this.spanningWaits.wait(request, first, isListening, attempt);
      return reply?.slice();
    } catch (error) {
      if (error instanceof DeniedError) return "denied";
      throw error;
    }
  }

  async cancelWait(id: string): Promise<void> {
    this.runner.counts.calls++;
    this.waiters.cancel(id);
    this.spanningWaits.cancel(id);
  }

  listen(request: ListenRequest, deliver: Deliver): Promise<Opening | string> {
    this.runner.counts.calls++;
    return this.feeds.open(request, deliver).catch((error) => {
      if (error instanceof UnreadableDataError) return this.runner.describe(error);
      throw error;
    });
  }

  async snapshot(caller: Uint8Array, request: SnapshotRequest): Promise<SnapshotAnswer> {
    const { runner, environment } = this;
    this.countCall();
    try {
      if (request[0] !== "take")
        return await this.gate.pass(() => serveSnapshot(runner, environment, caller, request));
      return {
        result: await this.coordinator.transact(caller, (each) => takeSnapshot(each, environment.uniqueId())),
      };
    } catch (error) {
      if (error instanceof DeniedError) return "denied";
      if (error instanceof ReplyError || error instanceof UnreadableDataError)
        return { refusal: runner.describe(error) };
      // Anything else may pass, and the client asks again.
      throw error;
    }
  }

  async showLines(lines: readonly Uint8Array[]): Promise<void> {
    this.runner.counts.calls++;
    for (const each of lines) this.monitors.receive(each);
  }

  awaitReady(request: WaitRequest, onReady: () => Promise<boolean>): Promise<unknown> {
    this.countCall();
    return this.waiters.awaitReady(request, onReady);
  }

  step(step: Step): Promise<StepAnswer> {
    this.countCall();
    return this.participant.step(step);
  }

  async finish(transaction: string, isCommitted: boolean): Promise<void> {
    this.countCall();
    this.participant.finish(transaction, isCommitted);
  }

  async statusOf(transaction: string, participant: number): Promise<Status> {
    this.countCall();
    return this.coordinator.statusOf(transaction, participant);
  }

  report(): Promise<Report | string> {
    this.countCall();
    return this.gate.pass<Report | string>(
      () => {
        this.executor.view();
        return reportOf(this.runner, this.membership);
      },
      (error) => this.runner.describe(error),
    );
  }

  alarm(): Promise<void> {
    this.runner.counts.calls++;
    return this.splitter.alarm();
  }

  /** For a call that adds to the load which a split could share out. */
  private countCall(): void {
    this.runner.counts.calls++;
    this.runner.traffic.countCall();
  }

  /** Runs an INFO as any other batch, once the other shards have reported. */
  private async survey(batch: Uint8Array, { items }: Entry): Promise<Uint8Array> {
    const { runner, gate, executor } = this;
    const refusal = await gate.pass(
      () => void executor.view(),
      (error): string | undefined => runner.describe(error),
    );
    if (refusal) return refuseBatch(batch, refusal);
    const others = await surveyOthers(runner.db.shard, this.membership, this.peers).catch((error) => {
      return { ...NOTHING_RUN, consumed: items.length, replies: errorReply(error) };
    });
    if (!Array.isArray(others)) return this.answerWith(mapVersionOf(batch), others);
    return gate.pass(() => {
      runner.surveyed = others;
      try {
        return executor.run(batch);
      } finally {
        runner.surveyed = undefined;
      }
    });
  }

  private async spanEntry({ caller, items }: Entry, withheldAbove: number): Promise<Outcome> {
    const list = [...eachItem(items)];
    const whole = { ...NOTHING_RUN, consumed: items.length };
    if (list.length > 1) {
      try {
        return { ...whole, replies: joined(await this.transact(caller, false, (span) => span.runAll(list))) };
      } catch (error) {
        if (error instanceof ReplyError) return { ...NOTHING_RUN, stop: "declined" };
        throw error;
      }
    }
    const result = await (this.split(caller, items)?.catch(errorReply) ?? this.spanCommand(caller, items));
    if (!result) return { ...NOTHING_RUN, stop: "elsewhere" };
    if (!(result instanceof Uint8Array)) return { ...whole, blocked: result };
    const isWithheld = result.length > withheldAbove && isRepeatable(resolve(argumentsOf(items)));
    return isWithheld ? { ...NOTHING_RUN, withheld: result.length } : { ...whole, replies: result };
  }

  private spanCommand(caller: Uint8Array, command: Uint8Array, isRetry = false): Promise<Result> {
    return this.transact(caller, true, (span) => span.run(command), isRetry).catch(errorReply);
  }

  /** Monitors have seen a blocked command already, so a retry is not shown. */
  private async transact<Value>(
    caller: Uint8Array,
    mayBlock: boolean,
    work: (span: Span) => Promise<Value>,
    isRetry = false,
  ): Promise<Value> {
    const options = { caller: decodeCaller(caller), mayBlock, planFor, trust: { inDeclaredKeys: true } };
    const { hooks } = this.runner;
    let trace: Trace | undefined;
    const value = await this.coordinator.transact(caller, (transaction) => {
      transaction.stepsMax = this.environment.settings.commandSteps;
      this.runner.store.open();
      trace = !isRetry && hooks.isMonitored() ? new Trace() : undefined;
      return work(new Span(transaction, { ...options, trace }));
    });
    if (trace) hooks.show(trace.lines);
    return value;
  }

  /** If the command is SHARD SPLIT: its reply, or undefined if it has more to do and must be sent again. */
  private split(caller: Uint8Array, command: Uint8Array): Promise<Uint8Array | undefined> | undefined {
    const args = argumentsOf(command);
    if (!args.is(0, "SHARD") || !args.is(1, "SPLIT")) return undefined;
    return (async () => {
      resolve(args);
      checkRights(decodeCaller(caller), splitShard, args);
      return (await this.splitter.splitAt(caller, args.bytes()))
        ? new RespWriter().reply(OK).view()
        : undefined;
    })();
  }
}
