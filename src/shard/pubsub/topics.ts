/** Who listens to what. Patterns are filed under their literal start, so a message tries only those that may match. */
import { fromText, toText } from "../../bytes/bytes.ts";
import { Glob } from "../../bytes/glob.ts";
import type { ChannelKind } from "../../commands/command.ts";
import { effort } from "../../effort.ts";
import { PATTERN_SUBSCRIPTION_BYTES_MAX, SUBSCRIPTION_BYTES_MAX } from "../../limits.ts";
import { ReplyError } from "../../protocol/errors.ts";
import type { Kind, Subscriber } from "./subscriber.ts";

/** What a subscription takes in memory besides its name. */
const SUBSCRIPTION_OVERHEAD_BYTES = 256;

/** A compiled pattern takes 32 bytes for each of its own, and for this many more. */
const PATTERN_OVERHEAD_BYTES = 32;

export interface Topic {
  readonly name: string;
  /** Set for a pattern. */
  readonly glob: Glob | undefined;
  readonly subscribers: Set<Subscriber>;
}

function weightOf(names: readonly string[], overhead: number): number {
  return names.reduce((sum, name) => sum + name.length + overhead, 0);
}

export class Topics {
  readonly byName: Readonly<Record<Kind, Map<string, Topic>>> = {
    channel: new Map(),
    pattern: new Map(),
    "shard channel": new Map(),
  };
  /** By the length of the literal start, and then by the start itself. */
  private readonly patterns = new Map<number, Map<string, Set<Topic>>>();
  private bytes = 0;
  private patternBytes = 0;

  /** Throws unless all of the subscriptions fit. */
  checkRoom(subscriber: Subscriber, kind: Kind, names: readonly string[]): void {
    const added = (names.length > 1 ? [...new Set(names)] : names).filter(
      (name) => !subscriber.names[kind].has(name),
    );
    if (this.bytes + weightOf(added, SUBSCRIPTION_OVERHEAD_BYTES) > SUBSCRIPTION_BYTES_MAX) {
      throw new ReplyError("ERR max number of subscriptions reached");
    }
    const compiled = kind === "pattern" ? added.filter((name) => !this.byName.pattern.has(name)) : [];
    if (this.patternBytes + weightOf(compiled, PATTERN_OVERHEAD_BYTES) > PATTERN_SUBSCRIPTION_BYTES_MAX) {
      throw new ReplyError("ERR max number of subscribed patterns reached");
    }
  }

  add(subscriber: Subscriber, kind: Kind, name: string): void {
    if (subscriber.names[kind].has(name)) return;
    subscriber.names[kind].add(name);
    this.bytes += name.length + SUBSCRIPTION_OVERHEAD_BYTES;
    (this.byName[kind].get(name) ?? this.create(kind, name)).subscribers.add(subscriber);
  }

  remove(subscriber: Subscriber, kind: Kind, name: string): void {
    if (!subscriber.names[kind].delete(name)) return;
    this.bytes -= name.length + SUBSCRIPTION_OVERHEAD_BYTES;
    const topic = this.byName[kind].get(name) as Topic;
    topic.subscribers.delete(subscriber);
    if (topic.subscribers.size > 0) return;
    this.byName[kind].delete(name);
    if (topic.glob) this.unfile(topic, toText(topic.glob.prefix));
  }

  /** The channel itself first, as in Redis. */
  matching(kind: ChannelKind, channel: Uint8Array): Topic[] {
    if (this.bytes === 0) return [];
    const name = toText(channel);
    const exact = this.byName[kind].get(name);
    const topics = exact ? [exact] : [];
    if (kind !== "channel") return topics;
    for (const [length, byStart] of this.patterns) {
      effort.steps += length + 1;
      for (const topic of (length <= name.length && byStart.get(name.slice(0, length))) || []) {
        effort.steps += (name.length + 1) * Math.ceil((topic.name.length + 1) / 32);
        if (topic.glob?.matches(channel)) topics.push(topic);
      }
    }
    return topics;
  }

  private create(kind: Kind, name: string): Topic {
    const glob = kind === "pattern" ? new Glob(fromText(name)) : undefined;
    const topic: Topic = { name, glob, subscribers: new Set() };
    this.byName[kind].set(name, topic);
    if (glob) this.file(topic, toText(glob.prefix));
    return topic;
  }

  private file(topic: Topic, start: string): void {
    const byStart = this.patterns.get(start.length) ?? new Map<string, Set<Topic>>();
    this.patterns.set(start.length, byStart.set(start, (byStart.get(start) ?? new Set()).add(topic)));
    this.patternBytes += topic.name.length + PATTERN_OVERHEAD_BYTES;
  }

  private unfile(topic: Topic, start: string): void {
    const byStart = this.patterns.get(start.length) as Map<string, Set<Topic>>;
    const topics = byStart.get(start) as Set<Topic>;
    topics.delete(topic);
    if (topics.size === 0) byStart.delete(start);
    if (byStart.size === 0) this.patterns.delete(start.length);
    this.patternBytes -= topic.name.length + PATTERN_OVERHEAD_BYTES;
  }
}
