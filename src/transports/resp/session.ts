/** One client's conversation in RESP, whatever carries its bytes. Commands on the connection itself go to handlers/. */
import { isSameSecret } from "../../access/signer.ts";
import { fromText } from "../../bytes/bytes.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import type { Command } from "../../commands/command.ts";
import { resolve } from "../../commands/table.ts";
import { Arguments } from "../../protocol/arguments.ts";
import { notInTransaction, ReplyError } from "../../protocol/errors.ts";
import { argumentsOf } from "../../protocol/items.ts";
import { OK, type Protocol, type Reply } from "../../protocol/reply.ts";
import { errorReply, RespWriter } from "../../protocol/resp-writer.ts";
import { Agenda, Dispatch, GATHERED_BYTES_MAX, OK_LINE } from "../../routing/agenda.ts";
import type { Listener } from "../../routing/blocked.ts";
import type { Link } from "../../routing/link.ts";
import { type Audience, Listening, type SavedListening } from "../../routing/listening.ts";
import { Pipeline } from "../../routing/pipeline.ts";
import { QueuedCommands, type SavedQueue } from "../../routing/queued-commands.ts";
import { Forwarded, type Handler, NO_REPLY } from "./handlers/handler.ts";
import { handlers } from "./handlers/index.ts";
import { asPushes, changesSubscriptions, notWhileSubscribed, subscribedPing } from "./handlers/listening.ts";
import { type ConnectionState, newConnectionState, newSubscriberId } from "./state.ts";

const QUEUED_LINE = fromText("+QUEUED\r\n").slice();

const scratch = new RespWriter(1024);

/** A reply, or what to send the shards for one. */
type Answer = Uint8Array | Forwarded;

/** What a transport gives a session. */
export interface Client extends Listener {
  /** The link that a token opens, if it is a good one. */
  admit(token: string): Link | undefined;
  /** Sends replies. Returns something to wait for if the client is behind. */
  send(replies: Uint8Array): Promise<void> | undefined;
  /** Sends messages and the like, and resolves when the client can take more. */
  sendEvents(events: Uint8Array): Promise<void>;
  hangUp: Audience["hangUp"];
  /** Set once nothing more of it may run: it has left while it was blocked, or can be sent nothing. */
  readonly isGone: boolean;
}

/** All that a session is between commands, as data that `structuredClone` can copy. It holds the token. */
export interface SavedSession {
  readonly state: ConnectionState;
  readonly queue?: SavedQueue;
  readonly listening?: SavedListening;
}

export class Session {
  readonly client: Client;
  readonly state: ConnectionState;
  /** Follows the state's token and protocol. */
  link: Link | undefined = undefined;
  readonly queue: QueuedCommands;
  /** Set while the client subscribes or monitors. */
  listening: Listening | undefined = undefined;
  hasQuit = false;
  /** What waits for `flush`: items, and after them, commands of the SUBSCRIBE family. */
  readonly agenda = new Agenda();
  readonly changes = new ByteWriter(0);
  private readonly args = new Arguments();

  constructor(client: Client, saved?: SavedSession) {
    this.client = client;
    this.state = saved?.state ?? newConnectionState();
    this.queue = new QueuedCommands(saved?.queue);
    if (this.state.token !== undefined) this.use(client.admit(this.state.token));
    if (saved?.listening && this.link)
      this.listening = Listening.restore(this.link, this.audience, saved.listening);
  }

  /** Call it after `flush`. Any subscriber must be parked. */
  save(): SavedSession {
    return { state: this.state, queue: this.queue.save(), listening: this.listening?.save() };
  }

  /**
   * Takes whole commands. If `mayBeLocal` is false, none of them has the connection as its scope. Await any result.
   * There is none where nothing need be sent yet, since MULTI and EXEC come at the rate of commands.
   */
  receive(commands: Uint8Array, mayBeLocal: boolean): Promise<void> | undefined {
    if (this.changes.length > 0 && !mayBeLocal) return this.flush().then(() => this.receive(commands, false));
    if (mayBeLocal || this.state.transaction !== "none" || !this.link || this.isInSubscribedMode)
      return this.receiveEach(commands, 0);
    if (!this.hasGathered) return this.forward(new Dispatch(commands));
    return this.gather(new Forwarded(commands));
  }

