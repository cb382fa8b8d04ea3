/** Lets a `Feed` cross RPC. */
import { RpcTarget } from "cloudflare:workers";
import type { Change, Deliver, Feed, Opening } from "./protocol.ts";

/** A function that has come by RPC is disposed of when that call returns, unless it is duplicated. */
type RemoteDeliver = Deliver & Disposable & { dup(): RemoteDeliver };

class RemoteFeed extends RpcTarget implements Feed {
  readonly #feed: Feed;
  readonly #deliver: Disposable;

  constructor(feed: Feed, deliver: Disposable) {
    super();
    this.#feed = feed;
    this.#deliver = deliver;
  }

  change(commands: Uint8Array): Promise<Change> {
    return this.#feed.change(commands);
  }

  park(holder: number): Promise<boolean> {
    return this.#feed.park(holder);
  }

  ended(): Promise<string | undefined> {
    return this.#feed.ended();
  }

  close(): Promise<void> {
    return this.#feed.close();
  }

  [Symbol.dispose](): void {
    void this.#feed.close();
    this.#deliver[Symbol.dispose]();
  }
}

export async function remoteFeed(
  deliver: Deliver,
  open: (deliver: Deliver) => Promise<Opening | string>,
): Promise<Opening | string> {
  const kept = (deliver as RemoteDeliver).dup();
  let feed: RemoteFeed | undefined;
  try {
    const opening = await open(async (events, following) => kept(events, following));
    if (typeof opening === "string" || !opening.feed) return opening;
    feed = new RemoteFeed(opening.feed, kept);
    return { ...opening, feed };
  } finally {
    if (!feed) kept[Symbol.dispose]();
  }
}
