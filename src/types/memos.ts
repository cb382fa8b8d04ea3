import { toText } from "../bytes/bytes.ts";
import type { Store } from "../storage/store.ts";
import { Witness } from "../storage/witness.ts";
import type { Slot } from "./slot.ts";

/** A key with a longer name gets no memo. */
const NAME_BYTES_MAX = 256;

/**
 * What reads have worked out about keys, kept in the isolate's memory, since a read writes nothing. A memo holds while
 * the pages of its key's record are unchanged, so it suits only what cannot change without a write to that record.
 */
export class Memos<Memo> {
  private readonly countMax: number;
  /** Oldest first. */
  private readonly byName = new Map<string, { witness: Witness; memo: Memo }>();

  constructor(countMax: number) {
    this.countMax = countMax;
  }

  /** For a key that exists. `update` is given the memo if there is one, and returns the one to keep. */
  use(store: Store, slot: Slot, update: (known: Memo | undefined) => Memo): Memo {
    if (slot.treeKey.length > NAME_BYTES_MAX) return update(undefined);
    const { byName } = this;
    const name = toText(slot.treeKey);
    const known = byName.get(name);
    if (known && store.isUnchanged(known.witness)) {
      known.memo = update(known.memo);
      return known.memo;
    }
    const witness = new Witness();
    store.addToWitness(witness, slot.treeKey, slot.record);
    const memo = update(undefined);
    byName.set(name, { witness, memo });
    if (byName.size > this.countMax) byName.delete(byName.keys().next().value as string);
    return memo;
  }
}
