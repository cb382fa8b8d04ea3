import { compare, EMPTY } from "../bytes/bytes.ts";

export interface ShardRange {
  /** The least routing key that the shard owns. It owns all from there up to the next range's start. */
  readonly start: Uint8Array;
  /** The name of its Durable Object: the database's name, a slash, and the shard's number. */
  readonly shard: string;
}

/** A database's keyspace, as ranges of routing keys in order. */
export class ShardMap {
  private readonly ranges: readonly ShardRange[];

  /** A database begins as one shard that owns every key. */
  constructor(database: string) {
    this.ranges = [{ start: EMPTY, shard: `${database}/0` }];
  }

  ownerOf(routingKey: Uint8Array): string {
    return (this.ranges.findLast(({ start }) => compare(start, routingKey) <= 0) as ShardRange).shard;
  }
}