  get hasGathered(): boolean {
    return this.agenda.bytes + this.changes.length > 0;
  }

  /** Runs what has been received. Call it before waiting for more. */
  async flush(): Promise<void> {
    // Taken first, or after a failure a later flush would answer them in the place of the items.
    const changes = this.changes.length > 0 && this.changes.takeOwned();
    if (this.agenda.bytes > 0) {
      const dispatch = this.agenda.take();
      await (this.link ? this.forward(dispatch) : this.send(dispatch.edit(dispatch.items.slice())));
    }
    if (changes) await this.changeListening(changes, false);
  }

  /** A token that is refused leaves the connection as it was. */
  logIn(token: string | undefined): void {
    if (this.listening && !isSameSecret(token ?? "", this.state.token as string)) {
      throw new ReplyError("ERR a connection that subscribes or monitors cannot change its token");
    }
    const link = token === undefined ? undefined : this.client.admit(token);
    if (!link) throw new ReplyError("WRONGPASS invalid username-password pair or user is disabled.");
    this.state.token = token;
    this.use(link);
  }

  logOut(): void {
    this.state.token = undefined;
    this.use(undefined);
  }

  speak(protocol: Protocol): void {
    if (protocol === this.state.protocol) return;
    this.state.protocol = protocol;
    this.use(this.link);
  }

  /** Runs MONITOR, or commands of the SUBSCRIBE family, and sends their replies. */
  async changeListening(commands: Uint8Array, isMonitor: boolean): Promise<void> {
    if (this.client.isGone) return;
    this.listening ??= new Listening(this.link as Link, this.audience, newSubscriberId(this.state));
    const { listening, client } = this;
    try {
      await listening.change(commands, isMonitor, (refusal) => client.send(errorReply(refusal)));
    } finally {
      if (!listening.isSubscribed && !listening.isMonitoring) await this.stopListening();
    }
  }

  async stopListening(): Promise<void> {
    const { listening } = this;
    this.listening = undefined;
    await listening?.close();
  }

  /** Ends the watches too. */
  endTransaction(): void {
    this.state.transaction = "none";
    this.state.queued = 0;
    this.state.hasQueuedLocal = false;
    this.queue.clear();
  }

  /** The reply to a queued command, if the connection is its scope. Only EXEC forwards, and it is never queued. */
  answerQueued(command: Uint8Array): Uint8Array | Promise<Uint8Array> | undefined {
    const args = argumentsOf(command);
    const handler = handlers[resolve(args).name];
    return handler && (this.answer(handler, args, command) as Uint8Array | Promise<Uint8Array>);
  }

  /** RESP2 cannot tell a message from a reply, so it allows a subscriber only a few commands. */
  private get isInSubscribedMode(): boolean {
    return this.listening?.isSubscribed === true && this.state.protocol === 2;
  }

  private get audience(): Audience {
    const { client, state } = this;
    return {
      deliver: (events) => client.sendEvents(state.protocol === 2 ? events : asPushes(events)),
      hangUp: (reason) => client.hangUp(reason),
    };
  }

  private receiveEach(commands: Uint8Array, from: number): Promise<void> | undefined {
    const { args } = this;
    for (let start = from; start < commands.length; ) {
      const end = args.load(commands, start);
      if (this.changes.length > 0 && !changesSubscriptions(args))
        return this.flush().then(() => this.receiveEach(commands, start));
      const answer = this.answerTo(
        end - start === commands.length ? commands : commands.subarray(start, end),
        args,
      );
      const waiting =
        answer instanceof Promise ? answer.then((given) => this.gather(given)) : this.gather(answer);
      if (waiting) return waiting.then(() => this.receiveEach(commands, end));
      start = end;
    }
    args.unload();
    return undefined;
  }

