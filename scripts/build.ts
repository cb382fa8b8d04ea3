/** Builds dist/: the wasm kernels, and the Worker as one module for the local server. */
import { join } from "node:path";
import asc from "assemblyscript/asc";
import { build } from "esbuild";

const root = join(import.meta.dirname, "..");

async function buildKernels(): Promise<void> {
  const { error, stderr } = await asc.main([
    join(root, "src/kernels/assembly/index.ts"),
    ...["--outFile", join(root, "dist/kernels.wasm")],
    ...["-O3", "--noAssert", "--runtime", "stub", "--use", "abort="],
    ...["--enable", "simd", "--importMemory", "--noExportMemory"],
  ]);
  if (error) throw new Error(stderr.toString(), { cause: error });
}

async function buildWorker(): Promise<void> {
  await build({
    entryPoints: [join(root, "src/index.ts")],
    outfile: join(root, "dist/worker.js"),
    bundle: true,
    format: "esm",
    conditions: ["workerd"],
    external: ["cloudflare:*", "node:*"],
    plugins: [
      {
        name: "kernels-beside-the-worker",
        setup: (bundler) =>
          bundler.onResolve({ filter: /kernels\.wasm$/ }, () => ({ path: "./kernels.wasm", external: true })),
      },
    ],
  });
}

await buildKernels();
await buildWorker();
