/** What each command does to the model, in the forms that the workload sends. */
import { createHash } from "node:crypto";
import { type Answer, type Entry, isLasting, type Model, REWRITTEN, Refusal, type Words } from "./model.ts";

/** `seen` is the real reply, if there was one, for the commands that may give one of several. */
type Handler = (model: Model, args: Words, seen: Answer | undefined) => Answer;

/** Runs the commands in ARGV, each after its number of words. Their keys need not be declared. */
const SCRIPT = `local replies, at = {}, 1
while at <= #ARGV do
  replies[#replies + 1] = redis.pcall(unpack(ARGV, at + 1, at + ARGV[at]))
  at = at + ARGV[at] + 1
end
return replies`;

export const SCRIPTS: Words = [SCRIPT, `${SCRIPT} -- again`];
export const SHAS: Words = SCRIPTS.map((source) => createHash("sha1").update(source).digest("hex"));

/** Several commands as the arguments of one. */
export const packed = (commands: readonly Words[]): Words =>
  commands.flatMap((words) => [String(words.length), ...words]);

function runPacked(model: Model, words: Words, seen: Answer | undefined): Answer[] {
  const answers: Answer[] = [];
  for (let at = 0; at < words.length; at += Number(words[at]) + 1) {
    const command = words.slice(at + 1, at + 1 + Number(words[at]));
    answers.push(run(model, command, Array.isArray(seen) ? seen[answers.length] : undefined));
  }
  return answers;
}

const distinct = (items: Words): string[] => [...new Set(items)].sort();
const stringOf = (value: string): Entry => ({ type: "string", items: [value] });
const count = (keys: Words, test: (key: string) => unknown): number => keys.filter(test).length;

function remove(model: Model, key: string): boolean {
  const existed = model.find(key) !== undefined;
  model.write(key, undefined);
  return existed;
}

function getIfString(model: Model, key: string): Answer {
  const entry = model.find(key);
  return entry?.type === "string" ? entry.items[0] : null;
}

function setAll(model: Model, pairs: Words): void {
  for (let at = 0; at < pairs.length; at += 2) model.write(pairs[at], stringOf(pairs[at + 1]));
}

function popFirst(model: Model, keys: Words): [string, string] | null {
  for (const key of keys) {
    const [head, ...rest] = model.items(key, "list");
    if (head === undefined) continue;
    model.update(key, "list", rest);
    return [key, head];
  }
  return null;
}

const moveElement: Handler = (model, [source, destination]) => {
  const [head, ...rest] = model.items(source, "list");
  if (head === undefined) return null;
  const before = source === destination ? rest : model.items(destination, "list");
  if (source !== destination) model.update(source, "list", rest);
  model.update(destination, "list", [...before, head]);
  return head;
};

const union = (model: Model, keys: Words, type: Entry["type"]): Words =>
  distinct(keys.flatMap((key) => model.items(key, type)));

function addTo(model: Model, key: string, type: Entry["type"], added: Words): number {
  const before = model.items(key, type);
  const after = distinct([...before, ...added]);
  if (after.length > before.length) model.update(key, type, after);
  return after.length - before.length;
}

function storeUnion(model: Model, [destination, ...keys]: Words, type: Entry["type"]): Words {
  const items = union(model, keys, type);
  model.write(destination, items.length > 0 ? { type, items } : undefined);
  return items;
}

/** Entry n of a stream has the ID 1-n. */
function readStreams(args: Words, read: (key: string, id: string) => [Words, number]): Answer {
  const rest = args.slice(args.indexOf("STREAMS") + 1);
  const found = rest.slice(0, rest.length / 2).flatMap((key, index) => {
    const [items, from] = read(key, rest[rest.length / 2 + index]);
    const entries = items.map((item, at) => [`1-${at}`, ["field", item]]).slice(from);
    return entries.length > 0 ? [[key, entries]] : [];
  });
  return found.length > 0 ? found : null;
}

function setScripts(model: Model, scripts: Words): void {
  model.state = { ...model.state, scripts: distinct(scripts) };
}

