/** RESP2 over TCP. The connection answers AUTH and QUIT itself, and passes the rest on as it came. */
import { resolve } from "../../commands/table.ts";
import type { Env } from "../../env.ts";
import { MIB } from "../../limits.ts";
import { Arguments } from "../../protocol/arguments.ts";
import { ReplyError, syntaxError } from "../../protocol/errors.ts";
import { OK } from "../../protocol/reply.ts";
import { RespWriter } from "../../protocol/resp-writer.ts";
import { type Listener, Pipeline } from "../../routing/pipeline.ts";
import { ShardLink, UnknownOutcomeError } from "../../routing/shard-link.ts";
import { isToken } from "../token.ts";
import { Framer } from "./framer.ts";
import { SocketReader, SocketWriter } from "./socket.ts";

/** What a blocked client may send before the connection stops reading, and so stops noticing a close. */
const READ_AHEAD_BYTES_MAX = MIB;

class Connection implements Listener {
  private readonly env: Env;
  private readonly link: ShardLink;
  private readonly reader: SocketReader;
  private readonly writer: SocketWriter;
  private readonly framer = new Framer();
  /** Chunks read while a command was blocked, and the read that is still pending. */
  private readonly readAhead: Uint8Array[] = [];
  private reading: Promise<void> | undefined = undefined;
  private blockedPipeline: Pipeline | undefined = undefined;
  private inputEnded = false;
  private closing = false;

  constructor(socket: Socket, env: Env, context: ExecutionContext) {
    this.env = env;
    this.link = new ShardLink(env, context);
    this.reader = new SocketReader(socket.readable);
    this.writer = new SocketWriter(socket.writable);
  }

  async serve(): Promise<void> {
    const { framer, writer } = this;
    try {
      while (!this.closing && !writer.failed) {
        const commands = framer.next();
        if (!commands) await this.fill();
        else if (framer.isLocal) await writer.write(this.answer(commands));
        else await this.forward(commands);
      }
    } catch (error) {
      // After either of these, commands and replies no longer pair up, so the connection ends.
      if (!(error instanceof ReplyError || error instanceof UnknownOutcomeError)) throw error;
      writer.write(new RespWriter().error(error.message).view());
    }
    await writer.flushed();
  }

  /** A close is noticed only by a pending read, so one is kept going while a command is blocked. */
  async left(): Promise<void> {
    const pipeline = this.blockedPipeline;
    let bytes = 0;
    while (!this.inputEnded) {
      if (this.blockedPipeline !== pipeline || bytes > READ_AHEAD_BYTES_MAX)
        return new Promise(() => undefined);
      this.reading ??= this.reader.read().then((chunk) => {
        this.reading = undefined;
        if (chunk) this.readAhead.push(chunk.slice());
        else this.inputEnded = true;
      });
      await this.reading;
      bytes += this.readAhead.at(-1)?.length ?? 0;
    }
    this.closing = true;
  }

  async isListening(): Promise<boolean> {
    return !this.inputEnded && !this.writer.failed;
  }

  private async fill(): Promise<void> {
    if (this.reading && this.readAhead.length === 0) await this.reading;
    const chunk = this.readAhead.shift() ?? (this.inputEnded ? undefined : await this.reader.read());
    if (chunk) this.framer.push(chunk);
    else this.closing = true;
  }

  private async forward(commands: Uint8Array): Promise<void> {
    const pipeline = new Pipeline(this.link, this, commands);
    while (!pipeline.done && !this.writer.failed) {
      this.blockedPipeline = pipeline.isBlocked ? pipeline : undefined;
      const backlog = this.writer.write(await pipeline.next());
      this.blockedPipeline = undefined;
      if (backlog) await backlog;
    }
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
    if (!isToken(this.env, args.bytes()) || user !== "default") {
      throw new ReplyError("WRONGPASS invalid username-password pair or user is disabled.");
    }
    this.framer.authenticated = true;
  }
}

export async function serveConnection(socket: Socket, env: Env, context: ExecutionContext): Promise<void> {
  await new Connection(socket, env, context).serve();
  await socket.close();
}
