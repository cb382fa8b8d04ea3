/** Finding streams and groups, with Redis's several errors for their absence. */
import { GROUP_NAME_BYTES_MAX, KIB } from "../../limits.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { quoted, ReplyError } from "../../protocol/errors.ts";
import type { Keyspace } from "../../types/keyspace.ts";
import { Group } from "../../types/stream/group.ts";
import { Stream } from "../../types/stream/stream.ts";
import { type KeySpec, keyRange } from "../key-spec.ts";

export const keyAfterSubcommand: KeySpec = keyRange(2, 2);

/** A name that the command may store in tree keys. */
export function readName(args: Arguments, subject = "group or consumer name"): Uint8Array {
  const name = args.bytes();
  if (name.length <= GROUP_NAME_BYTES_MAX) return name;
  throw new ReplyError(`ERR max ${subject} size exceeded. The limit is ${GROUP_NAME_BYTES_MAX / KIB} KiB`);
}

export function findStream(db: Keyspace, key: Uint8Array): Stream | undefined {
  return Stream.open(db, db.slot(key));
}

export function requireStream(db: Keyspace, key: Uint8Array): Stream {
  const stream = findStream(db, key);
  if (!stream) throw new ReplyError("ERR no such key");
  return stream;
}

export function findGroup(db: Keyspace, key: Uint8Array, name: Uint8Array): Group | undefined {
  const stream = findStream(db, key);
  return stream && Group.open(stream, name);
}

export function requireGroup(db: Keyspace, key: Uint8Array, name: Uint8Array, context = ""): Group {
  const group = findGroup(db, key, name);
  if (group) return group;
  throw new ReplyError(`NOGROUP No such key ${quoted(key)} or consumer group ${quoted(name)}${context}`);
}

/** The group that a subcommand of XGROUP or XINFO names after its key. */
export function requireNamedGroup(stream: Stream, args: Arguments): Group {
  const [key, name] = [args.at(2), args.at(3)];
  const group = Group.open(stream, name);
  if (group) return group;
  throw new ReplyError(`NOGROUP No such consumer group ${quoted(name)} for key name ${quoted(key)}`);
}

export function subcommandSyntaxError(parent: string, args: Arguments): ReplyError {
  return new ReplyError(
    `ERR unknown subcommand or wrong number of arguments for ${quoted(args.at(1))}. Try ${parent} HELP.`,
  );
}
