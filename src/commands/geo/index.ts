import type { Command } from "../command.ts";
import { geoadd, geodist, geohash, geopos } from "./places.ts";
import { geosearch, geosearchstore, radiusCommands } from "./searches.ts";

export const geoCommands: readonly Command[] = [
  geoadd,
  geodist,
  geohash,
  geopos,
  geosearch,
  geosearchstore,
  ...radiusCommands,
];
