import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it } from "vitest";

// The demo checks its own answers, and a wrong one makes it exit with a failure.
it("runs the demo to its end", { timeout: 180_000 }, async ({ signal }) => {
  const cwd = join(import.meta.dirname, "..");
  const { stdout } = await promisify(execFile)("npm", ["run", "demo"], { cwd, signal });

  expect(stdout).toMatch(/Loaded 135,\d{3} places from GeoNames \(geonames.org, CC BY\)/);
  expect(stdout).toContain("10,000,000 generated users");
  expect(stdout.match(/Same answers/g)).toHaveLength(4);
  expect(stdout).toContain("Every answer was right");
});
