/** The items that a connection has gathered for its next call, so that a pipeline takes one call and one write. */
import { fromText, joined } from "../bytes/bytes.ts";
import { ByteWriter } from "../bytes/writer.ts";
import { KIB } from "../limits.ts";
import { isAnswered, itemEnd } from "../protocol/items.ts";
import { replyEnd } from "../protocol/resp-reader.ts";
import { SMALL_BYTES_MAX } from "../shard/messages.ts";

/** Items are gathered up to here. One that is larger goes by itself. */
export const GATHERED_BYTES_MAX = 64 * KIB;

export const OK_LINE = fromText("+OK\r\n").slice();

/** A command whose item is settled only when it is sent, and whose reply the Worker has a part in. */
export interface Deferred {
  /** About what it holds meanwhile. */
  readonly bytes: number;
  /** Whether its reply, and those after it, must wait for that of the next command for the shards. */
  readonly waitsForNext: boolean;
  item(): Uint8Array;
  /** What the client gets, given the item's reply. */
  reply(given: Uint8Array): Uint8Array;
}

interface Place {
  offset: number;
  readonly deferred: Deferred;
}

/** A reply of the Worker's that is more than a line, and so cannot be its own item. */
class Known implements Deferred {
  readonly bytes: number;
  readonly waitsForNext = false;
  private readonly known: Uint8Array;

  constructor(known: Uint8Array) {
    this.bytes = known.length;
    this.known = known;
  }

  item(): Uint8Array {
    return OK_LINE;
  }

  reply(): Uint8Array {
    return this.known;
  }
}

/** Items on their way. */
export class Dispatch {
  readonly items: Uint8Array;
  private readonly places: readonly Place[];
  private nextPlace = 0;
  /** Where the item that is next to be answered begins. */
  private offset = 0;
  private withheld: Uint8Array[] = [];

  constructor(items: Uint8Array, places: readonly Place[] = []) {
    this.items = items;
    this.places = places;
  }

  /** What to write to the client, given the next whole replies. Large ones are not copied. */
  edit(replies: Uint8Array): Uint8Array[] {
    const { items, places, withheld: pieces } = this;
    if (this.nextPlace === places.length && pieces.length === 0) return [replies];
    let withheldFrom = pieces.length > 0 ? 0 : undefined;
    let taken = 0;
    for (
      let at = 0;
      at < replies.length && (this.nextPlace < places.length || withheldFrom !== undefined);
    ) {
      const end = replyEnd(replies, at);
      const place: Place | undefined = places[this.nextPlace];
      if (place?.offset === this.offset) {
        if (at > taken) pieces.push(replies.subarray(taken, at));
        if (place.deferred.waitsForNext) withheldFrom ??= pieces.length;
        pieces.push(place.deferred.reply(replies.subarray(at, end)));
        taken = end;
        this.nextPlace++;
      } else if (!isAnswered(items, this.offset)) {
        withheldFrom = undefined;
      }
      this.offset = itemEnd(items, this.offset);
      at = end;
    }
    pieces.push(replies.subarray(taken));
    this.withheld = pieces.splice(withheldFrom ?? pieces.length);
    return replies.length > SMALL_BYTES_MAX ? pieces : [joined(pieces)];
  }
}

const scratch = new ByteWriter(16 * KIB);

export class Agenda {
  /** Whether any of it may need a shard. */
  hasCommands = false;
  /** Grows with each addition of commands that are not deferred. */
  additions = 0;
  private readonly items = new ByteWriter(0);
  private places: Place[] = [];
  private deferredBytes = 0;

  get bytes(): number {
    return this.items.length + this.deferredBytes;
  }

  addCommands(items: Uint8Array): void {
    this.items.bytes(items);
    this.hasCommands = true;
    this.additions++;
  }

  addReply(reply: Uint8Array): void {
    if (isAnswered(reply)) this.items.bytes(reply);
    else if (reply.length > 0) this.place(new Known(reply));
  }

  defer(deferred: Deferred): void {
    this.place(deferred);
    this.hasCommands = true;
  }

  take(): Dispatch {
    const { items, places } = this;
    this.hasCommands = false;
    if (places.length === 0) return new Dispatch(items.take());
    this.places = [];
    this.deferredBytes = 0;
    scratch.clear();
    let copied = 0;
    for (const place of places) {
      scratch.range(items.buffer, copied, place.offset);
      copied = place.offset;
      place.offset = scratch.length;
      scratch.bytes(place.deferred.item());
    }
    scratch.range(items.buffer, copied, items.length);
    items.clear();
    return new Dispatch(scratch.take(), places);
  }

  private place(deferred: Deferred): void {
    this.places.push({ offset: this.items.length, deferred });
    this.deferredBytes += deferred.bytes;
  }
}
