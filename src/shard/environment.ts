/** What a shard takes from the world, besides SQL. A simulation can supply its own. */
export interface Environment {
  /** In Unix milliseconds. */
  now(): number;
  /** Uniform in [0, 1). */
  random(): number;
  /** Calls `action` later, unless the returned function is called first. */
  after(milliseconds: number, action: () => void): () => void;
  /** Reports an exception that is a bug or a storage fault. */
  report(error: unknown): void;
}
