/** Bugs that the simulation must catch. Each replaces one method of the real code. */
import { Gate } from "../../src/shard/gate.ts";
import { Membership } from "../../src/shard/membership.ts";
import { Runner } from "../../src/shard/runner.ts";
import { operations } from "../../src/shard/spanning/operations.ts";
import { Participant } from "../../src/shard/spanning/participant.ts";
import type { Step } from "../../src/shard/spanning/protocol.ts";
import { Ledger } from "../../src/storage/ledger.ts";
import { Pager } from "../../src/storage/pager.ts";
import { Receipts } from "../../src/types/receipts.ts";
import { Watches } from "../../src/types/watches.ts";

export interface Bug {
  readonly name: string;
  readonly symptom: RegExp;
  /** Returns what takes it out again. */
  plant(): () => void;
}

// biome-ignore lint/suspicious/noExplicitAny: a bug reaches into private fields
type Replacement = (self: any, original: (...args: unknown[]) => any, ...args: any[]) => unknown;

function bug(
  name: string,
  symptom: RegExp,
  owner: object,
  method: string,
  replacement: Replacement = () => {},
): Bug {
  return {
    name,
    symptom,
    plant() {
      const original = Reflect.get(owner, method);
      if (!original) throw new Error(`There is no method ${method} to replace`);
      Reflect.set(owner, method, function (this: unknown, ...args: unknown[]) {
        return replacement(this, original.bind(this), ...args);
      });
      return () => Reflect.set(owner, method, original);
    },
  };
}

const WRONG_HISTORY = /not strictly serializable/;

/** A step that has lost its lease just takes the lock again. */
const withoutLease: Replacement = async (_, step, message: Step) => {
  const answer = await step(message);
  return answer.kind === "lost" ? step({ ...message, lease: undefined }) : answer;
};

/** The transaction that each participant has last let go of early. */
const released = new WeakMap<Participant, string>();

export const BUGS: readonly Bug[] = [
  bug("a checkpoint does not wait for its pages", /damaged/, Pager.prototype, "payDownTo", (self) =>
    self.owed.clear(),
  ),
  bug("a lease is not checked", WRONG_HISTORY, Participant.prototype, "step", withoutLease),
  bug(
    "readers do not wait to vote",
    WRONG_HISTORY,
    Participant.prototype,
    "step",
    async (self, step, message: Step) => {
      const { db, store } = self.context.runner;
      if (message.operation === "vote" && released.get(self) === message.transaction)
        return { kind: "done", lease: message.lease, result: "unchanged" };
      const answer = await withoutLease(self, step, message);
      released.delete(self);
      if (message.operation === "run" && db.shard !== message.coordinator && !store.hasUncommitted) {
        released.set(self, message.transaction);
        self.finish(message.transaction, false);
      }
      return answer;
    },
  ),
  bug("the decision is not stored", WRONG_HISTORY, Membership.prototype, "decide"),
  bug("a restart forgets what is prepared", WRONG_HISTORY, Ledger.prototype, "open", (self, open) => {
    const { preparedNote } = self;
    open();
    self.preparedNote = preparedNote;
  }),
  bug("batches pass a held gate", WRONG_HISTORY, Gate.prototype, "pass", async (_self, _pass, work) =>
    work(),
  ),
  bug("a write does not end a watch", WRONG_HISTORY, Watches.prototype, "end"),
  bug("an idempotency key is forgotten", WRONG_HISTORY, Receipts.prototype, "keep"),
  bug(
    "a lock outlives its coordinator",
    /waits for ever|no answer in time/,
    Participant.prototype,
    "checkLater",
  ),
  bug("a key from another shard wakes nobody", /not woken/, Runner.prototype, "noteChange"),
  bug("borrowed keys stay", /outside the shard's range/, operations, "dropBorrowed"),
];
