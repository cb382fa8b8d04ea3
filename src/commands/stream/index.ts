import type { Command } from "../command.ts";
import { xadd, xcfgset } from "./add.ts";
import { xautoclaim, xclaim } from "./claim.ts";
import { xackdel, xdel, xdelex, xtrim } from "./delete.ts";
import { xlen, xrange, xrevrange, xsetid } from "./entries.ts";
import { xgroup } from "./groups.ts";
import { xinfo } from "./info.ts";
import { xack, xnack, xpending } from "./pending.ts";
import { xread } from "./read.ts";
import { xreadgroup } from "./read-group.ts";

export const streamCommands: readonly Command[] = [
  xadd,
  xcfgset,
  xlen,
  xrange,
  xrevrange,
  xread,
  xdel,
  xdelex,
  xtrim,
  xsetid,
  xgroup,
  xreadgroup,
  xack,
  xackdel,
  xnack,
  xpending,
  xclaim,
  xautoclaim,
  xinfo,
];