function loadScript(model: Model, source: string): string {
  const sha = SHAS[SCRIPTS.indexOf(source)];
  setScripts(model, [...model.state.scripts, sha]);
  return sha;
}

/** These change nothing that a later command could see, whenever they run. */
const reads: Record<string, Handler> = {
  GET: (model, [key]) => model.items(key, "string")[0] ?? null,
  MGET: (model, keys) => keys.map((key) => getIfString(model, key)),
  EXISTS: (model, keys) => count(keys, (key) => model.find(key)),
  LRANGE: (model, [key]) => model.items(key, "list"),
  SUNION: (model, keys) => union(model, keys, "set"),
  SORT: (model, [key, , , pattern]) =>
    model
      .items(key, model.find(key)?.type === "list" ? "list" : "set")
      .map((member) => getIfString(model, pattern.replace("*", member))),
  BITCOUNT: (model, [key]) => model.items(key, "bitmap").length,
  BITSTREAK(model, [, first, length, second]) {
    const bitsOf = (key: string) =>
      Array.from({ length: Number(length) }, (_, at) =>
        Number(model.items(key, "bitmap").includes(String(at))),
      );
    const runs = [first, second]
      .flatMap(bitsOf)
      .join("")
      .split("0")
      .map((ones) => ones.length);
    return [runs[runs.length - 1], Math.max(...runs)];
  },
  XREAD: (model, args) =>
    readStreams(args, (key, id) => [model.items(key, "stream"), id === "0" ? 0 : Number(id.slice(2)) + 1]),
  DBSIZE: (model) => model.names().length,
  INFO: (model) => model.names().length,
  SHARD: (model) => model.names().length,
  KEYS: (model) => model.names().sort(),
  RANDOMKEY: (model, _, seen) =>
    typeof seen === "string" && model.find(seen) ? seen : (model.names()[0] ?? null),
};

