/** The items that a connection has gathered for its next call, so that a pipeline takes one call and one write. */
import { fromText, joined } from "../bytes/bytes.ts";
import { ByteWriter } from "../bytes/writer.ts";
import { KIB } from "../limits.ts";
import { isAnswered, itemEnd } from "../protocol/items.ts";
import { replyEnd } from "../protocol/resp-reader.ts";
import { SMALL_BYTES_MAX } from "../shard/messages.ts";

/** Items are gathered up to here. One that is larger goes by itself. */
export const GATHERED_BYTES_MAX = 64 * KIB;

/** What the objects for a deferred item take, which is far more than a short reply. */
const PLACE_BYTES = 192;

export const OK_LINE = fromText("+OK\r\n").slice();

/** An item whose reply the Worker has a part in. */
export interface Deferred {
  readonly item: Uint8Array;
  /** About what it holds meanwhile. */
  readonly bytes: number;
  /** What the client gets, given the item's reply. */
  reply(given: Uint8Array): Uint8Array;
}

interface Place {
  readonly offset: number;
  readonly deferred: Deferred;
}

/** Items on their way. */
export class Dispatch {
  readonly items: Uint8Array;
  private readonly places: readonly Place[];
  private nextPlace = 0;
  /** Where the item that is next to be answered begins. */
  private offset = 0;

  constructor(items: Uint8Array, places: readonly Place[] = []) {
    this.items = items;
    this.places = places;
  }

  /** What to write to the client, given the next whole replies. Large ones are not copied. */
  edit(replies: Uint8Array): Uint8Array[] {
    const { items, places } = this;
    if (this.nextPlace === places.length) return [replies];
    const pieces: Uint8Array[] = [];
    let taken = 0;
    for (let at = 0; at < replies.length && this.nextPlace < places.length; ) {
      const end = replyEnd(replies, at);
      const { offset, deferred } = places[this.nextPlace];
      if (offset === this.offset) {
        if (at > taken) pieces.push(replies.subarray(taken, at));
        pieces.push(deferred.reply(replies.subarray(at, end)));
        taken = end;
        this.nextPlace++;
      }
      this.offset = itemEnd(items, this.offset);
      at = end;
    }
    pieces.push(replies.subarray(taken));
    return replies.length > SMALL_BYTES_MAX ? pieces : [joined(pieces)];
  }
}

export class Agenda {
  /** Whether any of it may need a shard. */
  hasCommands = false;
  private readonly items = new ByteWriter(0);
  private places: Place[] = [];
  private deferredBytes = 0;

  get bytes(): number {
    return this.items.length + this.deferredBytes;
  }

  addCommands(items: Uint8Array): void {
    this.items.bytes(items);
    this.hasCommands = true;
  }

  /** One that is more than a line cannot be its own item. */
  addReply(reply: Uint8Array): void {
    if (isAnswered(reply)) this.items.bytes(reply);
    else if (reply.length > 0) this.place({ item: OK_LINE, bytes: reply.length, reply: () => reply });
  }

  defer(deferred: Deferred): void {
    this.place(deferred);
    this.hasCommands = true;
  }

  take(): Dispatch {
    const { items, places } = this;
    this.hasCommands = false;
    this.places = [];
    this.deferredBytes = 0;
    return new Dispatch(items.take(), places);
  }

  private place(deferred: Deferred): void {
    this.places.push({ offset: this.items.length, deferred });
    this.items.bytes(deferred.item);
    this.deferredBytes += deferred.bytes + PLACE_BYTES;
  }
}
