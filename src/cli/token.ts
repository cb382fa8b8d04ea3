import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Returns the token kept in a data folder, generating one on first use. The caller holds the folder's lock. */
export function keptToken(folder: string): string {
  const file = join(folder, "token");
  const kept = existsSync(file) ? readFileSync(file, "utf8").trim() : "";
  if (kept) return kept;

  const token = randomBytes(24).toString("hex");
  writeFileSync(file, `${token}\n`, { mode: 0o600, flush: true });
  return token;
}
