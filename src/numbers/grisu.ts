/**
 * The digits that Redis prints for a double: those of Grisu2 (Loitsch, "Printing floating-point numbers quickly
 * and accurately with integers", 2010). It works to 64 bits and narrows the interval of decimals that read back
 * as the double by its own error. So about one time in a thousand it misses the shortest or the nearest decimal,
 * which JavaScript always finds: 1e23 comes out as 9.999999999999999e22.
 */
import { productError } from "./float-parts.ts";

/** The value is `digits` times ten to the `exponent`. */
export interface Decimal {
  readonly digits: string;
  readonly exponent: number;
}

/** Every power of ten that a double holds exactly. */
export const POWERS_OF_TEN: readonly number[] = Array.from({ length: 23 }, (_, power) =>
  Number(`1e${power}`),
);

const FRACTION_BITS = 52n;
const HIDDEN_BIT = 1n << FRACTION_BITS;
const EXPONENT_BIAS = 1075;
/** Scaling by every eighth power of ten can leave any double with 32 to 60 bits after the point. */
const SCALE_FIRST = -348;
const SCALE_STEP = 8;
const SCALE_COUNT = 87;
const POINT_MIN = 32;
const POINT_MAX = 60;

/** Grisu2's error is below a 200th of the way from a double to the edge of its interval. */
const RELATIVE_MARGIN = 1 / 128;

const scratch = new DataView(new ArrayBuffer(8));

/** Ten to the `power` is about `significand`, of 64 bits, times two to the `exponent`. */
interface Scale {
  readonly power: number;
  readonly significand: bigint;
  readonly exponent: number;
}

const scales: Scale[] = [];

function computeScale(power: number): Scale {
  const exponent = Math.floor(power * Math.log2(10)) - 63;
  const ten = 10n ** BigInt(Math.abs(power));
  const shift = BigInt(1 - exponent);
  const doubled = power < 0 ? (1n << shift) / ten : ten << shift;
  return { power, significand: (doubled + 1n) >> 1n, exponent };
}

/** Where two scales would serve, the first guess decides between them, and may change a digit. */
function scaleFor(exponent: number): Scale {
  const guess = Math.trunc(-(exponent + SCALE_COUNT) * Math.log10(2));
  for (let index = Math.trunc((guess - SCALE_FIRST) / SCALE_STEP); ; ) {
    scales[index] ??= computeScale(SCALE_FIRST + index * SCALE_STEP);
    const point = -(exponent + scales[index].exponent + 64);
    if (point > POINT_MAX) index++;
    else if (point < POINT_MIN) index--;
    else return scales[index];
  }
}

/** For a positive finite value. */
export function grisuDecimal(value: number): Decimal {
  scratch.setFloat64(0, value);
  const biased = scratch.getUint16(0) >> 4;
  const significand = (scratch.getBigUint64(0) % HIDDEN_BIT) + (biased > 0 ? HIDDEN_BIT : 0n);
  const shift = 64 - significand.toString(2).length;
  const exponent = Math.max(biased, 1) - EXPONENT_BIAS - shift;
  const scale = scaleFor(exponent);
  const scaled = (quarters: bigint): bigint =>
    ((((significand << 2n) + quarters) << BigInt(shift - 2)) * scale.significand + (1n << 63n)) >> 64n;
  // Below a power of two, doubles lie twice as close.
  const low = scaled(significand === HIDDEN_BIT ? -1n : -2n) + 1n;
  const point = -(exponent + scale.exponent + 64);
  const decimal = shortestBetween(low, scaled(0n), scaled(2n) - 1n, BigInt(point));
  return { digits: decimal.digits, exponent: decimal.exponent - scale.power };
}

/** Cuts `high` at the first digit that stays above `low`, then steps that digit down towards `target`. */
function shortestBetween(low: bigint, target: bigint, high: bigint, point: bigint): Decimal {
  let exponent = String(high >> point).length - 1;
  let unit = (10n ** BigInt(exponent)) << point;
  let magnified = 1n;
  for (; (high * magnified) % unit >= (high - low) * magnified + (exponent < 0 ? 0n : 1n); exponent--) {
    if (exponent > 0) unit /= 10n;
    else magnified *= 10n;
  }
  let digits = (high * magnified) / unit;
  const fits = (candidate: bigint): boolean => candidate * unit >= low * magnified;
  while (fits(digits - 1n) && (2n * digits - 1n) * unit > 2n * target * magnified) digits--;
  return { digits: String(digits), exponent };
}

/**
 * Whether Grisu2 is sure to give JavaScript's digits for a positive value, as it is for nearly all from 1e-6 to
 * 1e17. Scaled to 17 digits, the value's interval reaches 0.5 to 11 each way. The two methods can only part
 * where a multiple of ten is at the interval's edge, or the value is midway between two candidates.
 */
export function hasShortestDigits(value: number): boolean {
  const scale = POWERS_OF_TEN[16 - Math.floor(Math.log10(value))];
  if (scale === undefined) return false;
  const scaled = value * scale;
  scratch.setFloat64(0, value);
  scratch.setUint32(0, scratch.getUint32(0) & 0xfff00000);
  scratch.setUint32(4, 0);
  const powerOfTwo = scratch.getFloat64(0);
  if (scaled <= 1e16 || scaled >= 1e17 || value === powerOfTwo) return false;

  const reach = powerOfTwo * 2 ** -53 * scale;
  const margin = reach * RELATIVE_MARGIN;
  const units = (scaled % 10) + productError(value, scale);
  const toTen = Math.abs(units - 10 * Math.round(units / 10));
  if (Math.abs(toTen - reach) < margin || Math.abs(Math.abs(reach - 10) - toTen) < margin) return false;
  return toTen < reach ? 5 - toTen > margin : Math.abs(toTen - Math.floor(toTen) - 0.5) > margin;
}
