/** Positions, units and distances, as commands read and write them. */
import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError } from "../../protocol/errors.ts";
import { Double, type Reply } from "../../protocol/reply.ts";
import { RELATIVE_ERROR_MAX } from "../../types/geo/distance.ts";
import { isOnMap, type Position, positionOf } from "../../types/geo/geohash.ts";

export const UNIT_SYNTAX = "M|KM|FT|MI";

const DISTANCE_SCALE = 10_000;

/** As C's %f: every whole digit, six decimals, and a tie rounded to even. */
function formatDegrees(degrees: number): string {
  const sign = degrees < 0 || Object.is(degrees, -0) ? "-" : "";
  const size = Math.abs(degrees);
  if (size === Infinity) return `${sign}inf`;
  if (Number.isInteger(size)) return `${sign}${BigInt(size)}.000000`;
  // Only odd 128ths are ties. Every other one has an even sixth decimal, and must not round up.
  return sign + ((size * 128) % 4 === 1 ? size.toFixed(7).slice(0, -1) : size.toFixed(6));
}

export function readPosition(args: Arguments): Position {
  const position = { longitude: args.double(), latitude: args.double() };
  if (isOnMap(position)) return position;
  const pair = `${formatDegrees(position.longitude)},${formatDegrees(position.latitude)}`;
  throw new ReplyError(`ERR invalid longitude,latitude pair ${pair}`);
}

/** Returns the metres in the unit. */
export function readUnit(args: Arguments): number {
  if (args.take("M")) return 1;
  if (args.take("KM")) return 1000;
  if (args.take("FT")) return 0.3048;
  if (args.take("MI")) return 1609.34;
  throw new ReplyError("ERR unsupported unit provided. please use M, KM, FT, MI");
}

export function coordinatesReply(score: number): Reply {
  const { longitude, latitude } = positionOf(score);
  return [new Double(longitude), new Double(latitude)];
}

/** Whether the error of a quick distance could change its fourth decimal. */
export function isNearRounding(distance: number): boolean {
  const scaled = distance * DISTANCE_SCALE;
  return Math.abs(scaled - Math.floor(scaled) - 0.5) < scaled * RELATIVE_ERROR_MAX;
}

/** Four decimals. Redis scales first, and then rounds a tie to even. */
export function distanceReply(distance: number): Reply {
  const scaled = distance * DISTANCE_SCALE;
  const nearest = Math.round(scaled);
  const rounded = nearest - scaled === 0.5 ? nearest - (nearest % 2) : nearest;
  const whole = Math.floor(rounded / DISTANCE_SCALE);
  return `${whole}.${String(rounded - whole * DISTANCE_SCALE).padStart(4, "0")}`;
}
