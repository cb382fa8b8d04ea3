/** What floats of every width have in common: C's ways to write one, and rounding. */

const DECIMAL = /^(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;
const HEXADECIMAL = /^0x([\da-f]*)(?:\.([\da-f]*))?(?:p([+-]?\d+))?$/i;

export const INFINITE: RegExp = /^inf(?:inity)?$/i;

/** The value is `digits` times ten to the `exponent`, or if they are hexadecimal, two to the `exponent`. */
export interface Numeral {
  readonly isDecimal: boolean;
  readonly digits: string;
  readonly exponent: number;
}

/** Takes apart a finite number with no sign. */
export function readNumeral(text: string): Numeral | undefined {
  const decimal = DECIMAL.exec(text);
  const [, whole = "", fraction = "", power = "0"] = decimal ?? HEXADECIMAL.exec(text) ?? [];
  if (whole === "" && fraction === "") return undefined;
  const exponent = Number(power) - fraction.length * (decimal ? 1 : 4);
  return { isDecimal: decimal !== null, digits: whole + fraction, exponent };
}

export function bitLength(size: bigint): number {
  const digits = size.toString(16);
  return digits.length * 4 + 28 - Math.clz32(Number.parseInt(digits[0], 16));
}

/** `size / 2 ** bits`, to the nearest integer and to even on a tie. `bits` may be negative. */
export function shiftRounding(size: bigint, bits: number): bigint {
  const shift = BigInt(bits);
  if (bits <= 0) return size >> shift;
  return (size + (1n << (shift - 1n)) - 1n + ((size >> shift) & 1n)) >> shift;
}

const SPLITTER = 2 ** 27 + 1;

/** What rounding takes from a product, by Dekker's method. */
export function productError(left: number, right: number): number {
  const leftHigh = SPLITTER * left - (SPLITTER * left - left);
  const rightHigh = SPLITTER * right - (SPLITTER * right - right);
  const leftLow = left - leftHigh;
  const rightLow = right - rightHigh;
  return leftHigh * rightHigh - left * right + leftHigh * rightLow + leftLow * rightHigh + leftLow * rightLow;
}
