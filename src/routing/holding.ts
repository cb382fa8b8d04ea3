/**
 * Memory that only a client can set free: replies that it has yet to read, a command that it has half sent, an open
 * MULTI. The isolate's clients share one allowance, as with Redis's `maxmemory-clients`.
 *
 * What is announced waits for room (reservation.ts), and clients that have stalled are dropped to make it. If the
 * allowance is passed all the same, those that have been still for longest are dropped at once.
 */
import { CLIENT_BYTES_MAX, KIB, MOVING_PART, STALLED_CLIENT_MILLISECONDS } from "../limits.ts";

/** Less than this is part of what any connection takes. */
const COUNTED_BYTES_MIN = 8 * KIB;

/** One whose request was killed stays until it is dropped. */
const holdings = new Set<Holding>();

const bytesOf = (group: readonly Holding[]): number => group.reduce((sum, { bytes }) => sum + bytes, 0);

export class Holding {
  static total = 0;
  bytes = 0;
  /** Set while it is the client's turn that has not come, and so no fault of its own that it is still. */
  isWaiting = false;
  private movedAt = 0;
  private isDropped = false;
  private readonly onDrop: () => void;
  private signalDrop: (() => void) | undefined = undefined;

  /** `onDrop` must let go of the memory. It is called in the context of the client's own request. */
  constructor(onDrop: () => void) {
    this.onDrop = onDrop;
  }

  /**
   * Drops clients that have stalled, largest first, until the others hold no more than `bytes`. Those that wait for a
   * turn go only if they hold too much by themselves, since then nobody's would come.
   */
  static dropStalled(bytes: number, spared: Holding | undefined): void {
    const others = [...holdings].filter((holding) => holding !== spared);
    const waiting = others.filter(({ isWaiting }) => isWaiting);
    const free = others.filter(({ isWaiting }) => !isWaiting);
    Holding.dropStalledOf(waiting, bytes);
    Holding.dropStalledOf(free, bytes - bytesOf(waiting));
  }

  private static dropStalledOf(group: Holding[], bytes: number): void {
    const since = Date.now() - STALLED_CLIENT_MILLISECONDS;
    let held = bytesOf(group);
    for (const holding of group.sort((left, right) => right.bytes - left.bytes)) {
      if (held <= bytes || holding.movedAt > since) continue;
      held -= holding.bytes;
      holding.drop();
    }
  }

  /** Notes what the client holds now, and when it last moved, if that is not now. */
  set(bytes: number, movedAt?: number): void {
    if ((bytes < COUNTED_BYTES_MIN && this.bytes === 0) || this.isDropped) return;
    this.count(bytes < COUNTED_BYTES_MIN ? 0 : bytes);
    if (this.bytes === 0) return;
    this.movedAt = movedAt ?? Date.now();
    holdings.add(this);
    if (!this.signalDrop) new Promise<void>((resolve) => (this.signalDrop = resolve)).then(this.onDrop);
    if (Holding.total <= CLIENT_BYTES_MAX) return;
    for (const holding of [...holdings].sort((left, right) => left.movedAt - right.movedAt))
      if (Holding.total > CLIENT_BYTES_MAX && holding !== this) holding.drop();
  }

  private drop(): void {
    this.count(0);
    this.isDropped = true;
    this.signalDrop?.();
  }

  private count(bytes: number): void {
    Holding.total += bytes - this.bytes;
    this.bytes = bytes;
    if (bytes === 0) holdings.delete(this);
  }
}

/** Tells a request that is arriving from one that only trickles in, and so counts as still. */
export class Pace {
  movedAt = 0;
  private heldBytes = 0;
  private movedBytes = 0;

  add(bytes: number): void {
    this.movedBytes += bytes;
  }

  /** Given the memory that the client takes now: whether it has come far enough since this was last true. */
  hasMoved(heldBytes: number): boolean {
    if (this.movedBytes + Math.abs(heldBytes - this.heldBytes) < heldBytes * MOVING_PART) return false;
    this.heldBytes = heldBytes;
    this.movedBytes = 0;
    this.movedAt = Date.now();
    return true;
  }

  /** Notes that it has let go of all but `heldBytes`, so that its next request needs a turn of its own. */
  keep(heldBytes: number): void {
    this.heldBytes = Math.min(this.heldBytes, heldBytes);
  }

  /** The time that it waits for its turn does not count against it. */
  async excuse(turn: Promise<void> | undefined): Promise<void> {
    await turn;
    this.movedAt = Date.now();
  }
}