  private gather(answer: Answer): Promise<void> | undefined {
    const { agenda } = this;
    const isReply = answer instanceof Uint8Array;
    const bytes = isReply ? answer : answer.item;
    if (bytes.length >= GATHERED_BYTES_MAX)
      return this.flush().then(() => (isReply ? this.client.send(bytes) : this.forward(new Dispatch(bytes))));
    if (isReply) agenda.addReply(bytes);
    else agenda.addCommands(bytes);
    return agenda.bytes + this.changes.length > GATHERED_BYTES_MAX ? this.flush() : undefined;
  }

  private async forward(dispatch: Dispatch): Promise<void> {
    const { client } = this;
    const pipeline = new Pipeline(this.link as Link, client, dispatch.items);
    while (!pipeline.done && !client.isGone) {
      const backlog = this.send(dispatch.edit(await pipeline.next()));
      if (backlog) await backlog;
    }
  }

  private send(pieces: readonly Uint8Array[]): Promise<void> | undefined {
    let backlog: Promise<void> | undefined;
    for (const piece of pieces) backlog = this.client.send(piece);
    return backlog;
  }

  /** What takes a command's place: itself, its reply, or a whole transaction. */
  private answerTo(bytes: Uint8Array, args: Arguments): Answer | Promise<Answer> {
    let handler: Handler | undefined;
    try {
      const command = resolve(args);
      handler = handlers[command.name];
      if (!this.link && !handler?.isOpen) throw new ReplyError("NOAUTH Authentication required.");
      if (this.isInSubscribedMode) {
        if (command.name === "PING") handler = subscribedPing;
        if (!handler?.worksSubscribed) throw notWhileSubscribed(command.name);
      }
      if (this.state.transaction !== "none" && !handler?.skipsQueue)
        return this.enqueue(bytes, command, args);
    } catch (error) {
      return this.refuse(args, error);
    }
    if (!handler) return new Forwarded(bytes);
    if (handler.changesCaller && this.agenda.hasCommands)
      return this.flush().then(() => this.answer(handler, args, bytes));
    return this.answer(handler, args, bytes);
  }

  private enqueue(bytes: Uint8Array, command: Command, args: Arguments): Uint8Array {
    const isLocal = command.scope === "connection";
    if (isLocal && handlers[command.name].refusesQueue) throw notInTransaction();
    if (isLocal) this.queue.addItem(bytes);
    else this.queue.add(bytes, command, args, (this.link as Link).caller);
    this.state.queued++;
    this.state.hasQueuedLocal ||= isLocal;
    return QUEUED_LINE;
  }

  /** A command that is refused before it runs dooms the transaction, or if it is EXEC, ends it. */
  private refuse(args: Arguments, error: unknown): Uint8Array {
    if (error instanceof ReplyError && args.is(0, "EXEC")) {
      this.endTransaction();
      const reason = error.message.replace(/^ERR /, "");
      return errorReply(new ReplyError(`EXECABORT Transaction discarded because of: ${reason}`));
    }
    if (this.state.transaction === "open") this.state.transaction = "doomed";
    return errorReply(error);
  }

  private answer(handler: Handler, args: Arguments, bytes: Uint8Array): Answer | Promise<Answer> {
    try {
      const result = handler.run(this, args, bytes);
      if (result instanceof Promise) return result.then((given) => this.encode(given)).catch(errorReply);
      return this.encode(result);
    } catch (error) {
      return errorReply(error);
    }
  }

  private encode(result: Reply | Forwarded): Answer {
    if (result === OK) return OK_LINE;
    if (result === NO_REPLY) return NO_REPLY.bytes;
    if (result instanceof Forwarded) return result;
    scratch.clear().protocol = this.state.protocol;
    return scratch.reply(result).take();
  }

  private use(link: Link | undefined): void {
    const { protocol } = this.state;
    this.link?.reservation.hold(0);
    this.link?.rest();
    this.link = link && link.caller.protocol !== protocol ? link.fork({ ...link.caller, protocol }) : link;
  }
}
