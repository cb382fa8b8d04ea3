/**
 * Runs batches against a shard's keyspace. Each call executes and journals in one synchronous step, so the
 * platform's output gate holds every reply, and every later read, until the writes behind it are durable.
 */
import { isDenied } from "../commands/access.ts";
import type { Wait } from "../commands/blocking.ts";
import type { Command } from "../commands/command.ts";
import { effort, STEPS_PER_SECOND } from "../effort.ts";
import { Arguments } from "../protocol/arguments.ts";
import { commandOf, isAnswered, itemEnd } from "../protocol/items.ts";
import { RespWriter } from "../protocol/resp-writer.ts";
import { Elsewhere } from "../types/elsewhere.ts";
import type { Keyspace } from "../types/keyspace.ts";
import { type Caller, decodeCaller, ROOT } from "./caller.ts";
import { lookAhead } from "./lookahead.ts";
import type { Membership } from "./membership.ts";
import {
  BATCH_REPLY_BYTES,
  type BlockedCommand,
  beginAnswer,
  beginOutcome,
  endOutcome,
  forEachEntry,
  mapVersionOf,
  roomOf,
  SMALL_BYTES_MAX,
  type Stop,
  unannouncedBytesMax,
} from "./messages.ts";
import type { Runner } from "./runner.ts";

/** Once a batch has taken this much work, its remaining commands are left, which gives other clients a turn. */
const BATCH_STEPS = STEPS_PER_SECOND / 2;

export interface Attempt {
  /** Empty when the command blocked. */
  readonly reply: Uint8Array;
  readonly wait: Wait | undefined;
  /** Whether running the command changes data, so that its reply must not go astray. */
  readonly takes: boolean;
}

/** Whether a command only reads, so that its reply can be withheld and made again. */
export function isRepeatable(command: Command | undefined): boolean {
  return !command?.writes && !command?.nests && command?.needs !== "writing";
}

export function blockedBy(wait: Wait, command: Uint8Array): BlockedCommand {
  return {
    command: wait.retry ? commandOf(wait.retry) : command.slice(),
    timeoutMilliseconds: wait.timeoutMilliseconds,
  };
}

/** Its methods need the shard's gate (gate.ts) to be open to them. */
export class Executor {
  private readonly runner: Runner;
  private readonly membership: Membership;
  private readonly args = new Arguments();
  private readonly writer = new RespWriter(16 * 1024, true);
  private lastStep = 0;

  constructor(runner: Runner, membership: Membership) {
    this.runner = runner;
    this.membership = membership;
  }

  /** Throws only when storage fails, and then the batch's writes may or may not stand. */
  run(batch: Uint8Array): Uint8Array {
    const mapVersion = mapVersionOf(batch);
    this.view();
    this.lastStep = effort.steps + BATCH_STEPS;
    const trace = this.runner.startTrace();
    beginAnswer(this.writer, this.membership.newsFor(mapVersion));
    forEachEntry(batch, (caller, start, end) => this.runEntry(decodeCaller(caller), batch, start, end));
    const answer = this.finish();
    if (trace) this.runner.hooks.show(trace.lines);
    return answer;
  }

  /** The keyspace as of now. */
  view(): Keyspace {
    const db = this.runner.begin();
    this.runner.actFor(ROOT);
    this.membership.refresh();
    return db;
  }

  /** Runs one command that may block. It throws `Elsewhere`. */
  attempt(caller: Caller, command: Uint8Array): Attempt {
    const wait = this.runAlone(caller, command);
    const takes = this.runner.command?.writes === true;
    return { reply: this.finish(), wait, takes };
  }

  /** What a command would wait for if it were run, or undefined if it would not block. It throws `Elsewhere`. */
  rehearse(caller: Caller, command: Uint8Array): Wait | undefined {
    const { store } = this.runner;
    this.view();
    return store.reversibly(() => {
      const mark = store.mark();
      const wait = this.runAlone(caller, command);
      store.undoTo(mark);
      return wait;
    });
  }

  private runAlone(caller: Caller, command: Uint8Array): Wait | undefined {
    this.view();
    this.runner.actFor(caller);
    this.writer.clear().protocol = caller.protocol;
    this.args.load(command, 0);
    return this.runner.run(this.args, this.writer);
  }

  private finish(): Uint8Array {
    this.runner.tidy();
    this.runner.store.commit();
    // Let go of the batch, which may be megabytes.
    this.args.unload();
    return this.writer.takeOwned();
  }

  private runEntry(caller: Caller, batch: Uint8Array, start: number, end: number): void {
    const { args, writer, runner } = this;
    const outcome = beginOutcome(writer);
    const repliesStart = writer.length;
    let offset = start;
    let readied = start;
    let stop: Stop = isDenied(runner.db, caller.tokenId) ? "denied" : undefined;
    let withheld = 0;
    let blocked: BlockedCommand | undefined;
    const withheldAbove = unannouncedBytesMax(batch);
    const replyBytes = roomOf(batch) === "short" ? SMALL_BYTES_MAX : BATCH_REPLY_BYTES;
    runner.actFor(caller);
    writer.protocol = caller.protocol;
    try {
      while (
        offset < end &&
        !stop &&
        !blocked &&
        writer.length < replyBytes &&
        effort.steps < this.lastStep
      ) {
        if (isAnswered(batch, offset)) {
          const next = itemEnd(batch, offset);
          writer.range(batch, offset, next);
          offset = next;
          continue;
        }
        if (offset >= readied) readied = lookAhead(runner.store, batch, offset, end);
        const replyStart = writer.length;
        const traced = runner.trace?.lines.length;
        const next = args.load(batch, offset);
        const wait = runner.run(args, writer);
        if (writer.length - replyStart > withheldAbove && isRepeatable(runner.command)) {
          withheld = writer.length - replyStart;
          writer.length = replyStart;
          runner.trace?.rewind(traced as number);
          break;
        }
        if (wait) blocked = blockedBy(wait, batch.subarray(offset, next));
        offset = next;
      }
    } catch (error) {
      if (!(error instanceof Elsewhere)) throw error;
      stop = "elsewhere";
    }
    if (runner.traffic.wantsSample) runner.traffic.sample(batch.subarray(start, offset));
    runner.counts.inputBytes += offset - start;
    runner.counts.outputBytes += writer.length - repliesStart;
    if (offset > start) runner.counts.requests++;
    endOutcome(writer, outcome, { consumed: offset - start, stop, withheld, blocked });
  }
}
