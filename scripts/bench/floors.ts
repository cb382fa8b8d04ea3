/** What workerd allows before Skerry does anything. Here each request makes its own call, where Skerry's share them. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Miniflare } from "miniflare";
import { median } from "../support/figures.ts";
import { times } from "../support/lists.ts";
import { freePort, temporaryFolder } from "../support/processes.ts";
import { RespClient } from "../support/resp-client.ts";
import type { Rig } from "../support/rig.ts";
import { type Benchmark, p99Of, type Row } from "./benchmark.ts";
import { httpFramer, postRequest } from "./http.ts";
import { CLIENTS, type Endpoint, generateLoad, lineFramer } from "./load-generator.ts";
import { latenciesOf, offer } from "./offered-load.ts";
import { MIXED } from "./steadiness.ts";

const DEPTHS = ["a Worker alone", "with one object call", "with one call and one commit"];
const [WARM_UP_ROUNDS, TIMED_ROUNDS] = [2, 5];
const ROUND_SECONDS = 0.3;
const STEADY_BYTES = 1000;

async function startBareWorker({ cleanUp }: Rig) {
  const read = (path: string) => readFileSync(join(import.meta.dirname, path), "utf8");
  const [name, host, tcpPort] = ["bare", "127.0.0.1", await freePort()];
  const folder = temporaryFolder();
  cleanUp.defer(folder.remove);
  // Skerry's server left this pointing at its own launcher.
  delete process.env.MINIFLARE_WORKERD_PATH;
  const miniflare = new Miniflare({
    host,
    port: 0,
    cf: false,
    enableDevRegistry: false,
    logRequests: false,
    resourcePersistencePath: folder.path,
    workers: [
      {
        config: {
          name,
          ...JSON.parse(read("../../dist/compatibility.json")),
          manifest: {
            mainModule: "bare.js",
            modules: { "bare.js": { type: "esm", contents: read("floor-worker.js") } },
          },
          env: { BARE: { type: "durable-object", worker: name, exportName: "Bare" } },
          exports: { Bare: { type: "durable-object", storage: "sqlite" } },
          triggers: [{ type: "connect", protocol: "tcp", address: host, port: tcpPort }],
        },
        dev: { unsafeDirectSockets: [{ host, port: 0 }] },
      },
    ],
  });
  cleanUp.defer(() => miniflare.dispose());
  return { httpPort: Number((await miniflare.unsafeGetDirectURL(name)).port), tcpPort };
}

async function measure({ effort }: Rig, endpoint: Endpoint, request: Uint8Array, clients: number) {
  const rounds = [];
  let count = 10 * clients;
  while (rounds.length < WARM_UP_ROUNDS + TIMED_ROUNDS) {
    const { seconds, responses, latencies } = await generateLoad(
      endpoint,
      times(count, () => request),
      clients,
    );
    assert.ok(
      responses.every((response) => response.endsWith("+OK\r\n")),
      "The bare Worker failed",
    );
    rounds.push({ rate: count / seconds, latencies });
    count = Math.max(clients, Math.ceil((count / seconds) * ROUND_SECONDS * effort));
  }
  const timed = rounds.slice(WARM_UP_ROUNDS);
  const latencies = timed.flatMap((round) => round.latencies);
  return {
    rate: median(timed.map(({ rate }) => rate)),
    latency: median(latencies),
    p99: { skerry: p99Of(latencies) },
  };
}

/** As steady as the mixed load, with about as many bytes to commit. */
async function measureSteadily({ effort }: Rig, tcpPort: number): Promise<Row> {
  const clients = await Promise.all(times(CLIENTS, () => RespClient.connect(tcpPort)));
  const { perSecond, warmUpSeconds, turnSeconds, turns } = MIXED;
  const request = Buffer.alloc(STEADY_BYTES, "2");
  const offerFor = (seconds: number) =>
    offer(
      clients,
      times(seconds * perSecond * effort, () => request),
      { perSecond, depth: 1 },
    );
  await offerFor(warmUpSeconds);
  const latencies = latenciesOf(await offerFor(turnSeconds * turns));
  for (const client of clients) client.close();
  const job = `TCP, ${perSecond.toLocaleString("en-US")} requests a second: ${DEPTHS[2]}`;
  return { job, unit: "milliseconds", skerry: median(latencies), p99: { skerry: p99Of(latencies) } };
}

export const floors: Benchmark = {
  name: "floors",
  async run(rig) {
    const { httpPort, tcpPort } = await startBareWorker(rig);
    const [http, tcp] = [
      { port: httpPort, framer: httpFramer },
      { port: tcpPort, framer: lineFramer, greeting: Buffer.from("0") },
    ];
    const ways = [
      { name: `HTTP, ${CLIENTS} clients`, endpoint: http, clients: CLIENTS },
      { name: `TCP, ${CLIENTS} clients`, endpoint: tcp, clients: CLIENTS },
      { name: "TCP, one client", endpoint: tcp, clients: 1 },
    ];
    const rows: Row[] = [];
    for (const { name, endpoint, clients } of ways) {
      for (const [depth, work] of DEPTHS.entries()) {
        const body = `${depth} and as many bytes as a command has`;
        const request = endpoint === http ? postRequest(httpPort, "/", "none", body) : Buffer.from(body);
        const { rate, latency, p99 } = await measure(rig, endpoint, request, clients);
        const job = `${name}: ${work}`;
        rows.push(
          clients === 1
            ? { job, unit: "milliseconds", skerry: latency, p99 }
            : { job, unit: "perSecond", skerry: rate, p99 },
        );
      }
    }
    return [...rows, await measureSteadily(rig, tcpPort)];
  },
};
