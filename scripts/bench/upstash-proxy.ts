/**
 * The HTTP peer, as a process of its own: `node upstash-proxy.ts REDIS_PORT TOKEN`.
 * The package's own program listens on every interface. This serves the same app, on loopback.
 */
import "../setup/follow-parent.js";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { createApp } from "@humanwhocodes/upstash-redis-server";

const [redisPort, token] = process.argv.slice(2);

// The adapter that the package itself depends on, so that the peer runs as it is shipped.
const { serve } = createRequire(import.meta.resolve("@humanwhocodes/upstash-redis-server"))(
  "@hono/node-server",
);

const app = createApp({ token, redisUrl: `redis://127.0.0.1:${redisPort}` });
serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, ({ port }: AddressInfo) => {
  console.log(`Listening on ${port}.`);
});
