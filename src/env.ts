import type { Shard } from "./shard/shard.ts";

/** The Worker's bindings, as wrangler.toml declares them. */
export interface Env {
  readonly SHARDS: DurableObjectNamespace<Shard>;
  /** Without it, everything is refused. */
  readonly SKERRY_TOKEN?: string;
}
