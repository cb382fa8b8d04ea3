import { Random } from "../../scripts/support/random.ts";
import type { Argument } from "../../scripts/support/resp-client.ts";

/** Seeded choices for building random commands. */
export class Dice extends Random {
  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  /** Both ends included. */
  between(least: number, most: number): number {
    return least + this.below(most - least + 1);
  }

  /** The arguments, or none: spread it into a command. */
  maybe(...args: Argument[]): Argument[] {
    return this.chance(0.5) ? args : [];
  }

  /** Between `least` and `most` results of `make`, flattened. */
  several(least: number, most: number, make: () => Argument | Argument[]): Argument[] {
    return Array.from({ length: this.between(least, most) }, make).flat();
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const rest = [...items];
    return items.map(() => rest.splice(this.below(rest.length), 1)[0]);
  }

  bytes(length: number): Buffer {
    const bytes = Buffer.alloc(length);
    for (let index = 0; index < length; index++) bytes[index] = this.below(256);
    return bytes;
  }
}
