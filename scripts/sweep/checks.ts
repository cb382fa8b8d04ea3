/** Whether the replies of a burst show that both sides did the same, real work. */
import type { Case } from "./case.ts";
import type { Plain } from "./channels.ts";

const QUOTED_CHARACTERS = 200;

/** -2 is the reply for a key or member that is missing. */
export function isEmpty(reply: Plain): boolean {
  return Array.isArray(reply) ? reply.every(isEmpty) : reply === null || reply === 0 || reply === -2;
}

function comparable(reply: Plain, differs: Case["differs"]): string {
  if (differs === "content") return Array.isArray(reply) ? "array" : typeof reply;
  if (differs === "ties" && Array.isArray(reply)) return reply.map((place) => (place as Plain[])[1]).join();
  return JSON.stringify(differs === "order" && Array.isArray(reply) ? reply.toSorted() : reply);
}

/** Connections overtake each other, so the replies may come in any order. */
export function assertAlike({ differs }: Pick<Case, "differs">, skerry: Plain[], peer: Plain[]): void {
  const [ours, theirs] = [skerry, peer].map((replies) =>
    replies.map((reply) => comparable(reply, differs)).sort(),
  );
  const at = theirs.findIndex((reply, index) => reply !== ours[index]);
  if (at === -1) return;
  const quoted = (replies: string[]) => replies[at]?.slice(0, QUOTED_CHARACTERS);
  throw new Error(`Skerry replied ${quoted(ours)} and Redis ${quoted(theirs)}`);
}

/** A case that takes data away must find some every time. Another may get a chance 0. */
export function assertWorked(
  each: Pick<Case, "mayBeEmpty" | "before" | "after">,
  empty: number,
  steps: number,
): void {
  const allowed = each.before || each.after ? 0 : steps / 2;
  if (!each.mayBeEmpty && empty > allowed) throw new Error(`${empty} of ${steps} steps found no data`);
}
