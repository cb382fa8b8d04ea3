/** A client's MULTI and WATCH, which the Worker keeps until EXEC sends them as one item. */
import { ByteWriter } from "../bytes/writer.ts";
import { checkRights, type Rights } from "../commands/access.ts";
import type { Command } from "../commands/command.ts";
import { giveReply, runTransaction } from "../commands/transactions.ts";
import { REQUEST_BYTES_MAX } from "../limits.ts";
import type { Arguments } from "../protocol/arguments.ts";
import { notInTransaction, requestTooLarge } from "../protocol/errors.ts";
import { eachItem, internalCommandOf, isAnswered, transientItemOf } from "../protocol/items.ts";
import { type StartedWatches, Watching } from "./watching.ts";

/** A queue keeps a small buffer from one transaction to the next, since making one is slow. */
const QUEUE_BYTES = 128;

export interface SavedQueue {
  readonly items: Uint8Array;
  readonly watches: StartedWatches;
}

/** Refuses what Redis refuses before EXEC. `command` is what `args` resolved to. */
export function checkQueueable(command: Command, args: Arguments, rights: Rights): void {
  if (command.scope === "connection") throw notInTransaction();
  checkRights(rights, command, args);
}

export class QueuedCommands {
  readonly watching: Watching;
  private readonly items = new ByteWriter(QUEUE_BYTES);

  constructor(saved?: SavedQueue) {
    if (saved) this.items.bytes(saved.items);
    this.watching = new Watching(saved?.watches);
  }

  get bytes(): number {
    return this.items.length + this.watching.bytes;
  }

  save(): SavedQueue {
    return { items: this.items.view().slice(), watches: this.watching.started };
  }

  clear(): void {
    this.items.clear();
    this.watching.clear();
  }

  add(item: Uint8Array, command: Command, args: Arguments, rights: Rights): void {
    checkQueueable(command, args, rights);
    this.addItem(item);
  }

  addItem(item: Uint8Array): void {
    if (this.bytes + item.length > REQUEST_BYTES_MAX) throw requestTooLarge();
    this.items.bytes(item);
  }

  toItem(commands: Uint8Array = this.items.view()): Uint8Array {
    const args = [runTransaction.name, commands];
    const { started } = this.watching;
    if (started.size > 0) for (const watch of started.values()) args.push(...watch);
    return transientItemOf(args);
  }

  /** As `toItem`, with a reply in the place of each command for which `answer` has one. */
  async toItemAnswering(
    answer: (command: Uint8Array) => Uint8Array | Promise<Uint8Array> | undefined,
  ): Promise<Uint8Array> {
    const commands = new ByteWriter(this.items.length);
    for (const item of eachItem(this.items.view())) {
      const reply = await answer(item);
      commands.bytes(
        reply && !isAnswered(reply) ? internalCommandOf([giveReply.name, reply]) : (reply ?? item),
      );
      if (commands.length > REQUEST_BYTES_MAX) throw requestTooLarge();
    }
    return this.toItem(commands.view());
  }
}
