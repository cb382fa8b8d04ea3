/**
 * One socket of a `Sockets` object, while that is awake. Whenever the connection is idle, all of it is saved in the
 * socket's attachment and no timer or call is left running, so that the object may hibernate.
 */
import type { Grant } from "../../access/grant.ts";
import { KIB, PARKING_MILLISECONDS } from "../../limits.ts";
import type { Link } from "../../routing/link.ts";
import { systemClock } from "../../shard/environment.ts";
import { DENIED } from "../../shard/pubsub/protocol.ts";
import { Connection } from "../resp/connection.ts";
import type { SavedSession } from "../resp/session.ts";
import { ABNORMAL_CLOSURE, closeSocket, FrameReader, FrameWriter, NORMAL_CLOSURE } from "./frames.ts";

/** The most that the platform keeps in an attachment. */
const ATTACHMENT_BYTES_MAX = 16 * KIB;

/** Any timer keeps an object awake. */
const STAY_AWAKE_MILLISECONDS = 3_600_000;

export interface Snapshot {
  readonly session: SavedSession;
  /** The start of a command. */
  readonly unread: Uint8Array;
}

/** Of the last token that was accepted. */
export type Pass = Pick<Grant, "tokenId" | "expiresAt">;

export interface Attachment extends Pass {
  /** Undefined while the connection has anything that is only in memory. */
  readonly snapshot: Snapshot | undefined;
}

export interface Host {
  /** The object's number. */
  readonly holder: number;
  admit(token: string): { readonly grant: Grant; readonly link: Link } | undefined;
}

export class Guest {
  /** Resolves once the socket is closed and its subscriber has ended. */
  readonly done: Promise<void>;
  private readonly socket: WebSocket;
  private readonly host: Host;
  private readonly input: FrameReader;
  private readonly connection: Connection;
  private pass: Pass = { tokenId: "", expiresAt: undefined };
  private isSaved = true;
  private stopTimer: (() => void) | undefined = undefined;

  constructor(socket: WebSocket, host: Host, { tokenId, expiresAt }: Pass, { session, unread }: Snapshot) {
    const input = new FrameReader(() => this.settle());
    const output = new FrameWriter(socket, () => input.end());
    this.socket = socket;
    this.host = host;
    this.input = input;
    this.pass = { tokenId, expiresAt };
    const admit = (token: string): Link | undefined => this.admit(token);
    this.connection = new Connection({ input, output, admit, onEvents: () => this.settle() }, session);
    this.connection.framer.push(unread);
    if (session.state.token !== undefined && !this.connection.session.link) this.hangUp(DENIED);
    this.done = this.serve();
  }

  receive(message: string | ArrayBuffer): void {
    this.unsave();
    this.input.push(message);
  }

  /** Takes up the subscriber again, if it is this socket's. */
  async wake(subscriber: string): Promise<void> {
    const { listening } = this.connection.session;
    if (listening?.id !== subscriber) return;
    this.unsave();
    await listening.resume();
    this.settle();
  }

  hangUp(reason: string): void {
    this.connection.hangUp(reason);
  }

  /** For when the client has closed. What it sent before that still runs. */
  end(): void {
    this.input.end();
  }

  private async serve(): Promise<void> {
    let code = NORMAL_CLOSURE;
    try {
      await this.connection.serve();
    } catch (error) {
      console.error(error);
      code = ABNORMAL_CLOSURE;
    }
    this.input.abandon();
    this.unsave();
    this.stopTimer?.();
    closeSocket(this.socket, code);
  }

  private admit(token: string): Link | undefined {
    const admitted = this.host.admit(token);
    if (!admitted) return undefined;
    const { tokenId, expiresAt } = admitted.grant;
    this.pass = { tokenId, expiresAt };
    if (!this.isSaved) this.attach(undefined);
    return admitted.link;
  }

  private settle(): void {
    const { listening, link } = this.connection.session;
    this.stopTimer?.();
    if (this.input.ended) return;
    if (this.input.isIdle) link?.rest();
    if (listening && !listening.isParked) {
      this.unsave();
      if (!listening.isMonitoring)
        this.stopTimer = systemClock.after(PARKING_MILLISECONDS, () => this.park());
    } else if (this.input.isIdle && !this.save()) {
      this.stopTimer = systemClock.after(STAY_AWAKE_MILLISECONDS, () => this.settle());
    }
  }

  private async park(): Promise<void> {
    await this.connection.session.listening?.park(this.host.holder);
    this.settle();
  }

  private save(): boolean {
    const { session, framer } = this.connection;
    if (framer.unread.length + session.queue.bytes > ATTACHMENT_BYTES_MAX) return false;
    try {
      this.attach({ session: session.save(), unread: framer.unread.slice() });
    } catch {
      // It is too large after all.
      this.attach(undefined);
    }
    return this.isSaved;
  }

  private unsave(): void {
    if (this.isSaved) this.attach(undefined);
  }

  private attach(snapshot: Snapshot | undefined): void {
    this.socket.serializeAttachment({ ...this.pass, snapshot } satisfies Attachment);
    this.isSaved = snapshot !== undefined;
  }
}
