/** RESP2 over TCP. The connection answers AUTH and QUIT itself, and passes the rest on as it came. */
import { resolve } from "../../commands/table.ts";
import type { Env } from "../../env.ts";
import { Arguments } from "../../protocol/arguments.ts";
import { ReplyError, requestTooLarge, syntaxError } from "../../protocol/errors.ts";
import { OK } from "../../protocol/reply.ts";
import { RespWriter } from "../../protocol/resp-writer.ts";
import { type Listener, Pipeline } from "../../routing/pipeline.ts";
import { ShardLink, UnknownOutcomeError } from "../../routing/shard-link.ts";
import { isToken } from "../token.ts";
import { Framer } from "./framer.ts";
import { SocketReader } from "./socket-reader.ts";
import { SocketWriter } from "./socket-writer.ts";

/** How long a client may go on sending after the last reply. */
const LINGER_MILLISECONDS = 2000;

class Connection implements Listener {
  private readonly env: Env;
  private readonly link: ShardLink;
  private readonly input: SocketReader;
  private readonly writer: SocketWriter;
  private readonly framer = new Framer();
  private closing = false;

  constructor(socket: Socket, env: Env, context: ExecutionContext, giveUp: () => void) {
    this.env = env;
    this.link = new ShardLink(env, context);
    this.input = new SocketReader(socket.readable);
    this.writer = new SocketWriter(socket.writable, giveUp);
  }

  async serve(): Promise<void> {
    const { framer, writer } = this;
    try {
      while (!this.closing && !writer.failed) {
        const commands = framer.next();
        if (!commands) await this.fill();
        else if (framer.isLocal) await this.replyLocally(commands);
        else await this.forward(commands);
      }
      if (this.input.overflowed) throw requestTooLarge();
    } catch (error) {
      // After either of these, commands and replies no longer pair up, so the connection ends.
      if (!(error instanceof ReplyError || error instanceof UnknownOutcomeError)) throw error;
      writer.write(new RespWriter().error(error.message).view());
    }
    this.link.reservation.hold(0);
    await writer.close();
    await this.linger();
  }

  left(isWaiting: () => boolean): Promise<void> {
    return this.input.watchForEnd(isWaiting);
  }

  async isListening(): Promise<boolean> {
    if (this.input.ended || this.writer.failed) this.closing = true;
    return !this.closing;
  }

  /** Closing on unread input resets the connection, and the client would lose the replies on their way. */
  private async linger(): Promise<void> {
    const timeout = Promise.withResolvers<void>();
    const timer = setTimeout(timeout.resolve, LINGER_MILLISECONDS);
    const discardInput = async (): Promise<void> => {
      while (await this.input.read());
    };
    await Promise.race([discardInput(), timeout.promise]);
    clearTimeout(timer);
  }

  private async fill(): Promise<void> {
    const turn = this.link.reservation.reserve(this.framer.awaitedBytes);
    if (turn) await turn;
    const chunk = await this.input.read();
    if (chunk) this.framer.push(chunk);
    else this.closing = true;
  }

  private async forward(commands: Uint8Array): Promise<void> {
    const pipeline = new Pipeline(this.link, this, commands);
    while (!pipeline.done && !this.writer.failed) {
      this.writer.write(await pipeline.next());
      if (this.writer.isBackedUp) await this.writer.sent;
    }
  }

  /** A client with no token gets no share of the backlog. */
  private replyLocally(command: Uint8Array): Promise<void> {
    this.writer.write(this.answer(command));
    return this.writer.sent;
  }

  private answer(command: Uint8Array): Uint8Array {
    const args = new Arguments();
    args.load(command, 0);
    try {
      const { name } = resolve(args);
      if (name === "QUIT") this.closing = true;
      else if (name === "AUTH") this.authenticate(args);
      else throw new ReplyError("NOAUTH Authentication required.");
      return new RespWriter().reply(OK).view();
    } catch (error) {
      if (error instanceof ReplyError) return new RespWriter().error(error.message).view();
      throw error;
    }
  }

  private authenticate(args: Arguments): void {
    if (args.remaining > 2) throw syntaxError();
    const user = args.remaining === 2 ? args.text() : "default";
    if (!isToken(this.env, new TextDecoder().decode(args.bytes())) || user !== "default") {
      throw new ReplyError("WRONGPASS invalid username-password pair or user is disabled.");
    }
    this.framer.authenticated = true;
  }
}

/** Returning ends the connection, whatever is still queued for it. */
export function serveConnection(socket: Socket, env: Env, context: ExecutionContext): Promise<void> {
  return new Promise((resolve, reject) => {
    new Connection(socket, env, context, resolve).serve().then(resolve, reject);
  });
}
