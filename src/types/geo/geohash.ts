/**
 * A place is a member of a sorted set, whose score is Redis's geohash:
 *
 *   score = 26 bits of column and 26 of row, interleaved, the column's first
 *
 * Columns divide longitudes evenly, and rows the latitudes within Web Mercator's limits. So a cell of any coarser
 * grid is one range of scores. The east and north limits themselves fall in a column or row past the last, and
 * give a score above 2^52.
 */
import { allocate } from "../../bytes/bytes.ts";

export const LONGITUDE_MAX = 180;
export const LATITUDE_MAX = 85.05112878;
/** A grid's step is the number of bits in its columns and rows. */
export const FINEST_STEP = 26;

const FINEST_CELLS = 2 ** FINEST_STEP;
const WORD = 2 ** 32;
const BASE_32 = "0123456789bcdefghjkmnpqrstuvwxyz";
/** The digits of a geohash are made in two halves, each of which fits 32-bit arithmetic. */
const HALF_DIGITS = 5;

/** In degrees. */
export interface Position {
  readonly longitude: number;
  readonly latitude: number;
}

/** Moves the low 16 bits to the even places. */
function spread(value: number): number {
  let bits = value & 0xffff;
  bits = (bits | (bits << 8)) & 0x00ff00ff;
  bits = (bits | (bits << 4)) & 0x0f0f0f0f;
  bits = (bits | (bits << 2)) & 0x33333333;
  return (bits | (bits << 1)) & 0x55555555;
}

/** The inverse of `spread`. */
function gather(value: number): number {
  let bits = value & 0x55555555;
  bits = (bits | (bits >>> 1)) & 0x33333333;
  bits = (bits | (bits >>> 2)) & 0x0f0f0f0f;
  bits = (bits | (bits >>> 4)) & 0x00ff00ff;
  return (bits | (bits >>> 8)) & 0xffff;
}

/** The score `beyond` past that of a finest cell. Above 2^53 it is rounded once, as in Redis. */
export function interleave(column: number, row: number, beyond = 0): number {
  const high = spread(column >>> 16) * 2 + spread(row >>> 16);
  return high * WORD + (spread(column) * 2 + spread(row) + beyond);
}

/** Which of `cells` equal parts of the range from `-limit` to `limit` holds a coordinate. */
export function indexOf(degrees: number, limit: number, cells: number): number {
  return Math.floor(((degrees + limit) / (2 * limit)) * cells);
}

/** Where one of those parts begins. */
export function edgeOf(index: number, limit: number, cells: number): number {
  return (index / cells) * (2 * limit) - limit;
}

function middleOf(index: number, limit: number): number {
  return Math.min((edgeOf(index, limit, FINEST_CELLS) + edgeOf(index + 1, limit, FINEST_CELLS)) / 2, limit);
}

export function isOnMap({ longitude, latitude }: Position): boolean {
  return Math.abs(longitude) <= LONGITUDE_MAX && Math.abs(latitude) <= LATITUDE_MAX;
}

export function scoreOf({ longitude, latitude }: Position, latitudeMax: number = LATITUDE_MAX): number {
  return interleave(
    indexOf(longitude, LONGITUDE_MAX, FINEST_CELLS),
    indexOf(latitude, latitudeMax, FINEST_CELLS),
  );
}

/** The middle of a score's cell. ZADD allows any score, which Redis reads as x86-64 converts it to a u64. */
export function positionOf(score: number): Position {
  const whole = score < 2 ** 64 ? Math.max(Math.trunc(score), -(2 ** 63)) : 0;
  const high = Math.floor(whole / WORD);
  const low = (whole - high * WORD) | 0;
  return {
    longitude: middleOf(gather(high >>> 1) * 0x10000 + gather(low >>> 1), LONGITUDE_MAX),
    latitude: middleOf(gather(high) * 0x10000 + gather(low), LATITUDE_MAX),
  };
}

/** The standard geohash, whose rows span all latitudes. Redis gives 50 bits of it, and then a zero. */
export function geohashText(position: Position): Uint8Array {
  const score = scoreOf(position, 90);
  const high = Math.floor(score / 2 ** 27);
  const low = (score - high * 2 ** 27) >> 2;
  const text = allocate(2 * HALF_DIGITS + 1);
  for (let index = 0; index < HALF_DIGITS; index++) {
    const shift = 5 * (HALF_DIGITS - 1 - index);
    text[index] = BASE_32.charCodeAt((high >> shift) & 31);
    text[HALF_DIGITS + index] = BASE_32.charCodeAt((low >> shift) & 31);
  }
  text[2 * HALF_DIGITS] = BASE_32.charCodeAt(0);
  return text;
}
