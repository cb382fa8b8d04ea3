/**
 * The union of many keys' sketches, remembering the results for recent lists of keys.
 *
 * Counts over many days are asked again and again while elements go on being added. So the union of a list's dense
 * sketches is kept, and brought up to date with what they have gained (growth.ts).
 */
import { toText } from "../../bytes/bytes.ts";
import { EFFORT, spend } from "../../effort.ts";
import { KIB, MIB } from "../../limits.ts";
import type { Integer } from "../../numbers/integer.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import type { RegisterPlace } from "../../storage/registers.ts";
import { Witness } from "../../storage/witness.ts";
import type { Keyspace } from "../keyspace.ts";
import { DENSE_BODY_BYTES } from "./format.ts";
import { Growth } from "./growth.ts";
import { openSketch } from "./sketch.ts";
import { type PagedBody, Union } from "./union.ts";

/** A longer list is taken in groups. */
const GROUP_KEYS = 512;
/** Fewer are merged again about as fast as they are recognized. */
const REMEMBERED_KEYS_MIN = 8;
const REMEMBERED_NAME_BYTES_MAX = 64 * KIB;
/** For the whole isolate. */
const REMEMBERED_BYTES_MAX = 2 * MIB;
/** What a group takes for each key, with the growth that it keeps alive. */
const MEMBER_BYTES = 256;

/** Fewer are copied out of their pages and unpacked in less time than merging them in place takes to set up. */
const MERGED_IN_PLACE_KEYS_MIN = 4;

const JOURNALED_SOURCES_MAX = 32;

const NOT_MERGED = -1;

/** The dense sketch at a place in a group, and how many of its raises the group's union has. */
interface Member {
  readonly place: number;
  readonly growth: Growth;
  merged: number;
}

class Group {
  private readonly count: number;
  private readonly body = new Uint8Array(DENSE_BODY_BYTES);
  private members: Member[] = [];
  /** The places of the keys that are absent or not dense. Those are read every time. */
  private others: number[] = [];
  /** The leaves that hold the members' keys. It holds only for the shard that made it. */
  private leaves: Witness | undefined = undefined;
  private firstExpiry: Integer = Number.POSITIVE_INFINITY;

  constructor(count: number) {
    this.count = count;
  }

  get bytes(): number {
    return DENSE_BODY_BYTES + this.count * MEMBER_BYTES;
  }

  get isEmpty(): boolean {
    return this.members.length === 0;
  }

  /** Its keys are the next arguments. If this throws, the group must not be used again. */
  addTo(union: Union, db: Keyspace, keys: Arguments): void {
    const found = this.knowsItsKeys(db) ? [] : this.findKeys(db, keys);
    const behind: PagedBody[] = [];
    spend(this.members.length * EFFORT.entry);
    for (const member of this.members) {
      const { place, growth, merged } = member;
      if (merged === growth.raises) continue;
      if (!growth.repeatIn(this.body, merged))
        behind.push(found[place] ?? (openSketch(db, keys.at(keys.position + place)).pagedBody as PagedBody));
      member.merged = growth.raises;
    }
    if (behind.length > 0) this.body.set(union.addPaged(behind, this.body));
    else if (!this.isEmpty) union.addDenseBody(this.body);
    for (const place of this.others) {
      const sketch = openSketch(db, keys.at(keys.position + place));
      if (sketch.isDense) this.leaves = undefined;
      sketch.addTo(union);
    }
  }

  private knowsItsKeys(db: Keyspace): boolean {
    if (!this.leaves || this.firstExpiry < db.now || !db.store.isUnchanged(this.leaves)) return false;
    for (const { growth } of this.members) if (!growth.isUnbroken) return false;
    return true;
  }

  /** Returns the members' bodies by their places. The union starts afresh unless every member is still one. */
  private findKeys(db: Keyspace, keys: Arguments): PagedBody[] {
    const earlier = this.members;
    const bodies: PagedBody[] = [];
    let kept = 0;
    this.members = [];
    this.others = [];
    this.leaves = new Witness();
    this.firstExpiry = Number.POSITIVE_INFINITY;
    for (let place = 0; place < this.count; place++) {
      const { pagedBody, slot } = openSketch(db, keys.at(keys.position + place));
      if (!pagedBody) {
        this.others.push(place);
        continue;
      }
      bodies[place] = pagedBody;
      db.store.addToWitness(this.leaves, slot.treeKey);
      const { expiresAt } = slot;
      if (expiresAt !== undefined && expiresAt < this.firstExpiry) this.firstExpiry = expiresAt;
      const growth = Growth.follow(pagedBody.pages);
      const merged =
        kept < earlier.length && earlier[kept].growth === growth ? earlier[kept++].merged : NOT_MERGED;
      this.members.push({ place, growth, merged });
    }
    if (kept < earlier.length) {
      this.body.fill(0);
      for (const member of this.members) member.merged = NOT_MERGED;
    }
    return bodies;
  }
}

/** By the keys' names, least recently used first. */
const remembered = new Map<string, Group>();
let rememberedBytes = 0;

function forget(names: string): Group | undefined {
  const group = remembered.get(names);
  if (group) rememberedBytes -= names.length + group.bytes;
  remembered.delete(names);
  return group;
}

function addRemembering(union: Union, db: Keyspace, keys: Arguments, count: number, names: string): void {
  const group = forget(names) ?? new Group(count);
  group.addTo(union, db, keys);
  if (group.isEmpty) return;
  remembered.set(names, group);
  rememberedBytes += names.length + group.bytes;
  while (rememberedBytes > REMEMBERED_BYTES_MAX) forget(remembered.keys().next().value as string);
}

function addAfresh(union: Union, db: Keyspace, keys: Arguments, count: number): void {
  const bodies: PagedBody[] = [];
  for (let place = 0; place < count; place++) {
    const sketch = openSketch(db, keys.at(keys.position + place));
    const body = count >= MERGED_IN_PLACE_KEYS_MIN ? sketch.pagedBody : undefined;
    if (body) bodies.push(body);
    else sketch.addTo(union);
  }
  if (bodies.length > 0) union.addPaged(bodies);
}

/** Reads the arguments before position `end` as keys. */
export function mergeKeys(db: Keyspace, keys: Arguments, end: number = keys.length): Union {
  const union = new Union(db.store.heap);
  while (keys.position < end) {
    const count = Math.min(end - keys.position, GROUP_KEYS);
    const spelling = count >= REMEMBERED_KEYS_MIN ? keys.spelling(count) : undefined;
    if (spelling && spelling.length <= REMEMBERED_NAME_BYTES_MAX)
      addRemembering(union, db, keys, count, toText(spelling));
    else addAfresh(union, db, keys, count);
    keys.position += count;
  }
  return union;
}

/** Where the registers of all the keys that exist are, if they are dense, and few enough to merge again on waking. */
export function sourcesOf(db: Keyspace, keys: Arguments): RegisterPlace[] | undefined {
  if (keys.remaining > JOURNALED_SOURCES_MAX) return undefined;
  const sources: RegisterPlace[] = [];
  while (!keys.done) {
    const { exists, registerPlace } = openSketch(db, keys.bytes());
    if (registerPlace) sources.push(registerPlace);
    else if (exists) return undefined;
  }
  return sources;
}
