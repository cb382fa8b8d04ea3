/** One Redis in a few maps, which shares no code with Skerry. A state is never changed, so a search can go back. */

/** An error is "-" and its first word. Both of RESP's nulls are null. */
export type Answer = string | number | null | readonly Answer[];
export type Words = readonly string[];

export interface Entry {
  readonly type: "string" | "list" | "set" | "stream" | "bitmap" | "ids";
  /** A string has one. A bitmap has the offsets of its ones. */
  readonly items: Words;
  readonly expiresAt?: number;
  /** How many of a stream's entries its group has read, if it has one. */
  readonly delivered?: number;
}

export interface State {
  readonly keys: Readonly<Record<string, Entry>>;
  readonly scripts: Words;
  /** By client: the keys that it watches, or null once one has changed. */
  readonly watches: Readonly<Record<string, Words | null>>;
  /** By client: the keys that its SCAN must still return. */
  readonly scans: Readonly<Record<string, Words>>;
}

/** Joins a watch's keys when one is written with the value that it had. That may end the watch, or not. */
export const REWRITTEN = "rewritten";

export const EMPTY_STATE: State = { keys: {}, scripts: [], watches: {}, scans: {} };

export const isLasting = (entry: Entry | undefined): boolean =>
  entry !== undefined && entry.expiresAt === undefined;

export class Refusal {
  readonly answer: string;

  constructor(code: string) {
    this.answer = `-${code}`;
  }
}

function mapValues<Value>(
  record: Readonly<Record<string, Value>>,
  change: (value: Value) => Value,
): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));
}

/** The state as one client's operation sees and changes it. */
export class Model {
  state: State;
  readonly client: string;
  /** Asked when a key with an expiry is looked at. Once it has said yes, the key is gone for good. */
  readonly hasExpired: (key: string, expiresAt: number) => boolean;

  constructor(state: State, client: string, hasExpired: Model["hasExpired"]) {
    this.state = state;
    this.client = client;
    this.hasExpired = hasExpired;
  }

  find(key: string, type?: Entry["type"]): Entry | undefined {
    const entry: Entry | undefined = this.state.keys[key];
    if (entry?.expiresAt !== undefined && this.hasExpired(key, entry.expiresAt)) {
      this.write(key, undefined);
      return undefined;
    }
    if (entry && type && entry.type !== type) throw new Refusal("WRONGTYPE");
    return entry;
  }

  items(key: string, type: Entry["type"]): Words {
    return this.find(key, type)?.items ?? [];
  }

  names(): string[] {
    return Object.keys(this.state.keys).filter((key) => this.find(key));
  }

  write(key: string, entry: Entry | undefined): void {
    const { state } = this;
    const { [key]: old, ...others } = state.keys;
    if (!old && !entry) return;
    const isSame = JSON.stringify(old) === JSON.stringify(entry);
    this.state = {
      ...state,
      keys: entry ? { ...others, [key]: entry } : others,
      watches: mapValues(state.watches, (keys) =>
        !keys?.includes(key) ? keys : isSame ? [...new Set([...keys, REWRITTEN])] : null,
      ),
      scans: isLasting(entry)
        ? state.scans
        : mapValues(state.scans, (keys) => keys.filter((each) => each !== key)),
    };
  }

  /** Gives a key new items, and keeps its expiry. With none it is deleted. */
  update(key: string, type: Entry["type"], items: Words): void {
    this.write(key, items.length > 0 ? { ...this.find(key, type), type, items } : undefined);
  }

  /** Replaces what this client has in `watches` or `scans`. */
  keep(kind: "watches" | "scans", keys: Words | undefined): void {
    const { [this.client]: _, ...others } = this.state[kind];
    this.state = { ...this.state, [kind]: keys ? { ...others, [this.client]: keys } : others };
  }
}
