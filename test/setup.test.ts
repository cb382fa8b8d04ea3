/** What the launcher decides before it runs a task. */
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeEach, describe, expect, it } from "vitest";
import { dependenciesAreInstalled } from "../scripts/setup/dependencies.js";
import { temporaryFolder } from "../scripts/support/processes.ts";

let root: string;

function writeJson(path: string, value: object): void {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), JSON.stringify(value));
}

beforeEach(() => {
  const folder = temporaryFolder();
  root = folder.path;
  return folder.remove;
});

describe("node_modules", () => {
  beforeEach(() => {
    const native = { version: "2.0.0", optional: true, cpu: [process.arch] };
    writeJson("package-lock.json", {
      packages: {
        "": { version: "0.1.0" },
        "node_modules/plain": { version: "1.0.0" },
        "node_modules/native-here": { ...native, os: [process.platform] },
        "node_modules/native-elsewhere": { ...native, os: ["aix"] },
      },
    });
    writeJson("node_modules/.package-lock.json", {});
    writeJson("node_modules/plain/package.json", { version: "1.0.0" });
    writeJson("node_modules/native-here/package.json", { version: "2.0.0" });
  });

  it("is kept when it matches the lock file", () => {
    expect(dependenciesAreInstalled(root)).toBe(true);
  });

  it("is installed again when a version differs", () => {
    writeJson("node_modules/plain/package.json", { version: "0.9.0" });
    expect(dependenciesAreInstalled(root)).toBe(false);
  });

  it.each(["", "native-here", ".package-lock.json"])("is installed again without node_modules/%s", (path) => {
    rmSync(join(root, "node_modules", path), { recursive: true });
    expect(dependenciesAreInstalled(root)).toBe(false);
  });
});

it("says in one line what to install when Node is old and micromamba is missing", () => {
  cpSync(join(import.meta.dirname, "../scripts"), join(root, "scripts"), { recursive: true });
  writeJson("package.json", { type: "module" });
  const oldNode = 'data:text/javascript,Object.defineProperty(process.versions, "node", { value: "20.0.0" })';

  const { status, stderr } = spawnSync(
    process.execPath,
    ["--import", oldNode, "scripts/launch.js", "build"],
    {
      cwd: root,
      env: { PATH: root },
      encoding: "utf8",
    },
  );
  expect(status).toBe(1);
  expect(stderr).toMatch(/^This needs Node 24\..*micromamba.*\n$/);
});
