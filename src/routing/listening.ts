/** The Worker's side of a client that subscribes or monitors (shard/pubsub/protocol.ts). */
import { ByteWriter } from "../bytes/writer.ts";
import { ReplyError } from "../protocol/errors.ts";
import { itemEnd } from "../protocol/items.ts";
import { type Change, type Counts, DENIED, type Feed, LOST } from "../shard/pubsub/protocol.ts";
import { FIRST_SHARD } from "../shard/shard-map.ts";
import type { Link } from "./link.ts";
import { Reservation } from "./reservation.ts";

/** The client, as its transport presents it. */
export interface Audience {
  /** Takes whole events, and resolves when the client is ready for more. */
  deliver(events: Uint8Array): Promise<void>;
  /** Ends the connection at once, since events can no longer be relied on. */
  hangUp(reason: string): void;
}

/** A parked subscriber, as data that `structuredClone` can copy. */
export interface SavedListening {
  readonly id: string;
  readonly counts: Counts;
}

export class Listening {
  readonly id: string;
  counts: Counts = [0, 0, 0];
  isMonitoring = false;
  isParked = false;
  private readonly link: Link;
  private readonly audience: Audience;
  private feed: Feed | undefined = undefined;
  private isClosed = false;
  private endDelivery: (() => void) | undefined = undefined;
  /** A large event whose pieces are arriving. */
  private large: { readonly bytes: ByteWriter; readonly reservation: Reservation } | undefined = undefined;
  /** Changes, parking and resuming take turns. */
  private latest: Promise<unknown> = Promise.resolve();

  constructor(link: Link, audience: Audience, id: string) {
    this.link = link;
    this.audience = audience;
    this.id = id;
  }

  static restore(link: Link, audience: Audience, { id, counts }: SavedListening): Listening {
    return Object.assign(new Listening(link, audience, id), { counts, isParked: true });
  }

  get isSubscribed(): boolean {
    return this.counts.some((count) => count > 0);
  }

  save(): SavedListening {
    return { id: this.id, counts: this.counts };
  }

  /** Runs MONITOR, or commands of the SUBSCRIBE family. Their replies go to the audience, in turn with `refuse`. */
  async change(
    commands: Uint8Array,
    isMonitor: boolean,
    refuse: (refusal: ReplyError) => Promise<void> | undefined,
  ): Promise<void> {
    for (let rest = commands; rest.length > 0; ) {
      this.link.checkExpiry();
      const change = await this.inTurn(() => this.send(rest));
      if (!change) return;
      this.counts = change.counts;
      if (change.error) await refuse(new ReplyError(change.error));
      else this.isMonitoring ||= isMonitor;
      rest = rest.slice(change.consumed);
    }
  }

  /** It stays as it is if events are under way. */
  async park(holder: number): Promise<void> {
    await this.inTurn(async () => {
      if (!(await this.feed?.park(holder))) return;
      this.isParked = true;
      this.release();
    });
  }

  async resume(): Promise<void> {
    await this.inTurn(async () => this.isParked && this.open());
  }

  /** Nothing more is delivered. It resolves once the shard knows, or cannot be reached. */
  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    // A change may be waiting for a client that has gone.
    this.endDelivery?.();
    await this.inTurn(async () => {
      if (this.isParked) await this.open();
      await this.feed?.close();
    });
    this.release();
  }

  /** Gives undefined after a failure, which ends the client. */
  private inTurn<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    const result = this.latest.then(work).catch(() => this.fail(LOST));
    this.latest = result;
    return result;
  }

  private async send(commands: Uint8Array): Promise<Change | undefined> {
    if (this.isParked) await this.open();
    if (this.feed) return this.feed.change(commands);
    return this.isClosed ? undefined : this.open(commands);
  }

  /** Makes a new subscriber by its first commands, or without them, takes up the parked one. */
  private async open(commands?: Uint8Array): Promise<Change | undefined> {
    const { link, id } = this;
    this.isParked = false;
    // A stub from before a restart of the shard would fail.
    const opening = await link
      .fork()
      .call(FIRST_SHARD, (stub) =>
        stub.listen({ id, caller: link.encodedCaller, commands }, (events, following) =>
          this.receive(events, following),
        ),
      );
    if (typeof opening === "string") {
      if (!commands || opening === DENIED || opening === LOST) return this.fail(opening);
      return { consumed: itemEnd(commands, 0), error: opening, counts: this.counts };
    }
    const { feed, change } = opening;
    this.feed = feed;
    feed?.ended().then(
      (reason) => reason && this.fail(reason),
      () => this.feed === feed && this.fail(LOST),
    );
    return change;
  }

  private async receive(events: Uint8Array, following = 0): Promise<void> {
    if (!this.large && following === 0) return this.deliver(events);
    if (!this.large) {
      this.large = { bytes: new ByteWriter(0), reservation: new Reservation() };
      const { bytes, reservation } = this.large;
      await reservation.reserve(following);
      if (!this.isClosed) bytes.resize(following);
      return;
    }
    const { bytes, reservation } = this.large;
    bytes.bytes(events);
    reservation.renew();
    if (following > 0) return;
    this.large = undefined;
    const delivered = this.deliver(bytes.view());
    // The transport counts it from here on.
    reservation.hold(0);
    return delivered;
  }

  private async deliver(events: Uint8Array): Promise<void> {
    if (this.isClosed) return;
    await new Promise<void>((resolve, reject) => {
      this.endDelivery = resolve;
      this.audience.deliver(events).then(resolve, reject);
    });
  }

  private fail(reason: string): undefined {
    if (reason === DENIED) this.link.denial();
    if (!this.isClosed) this.audience.hangUp(reason);
    this.isClosed = true;
    this.endDelivery?.();
    this.release();
  }

  private release(): void {
    this.large?.reservation.hold(0);
    this.large = undefined;
    this.feed?.[Symbol.dispose]?.();
    this.feed = undefined;
  }
}
