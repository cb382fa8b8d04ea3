/**
 * Correctly rounded sine, cosine and arcsine. V8's can be off in the last bit, while those of glibc, which Redis
 * uses, nearly never are. They work in pairs of doubles, which carry about 106 bits.
 */
import { productError } from "./float-parts.ts";

export interface Trigonometry {
  sin(radians: number): number;
  cos(radians: number): number;
  asin(sine: number): number;
}

/** The exact sum of a double and a far smaller one. */
interface Pair {
  readonly high: number;
  readonly low: number;
}

const HALF_PI: Pair = { high: Math.PI / 2, low: 6.123233995736766e-17 };
const PI: Pair = { high: Math.PI, low: 2 * HALF_PI.low };
/** A term this much smaller than the sum cannot be seen, even by the arcsine's correction near 1. */
const NEGLIGIBLE = 2 ** -100;

const pairOf = (high: number): Pair => ({ high, low: 0 });

function normalized(large: number, small: number): Pair {
  const high = large + small;
  return { high, low: small - (high - large) };
}

function add(left: Pair, right: Pair): Pair {
  const sum = left.high + right.high;
  const fromRight = sum - left.high;
  return normalized(sum, left.high - (sum - fromRight) + (right.high - fromRight) + left.low + right.low);
}

function multiply(left: Pair, right: Pair): Pair {
  const small = productError(left.high, right.high) + left.high * right.low + left.low * right.high;
  return normalized(left.high * right.high, small);
}

function divide({ high, low }: Pair, divisor: number): Pair {
  const quotient = high / divisor;
  return normalized(quotient, (high - quotient * divisor - productError(quotient, divisor) + low) / divisor);
}

/** Taylor's series, for an angle within a quarter turn of zero. */
function sine(angle: Pair): Pair {
  const square = multiply(angle, angle);
  let sum = angle;
  for (let term = angle, power = 3; Math.abs(term.high) > Math.abs(sum.high) * NEGLIGIBLE; power += 2) {
    term = divide(multiply(term, square), power * (1 - power));
    sum = add(sum, term);
  }
  return sum;
}

/** For angles within half a turn of zero. */
export const ROUNDED_TRIGONOMETRY: Trigonometry = {
  sin(radians) {
    const size = Math.abs(radians);
    return Math.sign(radians) * sine(size > HALF_PI.high ? add(PI, pairOf(-size)) : pairOf(size)).high;
  },
  cos: (radians) => sine(add(HALF_PI, pairOf(-Math.abs(radians)))).high,
  /** One step of Newton's method from V8's answer. */
  asin(value) {
    const guess = Math.asin(value);
    if (Math.abs(value) === 1) return guess;
    return guess - add(sine(pairOf(guess)), pairOf(-value)).high / Math.cos(guess);
  },
};