const writes: Record<string, Handler> = {
  SET(model, [key, value, , time]) {
    // A time that has passed creates nothing, and so ends no watch.
    if (time && !model.find(key) && model.hasExpired(key, Number(time))) return "OK";
    model.write(key, time ? { ...stringOf(value), expiresAt: Number(time) } : stringOf(value));
    return "OK";
  },
  GETSET(model, [key, value]) {
    const old = reads.GET(model, [key], undefined);
    model.write(key, stringOf(value));
    return old;
  },
  MSET(model, pairs) {
    setAll(model, pairs);
    return "OK";
  },
  MSETNX(model, pairs) {
    if (pairs.some((key, at) => at % 2 === 0 && model.find(key))) return 0;
    setAll(model, pairs);
    return 1;
  },
  DEL: (model, keys) => count(keys, (key) => remove(model, key)),
  PEXPIREAT(model, [key, time]) {
    const entry = model.find(key);
    if (entry) model.write(key, { ...entry, expiresAt: Number(time) });
    return entry ? 1 : 0;
  },
  RENAME(model, [source, destination]) {
    const entry = model.find(source);
    if (!entry) throw new Refusal("ERR");
    if (source === destination) return "OK";
    model.write(source, undefined);
    model.write(destination, entry);
    return "OK";
  },
  COPY(model, [source, destination, replaces]) {
    if (source === destination) throw new Refusal("ERR");
    const entry = model.find(source);
    if (!entry || (!replaces && model.find(destination))) return 0;
    model.write(destination, entry);
    return 1;
  },

  RPUSH(model, [key, ...values]) {
    const items = [...model.items(key, "list"), ...values];
    model.update(key, "list", items);
    return items.length;
  },
  LPOP: (model, keys) => popFirst(model, keys)?.[1] ?? null,
  BLPOP: (model, args) => popFirst(model, args.slice(0, -1)),
  LMPOP(model, args) {
    const popped = popFirst(model, args.slice(1, -1));
    return popped && [popped[0], [popped[1]]];
  },
  LMOVE: moveElement,
  BLMOVE: moveElement,

  SADD: (model, [key, ...members]) => addTo(model, key, "set", members),
  SMOVE(model, [source, destination, member]) {
    if (!model.find(source)) return 0;
    const members = model.items(source, "set");
    model.find(destination, "set");
    if (!members.includes(member)) return 0;
    if (source === destination) return 1;
    const rest = members.filter((each) => each !== member);
    model.update(source, "set", rest);
    addTo(model, destination, "set", [member]);
    return 1;
  },
  SUNIONSTORE: (model, args) => storeUnion(model, args, "set").length,

  SETBIT: (model, [key, offset]) => 1 - addTo(model, key, "bitmap", [offset]),
  "IDMAP.SETBIT"(model, [mapKey, key, id]) {
    const ids = [...new Set([...model.items(mapKey, "ids"), id])];
    model.update(mapKey, "ids", ids);
    return writes.SETBIT(model, [key, String(ids.indexOf(id))], undefined);
  },
  BITOP: (model, [, ...args]) => (Math.max(-8, ...storeUnion(model, args, "bitmap").map(Number)) >> 3) + 1,

  XADD(model, [key, , , value]) {
    const items = model.items(key, "stream");
    model.update(key, "stream", [...items, value]);
    return `1-${items.length}`;
  },
  XGROUP(model, [action, key, ...options]) {
    if (action === "POLICY") {
      if (key === options.at(-1) || !model.find(key)) throw new Refusal("ERR");
      if (model.find(key)?.delivered === undefined) throw new Refusal("NOGROUP");
      return "OK";
    }
    const entry = model.find(key, "stream") ?? { type: "stream", items: [] };
    if (entry.delivered !== undefined) throw new Refusal("BUSYGROUP");
    model.write(key, { ...entry, delivered: 0 });
    return "OK";
  },
  XREADGROUP: (model, args) =>
    readStreams(args, (key) => {
      const entry = model.find(key, "stream");
      if (entry?.delivered === undefined) throw new Refusal("NOGROUP");
      model.write(key, { ...entry, delivered: entry.items.length });
      return [entry.items, entry.delivered];
    }),

  FLUSHALL(model) {
    for (const key of Object.keys(model.state.keys)) model.write(key, undefined);
    return "OK";
  },
  /** It returns only keys that exist, and by its end all that have existed throughout with no expiry. */
  SCAN(model, [cursor], seen) {
    const [next, found] = (seen ?? ["0", []]) as [string, Words];
    const { keys, scans } = model.state;
    const owed =
      cursor === "0" ? Object.keys(keys).filter((key) => isLasting(keys[key])) : scans[model.client];
    const missing = owed.filter((key) => !found.includes(key)).sort();
    model.keep("scans", next === "0" ? undefined : missing);
    return [next, [...found.filter((key) => model.find(key)), ...(next === "0" ? missing : [])]];
  },

  WATCH(model, keys) {
    for (const key of keys) model.find(key);
    model.keep("watches", keys);
    return "OK";
  },
  /** Its arguments are 1 if it follows a WATCH, else 0, and the packed commands. */
  EXEC(model, [isWatching, ...commands], seen) {
    if (isWatching === "1") for (const key of model.state.watches[model.client] ?? []) model.find(key);
    const watched = model.state.watches[model.client];
    const isBroken = isWatching === "1" && (!watched || (watched.includes(REWRITTEN) && seen === null));
    model.keep("watches", undefined);
    return isBroken ? null : runPacked(model, commands, seen);
  },

  EVAL(model, [source, ...args], seen) {
    return writes.EVALSHA(model, [loadScript(model, source), ...args], seen);
  },
  EVALSHA(model, [sha, keyCount, ...args], seen) {
    if (!model.state.scripts.includes(sha)) throw new Refusal("NOSCRIPT");
    return runPacked(model, args.slice(Number(keyCount)), seen);
  },
  SCRIPT(model, [action, source]) {
    if (action === "LOAD") return loadScript(model, source);
    setScripts(model, []);
    return "OK";
  },
};

export const isRead = ([name]: Words): boolean => name in reads;

export function run(model: Model, [name, ...args]: Words, seen: Answer | undefined): Answer {
  const { state } = model;
  try {
    return (reads[name] ?? writes[name])(model, args, seen);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // Only XREADGROUP can fail after a change. Keys that the others have found expired stay so.
    if (name === "XREADGROUP") model.state = state;
    return error.answer;
  }
}
