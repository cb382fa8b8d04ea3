import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { temporaryFolder } from "../scripts/support/processes.ts";

const root = join(import.meta.dirname, "..");

it("bundles the Worker, its object and its kernels in a dry run of wrangler deploy", async () => {
  const folder = temporaryFolder();
  onTestFinished(folder.remove);
  const bundle = join(folder.path, "bundle");

  const { stdout } = await promisify(execFile)(
    join(root, "node_modules/.bin/wrangler"),
    ["deploy", "--dry-run", "--outdir", bundle],
    {
      cwd: root,
      env: {
        ...process.env,
        WRANGLER_SEND_METRICS: "false",
        // The banner looks for a newer wrangler, which would need the network.
        WRANGLER_HIDE_BANNER: "true",
        WRANGLER_LOG_PATH: join(folder.path, "logs"),
      },
    },
  );

  expect(stdout).toContain("env.SHARDS (Shard)");
  expect(readFileSync(join(bundle, "index.js"), "utf8")).toMatch(/export \{[^}]*\bShard\b/);
  expect(readdirSync(bundle)).toContainEqual(expect.stringMatching(/kernels\.wasm$/));
});
