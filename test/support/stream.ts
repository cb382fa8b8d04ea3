/** Shorthands for the stream tests. */
import type { Step } from "./contract.ts";

/** Adds the entries 1-0, 2-0 and so on to stream s. */
export function adding(count: number, value = "v"): Step[] {
  return Array.from({ length: count }, (_, index) => [`XADD s ${index + 1} f ${value}`, `${index + 1}-0`]);
}

export const entry = (time: number) => [`${time}-0`, ["f", "v"]];

/** XINFO's form: names and values in turn. */
export const fields = (values: Record<string, unknown>) => Object.entries(values).flat();
