/** A request that is killed gives no notice, so its share lapses unless it is set again within this time. */
const LEASE_MILLISECONDS = 60_000;

/** One connection's part of a tally. */
export class Share {
  bytes = 0;
  lapsesAt = 0;
}

/** Bytes that an isolate's connections have waiting, against a limit for them all. */
export class Tally {
  private readonly limit: number;
  private readonly shares = new Set<Share>();
  private total = 0;

  constructor(limit: number) {
    this.limit = limit;
  }

  set(share: Share, bytes: number): void {
    this.total += bytes - share.bytes;
    if (bytes === 0) this.shares.delete(share);
    else this.shares.add(share);
    share.bytes = bytes;
    if (bytes > 0) share.lapsesAt = Date.now() + LEASE_MILLISECONDS;
  }

  /** Whether it is over the limit, or would be with `more`. */
  isOver(more = 0): boolean {
    if (this.total + more <= this.limit) return false;
    const now = Date.now();
    for (const share of this.shares) if (share.lapsesAt < now) this.set(share, 0);
    return this.total + more > this.limit;
  }
}
