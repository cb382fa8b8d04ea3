/** The first shard's side of a `Feed`. Changes pass the gate, so none falls between a PUBLISH and its commit. */
import { toText } from "../../bytes/bytes.ts";
import { Glob } from "../../bytes/glob.ts";
import { checkRights, isDenied } from "../../commands/access.ts";
import { checkChannelSize } from "../../commands/pubsub.ts";
import { monitor } from "../../commands/server/monitor.ts";
import { resolve } from "../../commands/table.ts";
import { Arguments } from "../../protocol/arguments.ts";
import { noChannelPermission, ReplyError } from "../../protocol/errors.ts";
import { argumentsOf } from "../../protocol/items.ts";
import { RespWriter } from "../../protocol/resp-writer.ts";
import type { Keyspace } from "../../types/keyspace.ts";
import { decodeCaller } from "../caller.ts";
import type { Executor } from "../executor.ts";
import type { Gate } from "../gate.ts";
import type { Monitors } from "./monitors.ts";
import {
  type Change,
  DENIED,
  type Deliver,
  type Feed,
  type ListenRequest,
  LOST,
  type Opening,
} from "./protocol.ts";
import type { Roster } from "./roster.ts";
import { type Kind, Subscriber } from "./subscriber.ts";

const MEANINGS: Readonly<Record<string, { word: string; kind: Kind; isJoining: boolean }>> = {
  SUBSCRIBE: { word: "subscribe", kind: "channel", isJoining: true },
  PSUBSCRIBE: { word: "psubscribe", kind: "pattern", isJoining: true },
  SSUBSCRIBE: { word: "ssubscribe", kind: "shard channel", isJoining: true },
  UNSUBSCRIBE: { word: "unsubscribe", kind: "channel", isJoining: false },
  PUNSUBSCRIBE: { word: "punsubscribe", kind: "pattern", isJoining: false },
  SUNSUBSCRIBE: { word: "sunsubscribe", kind: "shard channel", isJoining: false },
};

/** Redis counts shard channels apart from the rest. */
function countFor({ names }: Subscriber, kind: Kind): number {
  return kind === "shard channel" ? names[kind].size : names.channel.size + names.pattern.size;
}

export class Feeds {
  private readonly roster: Roster;
  private readonly monitors: Monitors;
  private readonly gate: Gate;
  private readonly executor: Executor;

  constructor(roster: Roster, monitors: Monitors, gate: Gate, executor: Executor) {
    this.roster = roster;
    this.monitors = monitors;
    this.gate = gate;
    this.executor = executor;
  }

  /** A string is the error to end the client with. */
  async open(request: ListenRequest, deliver: Deliver): Promise<Opening | string> {
    const feed = await this.admit(request, deliver);
    if (typeof feed === "string") return feed;
    if (!request.commands) return { feed, change: undefined };
    let isWanted = false;
    try {
      const change = await feed.change(request.commands);
      const isMonitoring = !change.error && resolve(argumentsOf(request.commands)) === monitor;
      // One that has ended meanwhile learns why from its feed.
      isWanted =
        isMonitoring || change.counts.some((count) => count > 0) || !this.roster.byId.has(request.id);
      return { feed: isWanted ? feed : undefined, change };
    } finally {
      if (!isWanted) await feed.close();
    }
  }

  private admit({ id, caller, commands }: ListenRequest, deliver: Deliver): Promise<Feed | string> {
    return this.gate.pass(() => {
      const db = this.executor.view();
      const roster = this.roster.load();
      const subscriber = commands ? new Subscriber(id, decodeCaller(caller)) : roster.byId.get(id);
      if (isDenied(db, decodeCaller(caller).tokenId)) return DENIED;
      if (!subscriber || subscriber.line) return LOST;
      if (subscriber.isParked) roster.unpark(subscriber);
      const ended = Promise.withResolvers<string | undefined>();
      const line = { deliver, end: ended.resolve };
      subscriber.line = line;
      roster.byId.set(id, subscriber);
      roster.backlogs.offer(subscriber);
      return {
        change: (commands) => this.change(subscriber, commands),
        park: (holder) => roster.park(subscriber, holder),
        ended: () => ended.promise,
        close: async () => {
          if (subscriber.line === line) roster.end(subscriber, undefined);
        },
      };
    });
  }

  private async change(subscriber: Subscriber, commands: Uint8Array): Promise<Change> {
    const args = new Arguments();
    const replies = new RespWriter();
    let consumed = args.load(commands, 0);
    let delivered: Promise<void> | undefined;
    let refusal: string | undefined;
    const subscribeAll = (): void => {
      try {
        for (consumed = 0; consumed < commands.length; ) {
          consumed = args.load(commands, consumed);
          if (!subscriber.hasEnded) this.subscribe(subscriber, args, replies);
        }
      } finally {
        if (replies.length > 0) delivered = this.roster.backlogs.reply(subscriber, replies.view());
      }
    };
    try {
      if (resolve(args) === monitor) {
        checkRights(subscriber.caller, monitor, args);
        await this.monitors.add(subscriber);
      } else {
        await this.gate.pass(subscribeAll);
      }
    } catch (error) {
      if (!(error instanceof ReplyError)) throw error;
      refusal = error.message;
    }
    await delivered;
    return { consumed, error: refusal, counts: subscriber.counts };
  }

  private subscribe(subscriber: Subscriber, args: Arguments, replies: RespWriter): void {
    const { topics } = this.roster;
    const command = resolve(args);
    checkRights(subscriber.caller, command, args);
    const { word, kind, isJoining } = MEANINGS[command.name];
    const given = args.list();
    const names = given.length > 0 ? given.map(toText) : [...subscriber.names[kind]];
    if (isJoining) {
      for (const name of given) checkChannelSize(name);
      topics.checkRoom(subscriber, kind, names);
      if (subscriber.caller.prefixes) checkPrefixes(this.executor.view(), subscriber, kind, given);
    }
    if (names.length === 0) replies.reply([word, null, countFor(subscriber, kind)]);
    for (const name of names) {
      if (isJoining) topics.add(subscriber, kind, name);
      else topics.remove(subscriber, kind, name);
      replies.reply([word, name, countFor(subscriber, kind)]);
    }
  }
}

/** A pattern must spell out one of the token's prefixes before its first wildcard. */
function checkPrefixes(db: Keyspace, { caller }: Subscriber, kind: Kind, names: readonly Uint8Array[]): void {
  db.prefixes = caller.prefixes;
  for (const name of names) {
    if (!db.mayUse(kind === "pattern" ? new Glob(name).prefix : name)) throw noChannelPermission();
  }
}
