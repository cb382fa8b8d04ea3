import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError } from "../../protocol/errors.ts";
import type { StreamId } from "../../types/stream/id.ts";
import { NODE_ENTRIES_MAX } from "../../types/stream/nodes.ts";
import type { ReferencePolicy } from "../../types/stream/references.ts";
import type { Trim } from "../../types/stream/trim.ts";
import { readId } from "./ids.ts";

export const POLICY_SYNTAX = "[KEEPREF|DELREF|ACKED]";
export const TRIM_SYNTAX = "MAXLEN|MINID [=|~] threshold [LIMIT count]";

const POLICIES: readonly ReferencePolicy[] = ["KEEPREF", "DELREF", "ACKED"];
const DEFAULT_LIMIT = 100 * NODE_ENTRIES_MAX;

export const badSyntax = (reason: string): ReplyError => new ReplyError(`ERR syntax error, ${reason}`);

export function takePolicy(args: Arguments): ReferencePolicy | undefined {
  for (const policy of POLICIES) if (args.take(policy)) return policy;
  return undefined;
}

function readCount(args: Arguments, option: string): number {
  const count = args.number();
  if (count < 0) throw new ReplyError(`ERR The ${option} argument must be >= 0.`);
  return count;
}

/** The options that XADD and XTRIM share. */
export class TrimOptions {
  private threshold: number | StreamId | undefined = undefined;
  private approximate = false;
  private limit: number | undefined = undefined;
  private policy: ReferencePolicy | undefined = undefined;

  /** Reads one option, if the next argument begins one. */
  take(args: Arguments): boolean {
    if (args.remaining > 1) {
      const byLength = args.take("MAXLEN");
      if (byLength || args.take("MINID")) {
        if (this.threshold !== undefined) {
          throw badSyntax("MAXLEN and MINID options at the same time are not compatible");
        }
        if (args.remaining > 1 && !args.take("=")) this.approximate = args.take("~");
        this.threshold = byLength ? readCount(args, "MAXLEN") : readId(args);
        return true;
      }
      if (args.take("LIMIT")) {
        this.limit = readCount(args, "LIMIT");
        return true;
      }
    }
    if (this.policy) return false;
    this.policy = takePolicy(args);
    return this.policy !== undefined;
  }

  /** Undefined if no trimming was asked for, which `requiredBy` names a command to refuse. */
  finish(requiredBy?: string): Trim | undefined {
    const { threshold, approximate, limit, policy = "KEEPREF" } = this;
    if (threshold === undefined) {
      if (limit) throw badSyntax("LIMIT cannot be used without specifying a trimming strategy");
      if (requiredBy) throw badSyntax(`${requiredBy} must be called with a trimming strategy`);
    }
    if (limit !== undefined && !approximate) {
      throw badSyntax("LIMIT cannot be used without the special ~ option");
    }
    if (threshold === undefined) return undefined;
    return { threshold, approximate, policy, limit: (approximate && (limit ?? DEFAULT_LIMIT)) || Infinity };
  }
}
