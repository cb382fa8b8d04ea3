/** A case is a line of commands with placeholders, and the data that it runs on. */
import type { Argument, Command } from "../support/resp-client.ts";
import { type Draw, type Placeholders, placeholders } from "./draw.ts";

export interface Data {
  name: string;
  /** Sizes outside these are moved to the nearest. */
  smallest?: number;
  largest?: number;
  /** Redis cannot hold it. */
  own?: true;
  placeholders?: Placeholders;
  load(size: number): Iterable<Command> | AsyncIterable<Command>;
}

interface Options {
  /** Untimed, before and after each burst, for each of its steps. They keep the data as it was. */
  before?: string;
  /** May use `$reply`, the step's last reply. */
  after?: string;
  /** As `before`, but once for each key. */
  reset?: string;
  /** The work asked for is in proportion to the size. */
  linear?: true;
  /** For replies that would pass the limit on a reply's size. */
  largest?: number;
  /**
   * How far the two sides' replies may differ: in the order of their items, in which of two places at the same distance
   * comes first, or in all but their type.
   */
  differs?: "order" | "ties" | "content";
  /** A reply of 0, nil or nothing does not mean that the data ran out. */
  mayBeEmpty?: true;
  /** Steps would disturb each other if they overlapped, so they share one connection. */
  alone?: true;
  /** It runs through so much code that V8 takes longer to compile it all, so its first warm-up is longer. */
  slowToWarm?: true;
  /** Redis has the command, but not these options. */
  own?: true;
}

export interface Case extends Options {
  /** Commands with "; " between them. Together they are one step, and the figures are for a step. */
  line: string;
  data: Data;
}

export const linear = { linear: true } as const;
export const varies = { differs: "content" } as const;
export const slowToWarm = { slowToWarm: true } as const;
export const mayBeEmpty = { mayBeEmpty: true } as const;
/** The reply lists the whole collection. */
export const whole = { linear: true, largest: 100_000 } as const;
export const wholeUnordered = { ...whole, differs: "order" } as const;

/** Several commands that take the same arguments. */
export function each(names: string[], rest: string, options: Options = {}): [string, Options][] {
  return names.map((name) => [`${name} ${rest}`.trim(), options]);
}

export function on(data: Data | Data[], lines: (string | [string, Options])[]): Case[] {
  return [data].flat().flatMap((one) =>
    lines.map((entry) => {
      const [line, options] = typeof entry === "string" ? [entry] : entry;
      return { line, data: one, ...options };
    }),
  );
}

export const wordsOf = (line: string): string[][] => line.split("; ").map((command) => command.split(" "));

/** `given` has the placeholders whose values do not come from the draw. */
export type Template = (draw: Draw, given: Record<string, Argument>) => Command[];

export function compile(line: string | undefined, data: Data): Template {
  const known = { ...placeholders, ...data.placeholders };
  const commands = line === undefined ? [] : wordsOf(line);
  return (draw, given) =>
    commands.map((words) => {
      const command: Argument[] = [];
      for (const word of words) {
        const name = word.length > 1 && word[0] === "$" && word.slice(1);
        const value = name ? (known[name]?.(draw) ?? given[name]) : word;
        if (value === undefined) throw new Error(`There is no placeholder ${word}`);
        if (Array.isArray(value)) command.push(...value);
        else command.push(value);
      }
      return command;
    });
}
