/**
 * Large requests and replies take turns, so that together they fit the isolate's memory. Each is copied several
 * times on its way, and one of the largest size leaves room for no other.
 */
import { REQUEST_BYTES_MAX } from "../limits.ts";
import { SMALL_BYTES_MAX } from "../shard/messages.ts";

const RESERVED_BYTES_MAX = REQUEST_BYTES_MAX;

/** A reservation that is not renewed lapses, so that a stalled or killed client cannot hold up the rest. */
const LEASE_MILLISECONDS = 3000;

/** Polling keeps each waiter in its own request's context. */
const POLL_MILLISECONDS = 4;

/** Oldest first. */
const reservations = new Set<Reservation>();

/** One request's or connection's share of that memory. */
export class Reservation {
  private bytes = 0;
  private lapsesAt = 0;

  /** Whether a large reply that came unannounced might not fit. */
  static get isCrowded(): boolean {
    return reservations.size > 0 && Reservation.bytesBefore(undefined) > RESERVED_BYTES_MAX / 4;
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

  /** As `hold`, for bytes that are yet to come. Await any result before fetching them. */
  reserve(bytes: number): Promise<void> | undefined {
    this.hold(bytes);
    return this.bytes > 0 ? this.waitForTurn() : undefined;
  }

  renew(): void {
    if (this.bytes === 0) return;
    this.lapsesAt = Date.now() + LEASE_MILLISECONDS;
    reservations.add(this);
  }

  /** The oldest never waits. */
  private async waitForTurn(): Promise<void> {
    for (;;) {
      const earlier = Reservation.bytesBefore(this);
      if (earlier === 0 || earlier + this.bytes <= RESERVED_BYTES_MAX) return;
      await scheduler.wait(POLL_MILLISECONDS);
      this.renew();
    }
  }
}
