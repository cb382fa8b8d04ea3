/**
 * Large requests and replies take turns, so that together they fit the isolate's memory. Each is copied several
 * times on its way, and one of the largest size leaves room for no other.
 */
import { MIB, REQUEST_BYTES_MAX } from "../limits.ts";
import type { Clock } from "../shard/environment.ts";
import { type Room, SMALL_BYTES_MAX } from "../shard/messages.ts";
import { Holding } from "./holding.ts";

const RESERVED_BYTES_MAX = REQUEST_BYTES_MAX;

/** With what clients hold (holding.ts). */
const RESERVED_AND_HELD_BYTES_MAX = RESERVED_BYTES_MAX + 4 * MIB;

/** A reservation that is not renewed lapses, so that a stalled or killed client cannot hold up the rest. */
const LEASE_MILLISECONDS = 3000;

const PROMISE_MILLISECONDS = 60_000;

/** Polling keeps each waiter in its own request's context. */
const POLL_MILLISECONDS = 4;

/** After a long command on the same thread every client seems to have stalled, so they get this long to move. */
const PATIENT_POLLS = 25;

/** Oldest first. */
const reservations = new Set<Reservation>();

/** When the call that may bring a reply of any size is given up for lost, or 0 if there is none. */
let promiseLapsesAt = 0;

/** One request's or connection's share of that memory. */
export class Reservation {
  private bytes = 0;
  private lapsesAt = 0;

  /** Whether a large reply that came unannounced might not fit. */
  static get isCrowded(): boolean {
    const reserved = reservations.size > 0 ? Reservation.bytesBefore(undefined) : 0;
    return reserved + Holding.total > RESERVED_BYTES_MAX / 4;
  }

  /** The room to tell a shard of. Only one call at a time has "ample", and must be followed by `answered`. */
  static roomForCall(): Room {
    if (Reservation.isCrowded) return "short";
    const now = Date.now();
    if (now < promiseLapsesAt) return "promised";
    promiseLapsesAt = now + PROMISE_MILLISECONDS;
    return "ample";
  }

  static answered(room: Room): void {
    if (room === "ample") promiseLapsesAt = 0;
  }

  private static bytesBefore(last: Reservation | undefined): number {
    const now = Date.now();
    let bytes = 0;
    for (const reservation of reservations) {
      if (reservation === last) break;
      if (reservation.lapsesAt < now) reservations.delete(reservation);
      else bytes += reservation.bytes;
    }
    return bytes;
  }

  /** Notes the bytes that are in memory already. Small amounts, 0 among them, give the share up. */
  hold(bytes: number): void {
    if (bytes > SMALL_BYTES_MAX) {
      this.bytes = bytes;
      this.renew();
    } else if (this.bytes > 0) {
      this.bytes = 0;
      reservations.delete(this);
    }
  }

  /** As `hold`, for bytes that are yet to come. Await any result before fetching them. They include `own`. */
  reserve(bytes: number, own?: Holding): Promise<void> | undefined {
    this.hold(bytes);
    return this.bytes > 0 ? this.waitForTurn(own) : undefined;
  }

  renew(): void {
    if (this.bytes === 0) return;
    this.lapsesAt = Date.now() + LEASE_MILLISECONDS;
    reservations.add(this);
  }

  /** Keeps the share for as long as a call to a shard takes. */
  during<Result>(call: Promise<Result>, clock: Clock): Promise<Result> {
    if (this.bytes === 0) return call;
    const renew = (): void => {
      this.renew();
      stop = clock.after(LEASE_MILLISECONDS / 3, renew);
    };
    let stop = clock.after(LEASE_MILLISECONDS / 3, renew);
    return call.finally(() => stop());
  }

  /** The oldest waits only for clients, which move or are dropped. */
  private async waitForTurn(own: Holding | undefined): Promise<void> {
    for (let polls = 0; ; polls++) {
      const earlier = Reservation.bytesBefore(this);
      if (earlier === 0 || earlier + this.bytes <= RESERVED_BYTES_MAX) {
        const room = Math.max(0, RESERVED_AND_HELD_BYTES_MAX - earlier - this.bytes);
        if (Holding.total - (own?.bytes ?? 0) <= room) return;
        if (polls > PATIENT_POLLS && earlier === 0) Holding.dropStalled(room, own);
      }
      if (own) own.isWaiting = true;
      await scheduler.wait(POLL_MILLISECONDS);
      if (own) own.isWaiting = false;
      this.renew();
    }
  }
}
