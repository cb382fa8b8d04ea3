/** Endless seeded writes for the crash test, each family with a model of what they leave behind. */
import { times } from "../../scripts/support/lists.ts";
import type { Random } from "../../scripts/support/random.ts";

export interface Write {
  /** ASCII only, so that JSON can carry it. */
  command: (string | number)[];
  /** Makes the same change to the model. */
  apply(): void;
}

export interface Workload {
  /** The command never depends on the model, so it is valid whichever earlier writes were lost. */
  next(): Write;
  /** Commands that read everything, with their replies as the model has them, one character per byte. */
  expected(): { query: string[]; reply: unknown }[];
}

/** Text that differs from one page of storage to the next. */
function filler(random: Random, length: number): string {
  const word = `${random.below(2 ** 32).toString(36)}-${random.below(2 ** 32).toString(36)}.`;
  return "".padEnd(length, word);
}

export function strings(prefix: string, random: Random): Workload {
  const keys = times(150, (index) => `${prefix}:${index}`);
  const counter = `${prefix}:counter`;
  const values = new Map<string, string>();
  const anyValue = () => filler(random, random.pick([10, 10, 300, 3000, 20_000, 100_000]));

  const setMany = (): Write => {
    const pairs = times(4, () => [random.pick(keys), anyValue()]);
    return {
      command: ["MSET", ...pairs.flat()],
      apply() {
        for (const [key, value] of pairs) values.set(key, value);
      },
    };
  };
  const deleteMany = (): Write => {
    const doomed = times(3, () => random.pick(keys));
    return {
      command: ["DEL", ...doomed],
      apply() {
        for (const key of doomed) values.delete(key);
      },
    };
  };
  const append = (): Write => {
    const [key, tail] = [random.pick(keys), anyValue()];
    return { command: ["APPEND", key, tail], apply: () => values.set(key, (values.get(key) ?? "") + tail) };
  };
  const increment = (): Write => ({
    command: ["INCR", counter],
    apply: () => values.set(counter, String(Number(values.get(counter) ?? 0) + 1)),
  });

  return {
    next: () => random.pick([setMany, setMany, deleteMany, append, increment])(),
    expected: () =>
      [counter, ...keys].map((key) => ({ query: ["GET", key], reply: values.get(key) ?? null })),
  };
}

export function bitmaps(prefix: string, random: Random): Workload {
  // More than the smallest pool holds, so that a BITOP there has to spill.
  const bytesMax = 1_200_000;
  const keys = times(3, (index) => `${prefix}:${index}`);
  const values = new Map<string, Buffer>();
  const operators: Record<string, (left: number, right: number) => number> = {
    AND: (left, right) => left & right,
    OR: (left, right) => left | right,
    XOR: (left, right) => left ^ right,
  };

  const lengthOf = (key: string) => values.get(key)?.length ?? 0;
  const padded = (key: string, length: number) => Buffer.concat([values.get(key) ?? Buffer.alloc(0)], length);
  const grow = (key: string, length: number) => {
    if (lengthOf(key) < length) values.set(key, padded(key, length));
    return values.get(key) as Buffer;
  };

  const setBit = (): Write => {
    const [key, offset] = [random.pick(keys), random.below(bytesMax * 8)];
    return {
      command: ["SETBIT", key, offset, 1],
      apply() {
        grow(key, (offset >> 3) + 1)[offset >> 3] |= 0x80 >> (offset & 7);
      },
    };
  };
  const setRange = (): Write => {
    const [key, patch] = [random.pick(keys), filler(random, random.pick([100, 30_000, 400_000]))];
    const offset = random.below(bytesMax - patch.length);
    return {
      command: ["SETRANGE", key, offset, patch],
      apply: () => grow(key, offset + patch.length).write(patch, offset),
    };
  };
  const combine = (): Write => {
    const operator = random.pick(["AND", "OR", "XOR", "XOR"]);
    const [target, left, right] = times(3, () => random.pick(keys));
    return {
      command: ["BITOP", operator, target, left, right],
      apply() {
        const length = Math.max(lengthOf(left), lengthOf(right));
        const [result, other, operate] = [padded(left, length), padded(right, length), operators[operator]];
        for (let index = 0; index < length; index++) result[index] = operate(result[index], other[index]);
        if (length > 0) values.set(target, result);
        else values.delete(target);
      },
    };
  };

  return {
    next: () => random.pick([setBit, setBit, setRange, setRange, combine])(),
    expected: () =>
      keys.map((key) => ({ query: ["GET", key], reply: values.get(key)?.toString("latin1") ?? null })),
  };
}

export function sortedSets(prefix: string, random: Random): Workload {
  const [first, second, union] = times(3, (index) => `${prefix}:${index}`);
  const sets = new Map([first, second, union].map((key) => [key, new Map<string, number>()]));
  const scoresOf = (key: string) => sets.get(key) as Map<string, number>;
  const anyMember = () => `member:${random.below(3000)}`;

  const add = (): Write => {
    const key = random.pick([first, second]);
    const entries = times(1 + random.below(60), () => [random.below(1000), anyMember()] as const);
    return {
      command: ["ZADD", key, ...entries.flat()],
      apply() {
        for (const [score, member] of entries) scoresOf(key).set(member, score);
      },
    };
  };
  const remove = (): Write => {
    const [key, members] = [random.pick([first, second]), times(20, anyMember)];
    return {
      command: ["ZREM", key, ...members],
      apply() {
        for (const member of members) scoresOf(key).delete(member);
      },
    };
  };
  const unite = (): Write => ({
    command: ["ZUNIONSTORE", union, 2, first, second],
    apply() {
      const sums = new Map(scoresOf(first));
      for (const [member, score] of scoresOf(second)) sums.set(member, score + (sums.get(member) ?? 0));
      sets.set(union, sums);
    },
  });

  return {
    next: () => random.pick([add, add, add, add, remove, remove, unite])(),
    expected: () =>
      [...sets].map(([key, scores]) => ({
        query: ["ZRANGE", key, "0", "-1", "WITHSCORES"],
        reply: [...scores]
          .sort((left, right) => left[1] - right[1] || (left[0] < right[0] ? -1 : 1))
          .flatMap(([member, score]) => [member, String(score)]),
      })),
  };
}

export function streams(key: string, random: Random): Workload {
  let entries: [id: string, fields: string[]][] = [];
  let lastId = 0;

  const add = (): Write => {
    const id = `${++lastId}-0`;
    const fields = ["body", filler(random, random.pick([10, 10, 500, 12_000]))];
    return { command: ["XADD", key, id, ...fields], apply: () => entries.push([id, fields]) };
  };
  const remove = (): Write => {
    const doomed = `${random.below(lastId)}-0`;
    return {
      command: ["XDEL", key, doomed],
      apply: () => (entries = entries.filter(([id]) => id !== doomed)),
    };
  };
  const trim = (): Write => {
    const length = 200 + random.below(400);
    return { command: ["XTRIM", key, "MAXLEN", length], apply: () => (entries = entries.slice(-length)) };
  };

  return {
    next: () => random.pick([add, add, add, add, add, add, remove, trim])(),
    expected: () => [
      { query: ["XRANGE", key, "-", "+"], reply: entries },
      { query: ["XLEN", key], reply: entries.length },
    ],
  };
}
