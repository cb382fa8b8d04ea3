/** Installs the Redis that tests and benchmarks compare with, unless it is already at hand. */
import { installFromConda } from "./setup/conda.js";
import { findRedis, REDIS_VERSION } from "./support/redis.ts";

if (!findRedis()) await installFromConda("redis", `redis-server=${REDIS_VERSION}`, `Redis ${REDIS_VERSION}`);
