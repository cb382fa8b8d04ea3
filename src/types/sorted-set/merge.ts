import { compare } from "../../bytes/bytes.ts";
import { EFFORT, spend } from "../../effort.ts";
import { MERGED_MEMBER_BYTES_MAX, MIB } from "../../limits.ts";
import { ReplyError } from "../../protocol/errors.ts";
import type { Entry, Walk } from "./walks.ts";

/** A walk that stands still keeps a slab alive. Past this many walks, that could add up. */
const ATTACHED_WALKS_MAX = 128;

export type EntryOrder = (left: Entry, right: Entry) => number;

export const byMember: EntryOrder = (left, right) => compare(left.member, right.member);

/** Several walks in order, by default of member, as one. Equal members come in the order of their walks. */
export class Merge {
  private readonly walks: readonly Walk[];
  /** The numbers of the unfinished walks, as a binary heap with the least member first. */
  private readonly heap: number[] = [];
  private readonly entryOrder: EntryOrder;
  private heldBytes = 0;

  constructor(walks: readonly Walk[], entryOrder = byMember) {
    this.walks = walks;
    this.entryOrder = entryOrder;
    for (let index = 0; index < walks.length; index++) if (this.step(walks[index])) this.heap.push(index);
    this.heap.sort((left, right) => this.order(left, right));
  }

  get done(): boolean {
    return this.heap.length === 0;
  }

  /** The number of the walk that stands on the current entry. */
  get index(): number {
    return this.heap[0];
  }

  get current(): Walk {
    return this.walks[this.heap[0]];
  }

  advance(): void {
    const { heap, current } = this;
    this.heldBytes -= current.member.length;
    const sinking = this.step(current) ? heap[0] : (heap.pop() as number);
    if (heap.length === 0) return;
    let place = 0;
    for (let child = 1; child < heap.length; child = 2 * place + 1) {
      if (child + 1 < heap.length && this.order(heap[child + 1], heap[child]) < 0) child++;
      if (this.order(sinking, heap[child]) < 0) break;
      heap[place] = heap[child];
      place = child;
    }
    heap[place] = sinking;
  }

  private order(left: number, right: number): number {
    spend(EFFORT.comparison + (this.walks[left].member.length >> 3));
    return this.entryOrder(this.walks[left], this.walks[right]) || left - right;
  }

  private step(walk: Walk): boolean {
    const found = walk.next();
    if (this.walks.length > ATTACHED_WALKS_MAX) walk.detach?.();
    if (found) this.heldBytes += walk.member.length;
    if (this.heldBytes <= MERGED_MEMBER_BYTES_MAX) return found;
    throw new ReplyError(
      `ERR max merge size exceeded. The limit is ${MERGED_MEMBER_BYTES_MAX / MIB} MiB for one member of each ` +
        "source together: combine fewer keys at a time",
    );
  }
}
