/** A simulated database that a test drives one request at a time, and whose faults it aims by hand. */
import { type Argument, type Command, encodeCommands } from "../../scripts/support/resp-client.ts";
import { type Reply, ReplyParser, RespError } from "../../src/cli/resp-parser.ts";
import { KIB } from "../../src/limits.ts";
import type { SqlValue } from "../../src/storage/rows.ts";
import { Session } from "../../src/transports/resp/session.ts";
import { Cluster } from "./cluster.ts";
import { World } from "./world.ts";

const TURNS_MAX = 100_000;

const IDS_PER_STAGE = 1e6;
let stages = 0;

/** For each shard, its tables' definitions and rows. */
export type Image = { schema: string; table: string; rows: SqlValue[][] }[][];

export class Stage implements Disposable {
  readonly world = new World(1);
  readonly cluster = new Cluster(this.world, 0, "shared");

  constructor(image: Image = []) {
    // An image holds decisions under the names of earlier transactions, which must never come again.
    this.world.ids = ++stages * IDS_PER_STAGE;
    Object.assign(this.cluster.settings, {
      splitBytes: Number.POSITIVE_INFINITY,
      splitCallsPerSecond: 0,
      shardsMax: 8,
      sliceBytes: 64 * KIB,
      largeKeyBytes: Number.POSITIVE_INFINITY,
    });
    for (const [shard, tables] of image.entries()) {
      const { disk } = this.cluster.hostOf(shard);
      for (const { schema, table, rows } of tables) {
        disk.exec(schema);
        for (const row of rows) disk.exec(`INSERT INTO ${table} VALUES (${row.map(() => "?")})`, ...row);
      }
      disk.end(true);
    }
  }

  get image(): Image {
    return this.cluster.hosts.map(({ disk }) =>
      [...disk.exec("SELECT name, sql FROM sqlite_master").raw()].map(([table, schema]) => ({
        table: String(table),
        schema: String(schema),
        rows: [...disk.exec(`SELECT * FROM ${table}`).raw()].map((row) =>
          row.map((value) => (value instanceof ArrayBuffer ? new Uint8Array(value) : value)),
        ),
      })),
    );
  }

  /** Every shard loses its memory. */
  restart(): void {
    for (const host of this.cluster.hosts) host.instance = undefined;
  }

  /** Sends commands on a new connection, and lets all that they set going come to rest. */
  async pipeline(commands: readonly Command[]): Promise<Reply[]> {
    const replies: Reply[] = [];
    const parser = new ReplyParser((reply) => void replies.push(reply));
    const session = new Session({
      admit: () => undefined,
      send: (bytes) => void parser.push(Buffer.from(bytes)),
      isGone: false,
      left: () => new Promise(() => undefined),
      isListening: async () => true,
    });
    const link = this.cluster.isolates[0].openLink("client");
    session.link = link;
    const sent = Promise.resolve(session.receive(new Uint8Array(encodeCommands(commands)), true))
      .then(() => session.flush())
      .finally(() => link.reservation.hold(0));
    sent.catch(() => undefined);
    if (!(await this.world.timeline.drain(TURNS_MAX))) throw new Error("The database never rests");
    await sent;
    return replies;
  }

  /** An error reply is thrown. */
  async call(...command: Argument[]): Promise<Reply> {
    return (await this.callAll([command]))[0];
  }

  async callAll(commands: readonly Command[]): Promise<Reply[]> {
    const replies = await this.pipeline(commands);
    for (const reply of replies) if (reply instanceof RespError) throw reply;
    return replies;
  }

  [Symbol.dispose](): void {
    for (const { disk } of this.cluster.hosts) disk.close();
  }
}
