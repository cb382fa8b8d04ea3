/** A client of the simulated database, which writes what it sends and receives into the history. */
import { encodeCommands } from "../../scripts/support/resp-client.ts";
import { NULL_ARRAY, type Reply, ReplyParser, RespError } from "../../src/cli/resp-parser.ts";
import { KEPT_REPLY_BYTES_MAX } from "../../src/limits.ts";
import { ERROR_MARK } from "../../src/protocol/resp-writer.ts";
import { FanOut } from "../../src/routing/fan-out.ts";
import { onceItem } from "../../src/routing/idempotency.ts";
import { UnknownOutcomeError } from "../../src/routing/link.ts";
import { runItem } from "../../src/routing/pipeline.ts";
import { Session } from "../../src/transports/resp/session.ts";
import { describe, type Operation } from "./checker.ts";
import type { Isolate } from "./cluster.ts";
import type { Answer, Words } from "./model.ts";
import { packed } from "./model-commands.ts";
import type { World } from "./world.ts";

/** Longer than a Worker gathers a batch. */
const GATHERING_MILLISECONDS = 20;

const UNDONE = "-changed nothing";

/** The word "#7*5000" stands for 5,000 bytes that repeat it, so that the model need not hold large values. */
const LARGE_VALUE = /^#\d+\*(\d+)/;

function expanded(word: string): string | Buffer {
  const large = LARGE_VALUE.exec(word);
  return large ? Buffer.alloc(Number(large[1]), `${word} `) : word;
}

function encoded(commands: readonly Words[]): Uint8Array {
  return new Uint8Array(encodeCommands(commands.map((words) => words.map(expanded))));
}

function contracted(bytes: Buffer): string {
  const word = LARGE_VALUE.exec(bytes.toString("latin1", 0, 32))?.[0];
  if (!word) return bytes.toString();
  return bytes.equals(expanded(word) as Buffer) ? word : `${word}, damaged`;
}

function answerOf(reply: Reply): Answer {
  if (reply instanceof RespError)
    return reply.message.includes("changed nothing") ? UNDONE : `-${reply.message.split(" ")[0]}`;
  if (Array.isArray(reply)) return reply.map(answerOf);
  if (Buffer.isBuffer(reply)) return contracted(reply);
  return reply === NULL_ARRAY ? null : (reply as Answer);
}

/** Takes out what Redis leaves open, and what the model does not have. */
function normalized([name, ...args]: Words, answer: Answer): Answer {
  if (name === "INFO" && answer !== UNDONE) return Number(/keys=(\d+)/.exec(answer as string)?.[1] ?? 0);
  if (!Array.isArray(answer)) return answer;
  if (name === "SHARD") return answer.reduce((sum, fields) => sum + fields[fields.indexOf("keys") + 1], 0);
  if (name === "KEYS" || name === "SUNION") return answer.toSorted();
  if (name !== "EXEC" && !name.startsWith("EVAL")) return answer;
  let at = name === "EXEC" ? 1 : 2 + Number(args[1]);
  return answer.map((each) => {
    const words = args.slice(at + 1, at + 1 + Number(args[at]));
    at += words.length + 1;
    return normalized(words, each);
  });
}

/** One operation, and the commands that it takes. The last one's reply is the operation's. */
export interface Request {
  readonly words: Words;
  readonly commands: readonly Words[];
}

export const plain = (...words: Words): Request => ({ words, commands: [words] });

export const transaction = (commands: readonly Words[], isWatching: boolean): Request => ({
  words: ["EXEC", isWatching ? "1" : "0", ...packed(commands)],
  commands: [["MULTI"], ...commands, ["EXEC"]],
});

export class Client {
  /** The words of the operations whose outcome was unknown. */
  readonly doubts = new Set<string>();
  private readonly name: string;
  private readonly world: World;
  private readonly isolate: Isolate;
  private readonly history: Operation[];
  private session: Session | undefined = undefined;
  private hasLeft = false;
  private leaving = Promise.withResolvers<void>();
  private onReplies: (replies: Uint8Array) => void = () => undefined;

  constructor(name: string, world: World, isolate: Isolate, history: Operation[]) {
    this.name = name;
    this.world = world;
    this.isolate = isolate;
    this.history = history;
  }

  /** The answer, unless the outcome is unknown or the command was undone. */
  async call(...words: Words): Promise<Answer | undefined> {
    return (await this.pipeline([plain(...words)]))[0];
  }

  pipeline(requests: readonly Request[]): Promise<(Answer | undefined)[]> {
    return this.record(
      requests,
      () => true,
      async (bytes) => {
        this.session ??= this.connect();
        await this.session.receive(bytes, true);
        await this.session.flush();
        this.session.link?.reservation.hold(0);
      },
    );
  }

  /** As over HTTP, with order only among the commands that share a key. */
  async fanOut(commands: readonly Words[], isKey: (word: string) => boolean): Promise<void> {
    await this.record(
      commands.map((words) => plain(...words)),
      (earlier, later) => earlier.some((word) => isKey(word) && later.includes(word)),
      async (bytes) => {
        for (const source = new FanOut(this.isolate.openLink(this.name), undefined, bytes); !source.done; )
          this.onReplies(await source.next());
      },
    );
  }

