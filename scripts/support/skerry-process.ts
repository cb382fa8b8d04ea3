/** Runs the server as `npm start` does, in a process group of its own, so that it can be killed whole. */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { stopProcess, waitForOutput } from "./processes.ts";

const launcher = join(import.meta.dirname, "../launch.js");

export interface Addresses {
  url: string;
  respPort: number;
}

export interface SkerryProcess extends Addresses {
  /** Sends SIGKILL to every process of the server at once, workerd included. */
  kill(): Promise<void>;
  stop(): Promise<void>;
}

/** Waits for the welcome message, and reads the addresses from it. */
export async function waitUntilReady(child: ChildProcess): Promise<Addresses> {
  const [, url, respPort] = await waitForOutput(child, /HTTP +(\S+)\s+RESP +\S+:(\d+)\n[\s\S]*redis-cli.*\n/);
  return { url, respPort: Number(respPort) };
}

export async function startSkerryProcess(options: {
  dataFolder: string;
  token: string;
  poolMb?: number;
}): Promise<SkerryProcess> {
  const flags = ["--port", "0", "--resp-port", "0", "--data", options.dataFolder];
  const env = { ...process.env, SKERRY_TOKEN: options.token, SKERRY_POOL_MB: options.poolMb?.toString() };
  const child = spawn(process.execPath, [launcher, "start", ...flags], { env, detached: true });
  const addresses = await waitUntilReady(child);
  child.stderr.pipe(process.stderr);

  return {
    ...addresses,
    async kill() {
      process.kill(-Number(child.pid), "SIGKILL");
      await once(child, "exit");
    },
    stop: () => stopProcess(child, "SIGTERM"),
  };
}
