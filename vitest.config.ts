import { join } from "node:path";
import { cloudflareTest } from "@cloudflare/vitest-plugin";
import { defineConfig } from "vitest/config";
import { unstable_getMiniflareWorkerOptions } from "wrangler";

/** Generous, because test files share the cores. These catch hangs, not slowness. */
const timeouts = { testTimeout: 60_000, hookTimeout: 60_000 };

/** The Worker of wrangler.toml, without its fixed RESP port, on which test files would collide. */
function workerUnderTest() {
  process.env.SKERRY_TOKEN = "test-token";
  const { main, workerOptions } = unstable_getMiniflareWorkerOptions(
    join(import.meta.dirname, "wrangler.toml"),
  );
  // A developer's .dev.vars outranks the environment, so the token is set here as well.
  const bindings = { ...(workerOptions.bindings as object), SKERRY_TOKEN: process.env.SKERRY_TOKEN };
  return { main, miniflare: { ...workerOptions, bindings, connectHandlers: [] } };
}

export default defineConfig({
  test: {
    globalSetup: "scripts/build.ts",
    // The default leaves a core free, which on two cores runs the files one at a time.
    maxWorkers: "100%",
    projects: [
      {
        plugins: [cloudflareTest(workerUnderTest)],
        test: { name: "runtime", include: ["test/runtime/**/*.test.ts"], ...timeouts },
      },
      {
        test: { name: "server", include: ["test/**/*.test.ts"], exclude: ["test/runtime/**"], ...timeouts },
      },
    ],
  },
});