  /** As over HTTP with an idempotency key: sent again until it has a reply, it is still one operation. */
  async once(key: string, commands: readonly Words[]): Promise<void> {
    const { words } = transaction(commands, false);
    const send = async (): Promise<void> => {
      for (let lost: Uint8Array | undefined; ; ) {
        const link = this.isolate.openLink(this.name);
        const item = onceItem(encoded(commands), key, link.caller, true) as Uint8Array;
        const reply = await runItem(link, item).catch(
          (error) => void this.world.noteFailure(this.name, error.message),
        );
        link.reservation.hold(0);
        // A reply may also be lost on its way from the Worker to the client.
        if (reply && reply[0] !== ERROR_MARK && this.world.dice.chance(0.7)) return this.onReplies(reply);
        const error = reply?.[0] === ERROR_MARK ? Buffer.from(reply).toString() : "";
        // A reply that was too large to keep is refused to a repeat. The one that was lost is then the operation's.
        if (error.includes("applied already") && lost && lost.length > KEPT_REPLY_BYTES_MAX)
          return this.onReplies(lost);
        if (error) this.world.noteFailure(this.name, error);
        else lost ??= reply;
        if (this.world.problems.length > 0) return;
        this.world.note(this.name, "sent again with its idempotency key");
      }
    };
    await this.record([plain(...words)], () => true, send);
  }

  /** Closes the connection unless the command has replied in time. */
  async callImpatiently(milliseconds: number, ...words: Words): Promise<void> {
    const stay = this.world.timeline.after(milliseconds, () => {
      this.hasLeft = true;
      this.leaving.resolve();
    });
    await this.call(...words);
    stay();
    if (this.hasLeft) this.disconnect();
  }

  private disconnect(): void {
    this.session?.link?.reservation.hold(0);
    this.session = undefined;
    this.hasLeft = false;
    this.leaving = Promise.withResolvers();
  }

  private connect(): Session {
    const client = {
      admit: () => undefined,
      send: (replies: Uint8Array) => void this.onReplies(replies),
      isGone: false,
      left: () => this.leaving.promise,
      isListening: async () => {
        client.isGone ||= this.session !== session || this.hasLeft;
        return !client.isGone;
      },
    };
    const session = new Session(client);
    session.link = this.isolate.openLink(this.name);
    return session;
  }

  private async record(
    requests: readonly Request[],
    isOrdered: (earlier: Words, later: Words) => boolean,
    send: (bytes: Uint8Array) => Promise<void>,
  ): Promise<(Answer | undefined)[]> {
    const { timeline } = this.world;
    await timeline.sleep(this.world.latency());
    const deliveredBefore = this.isolate.delivered.length;
    const failedReads = () => this.world.reached.get("SQL error at SELECT pages") ?? 0;
    const failedReadsBefore = failedReads();
    const operations: Operation[] = [];
    for (const { words } of requests) {
      const after = operations.filter((earlier) => isOrdered(earlier.words, words));
      const start = timeline.now;
      operations.push({ client: this.name, words, start, end: start, answer: undefined, after });
    }
    this.history.push(...operations.filter(({ words }) => words[1] !== "SPLIT"));
    const awaited = requests.flatMap(({ commands }, index) =>
      commands.map((_, at) => (at === commands.length - 1 ? operations[index] : undefined)),
    );
    const parser = new ReplyParser((reply) => {
      const operation = awaited.shift();
      if (operation) this.finish(operation, normalized(operation.words, answerOf(reply)));
    });
    this.onReplies = (replies) => parser.push(Buffer.from(replies));
    this.world.log(this.name, `sends ${requests.map(({ words }) => words[0]).join(", ")}`);
    try {
      await send(encoded(requests.flatMap(({ commands }) => commands)));
      // With no reply, nothing may have been taken for a client that has left.
      if (awaited.length > 0 && this.hasLeft) this.forget(operations[0], "left while blocked");
      else if (awaited.length > 0) this.world.problems.push(`${this.name} lacks ${awaited.length} replies`);
    } catch (error) {
      if (!(error instanceof UnknownOutcomeError)) throw error;
      this.world.note(this.name, "unknown outcome");
      this.world.noteFailure(this.name, error.message);
      this.disconnect();
      const unanswered = [...requests.keys()].filter((index) => awaited.includes(operations[index]));
      await this.awaitEndOfCalls();
      const batches = this.isolate.delivered.slice(deliveredBefore);
      for (const index of unanswered) this.leaveUnknown(operations[index], requests[index], batches);
      // A failed read stops one command of a batch and not the next, so that any of them may be missing.
      if (failedReads() > failedReadsBefore)
        for (const each of operations) each.after = each.after.filter(({ answer }) => answer !== undefined);
    }
    return operations.map(({ answer }) => answer);
  }

  private finish(operation: Operation, answer: Answer): void {
    operation.end = this.world.timeline.now;
    this.world.log(this.name, describe({ ...operation, answer }));
    if (answer !== UNDONE) {
      operation.answer = answer;
      return;
    }
    this.world.noteFailure(this.name, describe({ ...operation, answer }));
    this.forget(operation, "changed nothing");
  }

  /** With no place in the history, any trace that the operation has left makes some other reply wrong. */
  private forget(operation: Operation, reason: string): void {
    this.world.note(this.name, reason);
    if (this.history.includes(operation)) this.history.splice(this.history.indexOf(operation), 1);
  }

  private async awaitEndOfCalls(): Promise<void> {
    await this.world.timeline.sleep(GATHERING_MILLISECONDS);
    await this.isolate.callsEnded(this.name);
  }

  private leaveUnknown(operation: Operation, { commands }: Request, delivered: readonly Buffer[]): void {
    operation.end = this.world.timeline.now;
    this.world.log(this.name, describe(operation));
    for (const word of operation.words) this.doubts.add(word);
    // A transaction is known by its last command before EXEC.
    const bytes = encoded([commands.at(-2) ?? commands[0]]) as Buffer;
    if (!delivered.some((batch) => batch.includes(bytes))) this.forget(operation, "never reached a shard");
  }
}
