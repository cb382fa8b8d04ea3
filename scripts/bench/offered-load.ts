/** Requests at a fixed rate. One never waits for an earlier one, so a pause shows in all that it delays. */
import { setTimeout } from "node:timers/promises";
import type { RespClient } from "../support/resp-client.ts";
import { assertNoError } from "../support/rig.ts";

export interface Sample {
  sent: number;
  latency: number;
}

export const latenciesOf = (samples: Sample[]) => samples.map(({ latency }) => latency);

/** Each request has `depth` replies. */
export async function offer(
  clients: RespClient[],
  requests: Uint8Array[],
  { perSecond, depth }: { perSecond: number; depth: number },
): Promise<Sample[]> {
  async function send(index: number): Promise<Sample> {
    const sent = performance.now();
    const replies = await clients[index % clients.length].send(requests[index], depth);
    const latency = performance.now() - sent;
    assertNoError(replies);
    return { sent, latency };
  }
  const samples: Promise<Sample>[] = [];
  const started = performance.now();
  while (samples.length < requests.length) {
    if (samples.length > ((performance.now() - started) / 1000) * perSecond) await setTimeout(1);
    else {
      samples.push(send(samples.length));
      // A failure is reported below, once all are sent.
      samples.at(-1)?.catch(() => {});
    }
  }
  return Promise.all(samples);
}
