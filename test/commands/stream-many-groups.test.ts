import { expect, it, onTestFinished } from "vitest";
import { type Command, text } from "../../scripts/support/resp-client.ts";
import { startSkerry } from "../support/servers.ts";

/** More pending lists than a trim follows side by side. */
const GROUPS = 1100;
const ENTRIES = 4 * GROUPS;

it("spares under ACKED just the pending entries, however many groups have them", async () => {
  const skerry = await startSkerry();
  onTestFinished(() => skerry.stop());
  const client = await skerry.connect();
  const commands: Command[] = [];
  for (let id = 1; id <= ENTRIES; id++) commands.push(["XADD", "s", id, "f", "v"]);
  const pending = new Set<number>();
  for (let group = 0; group < GROUPS; group++) {
    // Each group has a deleted entry and two live ones, in an order unlike that of the groups.
    const first = 1 + 2 * ((group * 7) % GROUPS);
    const ids = [first, first + ENTRIES / 2];
    for (const id of ids) pending.add(id);
    commands.push(
      ["XGROUP", "CREATE", "s", group, "$"],
      ["XCLAIM", "s", group, "ann", 0, ...ids, 1000, "FORCE", "JUSTID"],
    );
  }
  await client.pipeline([...commands, ["XDEL", "s", 1000]]);

  expect(await client.call("XTRIM", "s", "MAXLEN", 0, "ACKED")).toBe(ENTRIES - 1 - pending.size);
  const left = text(await client.call("XRANGE", "s", "-", "+")) as [string][];
  expect(left.map(([id]) => Number.parseInt(id, 10))).toEqual([...pending].sort((a, b) => a - b));
});
