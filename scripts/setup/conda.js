/** Programs that the system lacks come from conda-forge, each into its own folder under .tools. */
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runOrExit } from "./run.js";

/** @param {string} tool */
export function toolFolder(tool) {
  return join(import.meta.dirname, "../../.tools", tool, "bin");
}

/**
 * Installs a package unless it is already there, and returns the folder of its programs.
 * @param {string} tool the folder's name under .tools
 * @param {string} specification the conda package and its version
 * @param {string} title what the user would install by hand
 */
export async function installFromConda(tool, specification, title) {
  const prefix = join(toolFolder(tool), "..");
  // Written last, so that an interrupted installation starts again.
  const finished = join(prefix, `installed-${specification}`);
  if (existsSync(finished)) return toolFolder(tool);

  rmSync(prefix, { recursive: true, force: true });
  const channel = ["--override-channels", "--channel", "conda-forge"];
  try {
    await runOrExit("micromamba", [
      "create",
      "--yes",
      "--quiet",
      "--prefix",
      prefix,
      ...channel,
      specification,
    ]);
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "ENOENT") throw error;
    console.error(`This needs ${title}. Install it, or install micromamba and it will be fetched for you.`);
    process.exit(1);
  }
  writeFileSync(finished, "");
  console.error(`Installed ${title} in ${prefix}`);
  return toolFolder(tool);
}
