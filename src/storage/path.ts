export const UNKNOWN_RANK = -1;

/** The way from the root, at depth 0, to a position in a leaf. */
export class Path {
  readonly pages: number[] = [0];
  readonly indexes: number[] = [];
  leafDepth = 0;
  /** The key that the path leads to, while that is known to hold. */
  key: Uint8Array | undefined = undefined;
  /** Whether the position holds that key, rather than being where it would go. */
  found = false;
  /** Whether the path is still right as far as its leaf. */
  holds = false;
  /** Whether it is, and the search before it ended there too. */
  dwells = false;
  /** Whether it was taken from a hint, and so has its leaf and nothing above that. */
  isShort = false;
  /** The rank of the leaf's first entry. */
  leafRank = UNKNOWN_RANK;

  forget(): void {
    this.key = undefined;
    this.holds = this.dwells = false;
    this.leafRank = UNKNOWN_RANK;
  }

  /** Records a leaf's answer to a search. */
  arrive(key: Uint8Array, result: number): this {
    this.indexes[this.leafDepth] = result >> 1;
    this.found = (result & 1) === 1;
    this.key = key;
    this.holds = true;
    return this;
  }

  /** Takes the pages and indexes of a path that is about to be overwritten. */
  follow({ pages, indexes, leafDepth }: Path): this {
    for (let depth = 0; depth <= leafDepth; depth++) {
      this.pages[depth] = pages[depth];
      this.indexes[depth] = indexes[depth];
    }
    this.leafDepth = leafDepth;
    return this;
  }

  get leaf(): number {
    return this.pages[this.leafDepth];
  }

  get index(): number {
    return this.indexes[this.leafDepth];
  }
}
