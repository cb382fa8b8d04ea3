/**
 * The longest common subsequence of two byte strings: of several, the one that Redis picks.
 *
 * The usual table has a row for each byte of the longer string and a column for each of the shorter. A row is
 * kept as one bit a column, clear where the length grows, and follows from the last by one long addition
 * (Hyyrö, "Bit-parallel LCS-length computation revisited", 2004). Only the first row of each band of rows is
 * kept, and the way back computes one band again at a time. So memory stays near 2 MB, and the longer string
 * is never held whole.
 */

/** Words of the table that are held at once. */
const BAND_WORDS = 256 * 1024;

export interface Readable {
  readonly length: number;
  read(start: number, end: number): Uint8Array;
}

/** Bytes that are next to each other in both strings. */
export interface Run {
  firstStart: number;
  secondStart: number;
  length: number;
}

export class CommonSubsequence {
  readonly length: number = 0;
  private readonly shorter: Uint8Array;
  private readonly longer: Readable;
  private readonly firstIsShorter: boolean;
  private readonly rowWords: number;
  private readonly bandRows: number;
  /** For each byte value, a row with the columns that hold it. */
  private readonly columnsOf: Int32Array;
  /** The row before each band. */
  private readonly bandStarts: Int32Array[] = [];
  /** For the cells of the band last computed: set where skipping the second string's byte would lose length. */
  private readonly needsSecond: Int32Array;

  constructor(first: Readable, second: Readable) {
    this.firstIsShorter = first.length < second.length;
    const [shorter, longer] = this.firstIsShorter ? [first, second] : [second, first];
    this.shorter = shorter.read(0, shorter.length);
    this.longer = longer;
    this.rowWords = (shorter.length >> 5) + 1;
    this.bandRows = Math.min(Math.ceil(BAND_WORDS / this.rowWords), longer.length);
    this.needsSecond = new Int32Array(this.bandRows * this.rowWords);
    this.columnsOf = new Int32Array(256 * this.rowWords);
    for (const [column, byte] of this.shorter.entries()) {
      this.columnsOf[byte * this.rowWords + (column >> 5)] |= 1 << column;
    }
    if (shorter.length === 0) return;

    const row = new Int32Array(this.rowWords).fill(-1);
    for (let band = 0; band * this.bandRows < longer.length; band++) {
      this.bandStarts.push(row.slice());
      this.computeBand(band, row);
    }
    for (let column = 0; column < shorter.length; column++) this.length += ~(row[column >> 5] >> column) & 1;
  }

  /** The subsequence's runs, from the last to the first. */
  runs(): Run[] {
    const { shorter, rowWords, needsSecond, firstIsShorter } = this;
    const runs: Run[] = [];
    let column = shorter.length - 1;
    let missing = this.length;
    for (let band = this.bandStarts.length - 1; missing > 0; band--) {
      const bytes = this.computeBand(band, this.bandStarts[band].slice());
      for (let row = bytes.length - 1; row >= 0 && missing > 0; ) {
        if (bytes[row] === shorter[column]) {
          const offset = band * this.bandRows + row;
          if (firstIsShorter) addMatch(runs, column, offset);
          else addMatch(runs, offset, column);
          row--;
          column--;
          missing--;
        } else {
          const skipsFirst = (needsSecond[row * rowWords + (column >> 5)] & (1 << column)) !== 0;
          if (skipsFirst === firstIsShorter) column--;
          else row--;
        }
      }
    }
    return runs;
  }

  bytes(): Uint8Array {
    const bytes = new Uint8Array(this.length);
    let end = this.length;
    for (const { firstStart, secondStart, length } of this.runs()) {
      const start = this.firstIsShorter ? firstStart : secondStart;
      end -= length;
      bytes.set(this.shorter.subarray(start, start + length), end);
    }
    return bytes;
  }

  /** Carries `row` through a band, and returns the band's bytes of the longer string. */
  private computeBand(band: number, row: Int32Array): Uint8Array {
    const { rowWords, columnsOf, needsSecond, firstIsShorter, longer } = this;
    const start = band * this.bandRows;
    const bytes = longer.read(start, Math.min(start + this.bandRows, longer.length));
    for (let index = 0, cell = 0; index < bytes.length; index++) {
      const columns = bytes[index] * rowWords;
      for (let word = 0, carry = 0; word < rowWords; word++) {
        const before = row[word];
        const matched = before & columnsOf[columns + word];
        const sum = (before + matched + carry) | 0;
        // A column carries where its length has grown since the row before.
        const carries = matched | (before & ~sum);
        const after = sum | (before ^ matched);
        row[word] = after;
        needsSecond[cell++] = firstIsShorter ? carries : ~after;
        carry = carries >>> 31;
      }
    }
    return bytes;
  }
}

/** Matches come from the last to the first. */
function addMatch(runs: Run[], firstStart: number, secondStart: number): void {
  const run = runs.at(-1);
  if (run?.firstStart === firstStart + 1 && run.secondStart === secondStart + 1) {
    runs[runs.length - 1] = { firstStart, secondStart, length: run.length + 1 };
  } else {
    runs.push({ firstStart, secondStart, length: 1 });
  }
}
