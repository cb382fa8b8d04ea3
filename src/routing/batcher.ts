/**
 * Lets the requests and connections of one isolate share calls to a shard, and so share journal rows.
 *
 * With no call in flight, an entry goes at once. Otherwise it joins the next batch, which its first member
 * sends from its own context, since I/O objects cannot pass between requests. That member holds the batch
 * under `waitUntil`, so that its client leaving does not strand the others.
 */
import { ByteReader } from "../bytes/reader.ts";
import { MIB } from "../limits.ts";
import { encodeBatch, type Outcome, readOutcome } from "../shard/messages.ts";
import { Reservation } from "./reservation.ts";

const BATCH_BYTES_MAX = MIB;

/** How long a batch waits for the call before it. It bounds what sharing adds to a distant shard's latency. */
const GATHERING_MILLISECONDS = 10;

/** A batch unsent after this long has lost its sender, and takes no more members. */
const ABANDONED_MILLISECONDS = 1000;

/** The request or connection on whose behalf a call is made. */
export interface Sender {
  call(batch: Uint8Array): Promise<Uint8Array>;
  waitUntil(work: Promise<unknown>): void;
}

export interface Member {
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

class Batch {
  readonly openedAt = Date.now();
  readonly entries: Uint8Array[] = [];
  readonly members: Member[] = [];
  bytes = 0;

  accepts(commands: Uint8Array): boolean {
    return (
      this.bytes + commands.length <= BATCH_BYTES_MAX && Date.now() - this.openedAt < ABANDONED_MILLISECONDS
    );
  }

  add(commands: Uint8Array, member: Member): void {
    this.entries.push(commands);
    this.members.push(member);
    this.bytes += commands.length;
  }

  async send(sender: Sender): Promise<void> {
    try {
      const outcomes = new ByteReader(
        await sender.call(encodeBatch(this.entries.splice(0), Reservation.isCrowded)),
      );
      for (const member of this.members) member.resolve(readOutcome(outcomes));
    } catch (error) {
      for (const member of this.members) member.reject(error);
    }
  }
}

export class Batcher {
  private gathering: Batch | undefined = undefined;
  /** The newest batch's call, until it is answered. */
  private latest: Promise<void> | undefined = undefined;

  submit(commands: Uint8Array, member: Member, sender: Sender): void {
    if (this.gathering?.accepts(commands)) {
      this.gathering.add(commands, member);
      return;
    }
    const batch = new Batch();
    batch.add(commands, member);
    const sent: Promise<void> = this.sendInTurn(batch, sender).then(() => {
      if (this.latest === sent) this.latest = undefined;
    });
    this.latest = sent;
    sender.waitUntil(sent);
  }

  private async sendInTurn(batch: Batch, sender: Sender): Promise<void> {
    if (this.latest) {
      this.gathering = batch;
      const turn = Promise.withResolvers<void>();
      const timer = setTimeout(turn.resolve, GATHERING_MILLISECONDS);
      this.latest.then(turn.resolve);
      await turn.promise;
      clearTimeout(timer);
      if (this.gathering === batch) this.gathering = undefined;
    }
    await batch.send(sender);
  }
}
