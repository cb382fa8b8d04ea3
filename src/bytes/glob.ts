/**
 * Redis's glob patterns, over bytes: `*`, `?`, `[a-c]`, `[^a]` and `\` to escape.
 *
 * Stars cut a pattern into runs of steps, and each step matches one byte. The first run is tied to the
 * subject's start and the last to its end. Each run between takes its earliest match, found by the shift-and
 * method, so no byte is read twice and nothing backtracks.
 */
import { effort, spend } from "../effort.ts";

const [STAR, ANY, OPEN, CLOSE, NOT, RANGE, ESCAPE] = Array.from("*?[]^-\\", (each) => each.charCodeAt(0));
const BYTE_VALUES = 256;

const NO_WORDS = new Int32Array(0);

/** For the class that is being read. */
const members = new Uint8Array(BYTE_VALUES);

/** Redis on x86-64 orders the ends of a range as signed bytes. */
const signed = (byte: number): number => (byte << 24) >> 24;

/** Marks the members of the class that starts at `start`, and returns where it ends. It need not be closed. */
function readClass(pattern: Uint8Array, start: number): number {
  const negated = pattern[start] === NOT;
  const member = negated ? 0 : 1;
  members.fill(1 - member);
  let at = negated ? start + 1 : start;
  for (; at < pattern.length && pattern[at] !== CLOSE; at++) {
    if (pattern[at] === ESCAPE && at + 1 < pattern.length) {
      members[pattern[++at]] = member;
    } else if (pattern[at + 1] === RANGE && at + 2 < pattern.length) {
      const ends = [signed(pattern[at]), signed(pattern[at + 2])];
      for (let value = Math.min(...ends), last = Math.max(...ends); value <= last; value++) {
        members[value & 0xff] = member;
      }
      at += 2;
    } else {
      members[pattern[at]] = member;
    }
  }
  return at + 1;
}

export class Glob {
  /** The bytes that every match starts with. */
  readonly prefix: Uint8Array;
  /** Steps in the longest run between two stars, to which the cost of each byte is proportional. */
  readonly longestInnerRun: number = 0;
  private readonly stepCount: number;
  /** For each star, the number of steps before it. */
  private readonly stars: number[] = [];
  /** For each byte value, a row of `rowWords` words with a bit for each step that accepts it, past the prefix. */
  private accepted = NO_WORDS;
  private readonly rowWords: number;
  /** During a search, a bit for each step at which a partial match ends. */
  private readonly partial: Int32Array;
  /** In Redis the empty string matches only "" and "*", and not "**". */
  private readonly matchesEmpty: boolean;

  constructor(pattern: Uint8Array) {
    this.rowWords = (pattern.length >> 5) + 1;
    this.partial = new Int32Array(this.rowWords);
    this.matchesEmpty = pattern.length === 0 || (pattern.length === 1 && pattern[0] === STAR);
    const { stars } = this;
    const prefix: number[] = [];
    let step = 0;
    for (let at = 0; at < pattern.length; ) {
      const symbol = pattern[at++];
      if (symbol === STAR) {
        const run = step - (stars.at(-1) ?? step);
        this.longestInnerRun = Math.max(this.longestInnerRun, run);
        if (run > 0 || stars.length === 0) stars.push(step);
        continue;
      }
      if (symbol === ANY || symbol === OPEN) {
        if (symbol === ANY) members.fill(1);
        else at = readClass(pattern, at);
        for (let byte = 0; byte < BYTE_VALUES; byte++) if (members[byte]) this.accept(step, byte);
      } else {
        const byte = symbol === ESCAPE && at < pattern.length ? pattern[at++] : symbol;
        if (stars.length === 0 && prefix.length === step) prefix.push(byte);
        else this.accept(step, byte);
      }
      step++;
    }
    effort.steps += prefix.length;
    this.stepCount = step;
    this.prefix = new Uint8Array(prefix);
  }

  matches(subject: Uint8Array): boolean {
    const { stars, stepCount } = this;
    if (subject.length === 0) return this.matchesEmpty;
    if (stars.length === 0) return subject.length === stepCount && this.matchesAt(subject, 0, 0, stepCount);
    if (subject.length < stepCount) return false;
    const lastRun = stars[stars.length - 1];
    const end = subject.length - (stepCount - lastRun);
    if (!this.matchesAt(subject, 0, 0, stars[0]) || !this.matchesAt(subject, end, lastRun, stepCount))
      return false;
    if (stars.length > 1) spend(subject.length * (1 + (this.longestInnerRun >> 5)));
    let at = stars[0];
    for (let index = 1; index < stars.length && at >= 0; index++) {
      at = this.search(subject, at, end, stars[index - 1], stars[index] - 1);
    }
    return at >= 0;
  }

  private accept(step: number, byte: number): void {
    effort.steps++;
    // Most patterns are a prefix and a star, and making the table would be most of their cost.
    if (this.accepted === NO_WORDS) this.accepted = new Int32Array(BYTE_VALUES * this.rowWords);
    this.accepted[byte * this.rowWords + (step >> 5)] |= 1 << step;
  }

  private matchesAt(subject: Uint8Array, start: number, firstStep: number, endStep: number): boolean {
    const { prefix, accepted, rowWords } = this;
    for (let step = firstStep, at = start; step < endStep; step++, at++) {
      const byte = subject[at];
      const fits =
        step < prefix.length ? byte === prefix[step] : accepted[byte * rowWords + (step >> 5)] & (1 << step);
      if (!fits) return false;
    }
    return true;
  }

  /** Where the earliest match of a run ends, between `start` and `end`, or -1. */
  private search(
    subject: Uint8Array,
    start: number,
    end: number,
    firstStep: number,
    lastStep: number,
  ): number {
    const { accepted, partial, rowWords } = this;
    const firstWord = firstStep >> 5;
    const lastWord = lastStep >> 5;
    partial.fill(0, firstWord, lastWord + 1);
    for (let at = start; at < end; at++) {
      const row = subject[at] * rowWords;
      let carry = 1 << firstStep;
      for (let word = firstWord; word <= lastWord; word++) {
        const before = partial[word];
        partial[word] = ((before << 1) | carry) & accepted[row + word];
        carry = before >>> 31;
      }
      if (partial[lastWord] & (1 << lastStep)) return at + 1;
    }
    return -1;
  }
}
