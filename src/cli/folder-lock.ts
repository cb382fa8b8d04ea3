/**
 * Two runtimes on one data folder lose writes silently, so a server locks its folder.
 *
 * The lock is the operating system's, on the file `lock`, and ends with its holder. A server takes it
 * exclusively, which proves that the previous server and its workerd are both gone, then shares it with
 * its own workerd (see workerd.sh).
 */
import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { tryDowngradeLock, tryLock } from "fs-native-extensions";
import { UsageError } from "./usage-error.ts";

/** A server whose parent was just killed takes a moment to follow it. A restart waits that out. */
const PATIENCE_MS = 3000;
const RETRY_MS = 10;

export interface FolderLock {
  file: string;
  release(): void;
}

function openLockFile(folder: string, file: string): number {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return openSync(file, "a+", 0o600);
  } catch (cause) {
    throw new UsageError(`Cannot keep data in ${folder} (${(cause as Error).message}).`, { cause });
  }
}

/** Creates the folder if it is missing, and locks it. */
export async function lockFolder(folder: string): Promise<FolderLock> {
  const file = join(folder, "lock");
  const descriptor = openLockFile(folder, file);
  const deadline = performance.now() + PATIENCE_MS;
  while (!(tryLock(descriptor) && tryDowngradeLock(descriptor))) {
    if (performance.now() > deadline) {
      closeSync(descriptor);
      throw new UsageError(
        `Another server is using ${folder}. Stop it, or choose another folder with --data.`,
      );
    }
    await setTimeout(RETRY_MS);
  }
  return { file, release: () => closeSync(descriptor) };
}
