/**
 * A set has one of three forms. The first two lie whole in its key's record.
 *
 *   integers   payload   | width: 1 to 6, or 8 | integer | ... |    ascending; up to 512
 *   listed     payload   | 0 | length u8 | member | ... |           oldest first; up to 128, of up to 64 bytes
 *   paged      payload   | size u32 |
 *              entries   0, member -> nothing
 *
 * An integer is big-endian, plus half the range of its width. A set moves down this list as it must, and never
 * back up. Redis has the same three forms and bounds, and the order of a small set's members shows them.
 */
import { readUint, sharedPrefixLength } from "../../bytes/bytes.ts";
import type { Integer } from "../../numbers/integer.ts";
import type { Keyspace } from "../keyspace.ts";
import type { Slot } from "../slot.ts";
import type { Source } from "../sorted-set/lookups.ts";
import type { Span } from "../sorted-set/ranges.ts";
import type { Walk } from "../sorted-set/walks.ts";
import { type Inline, Integers, NO_INTEGERS, readInline } from "./inline.ts";
import { MEMBER_SCORE, Paged, SIZE_BYTES } from "./paged.ts";

type Form = Inline | Paged;

/** A set apart from any key. Once it has members, it must be stored before the command ends. */
export class MemberSet implements Source {
  protected form: Form;
  private readonly db: Keyspace;

  constructor(db: Keyspace, form: Form) {
    this.db = db;
    this.form = form;
  }

  get size(): number {
    return this.form.size;
  }

  /** Redis's name for the form. */
  get encoding(): "intset" | "listpack" | "hashtable" {
    if (this.form instanceof Paged) return "hashtable";
    return this.form instanceof Integers ? "intset" : "listpack";
  }

  has(member: Uint8Array): boolean {
    return this.form.has(member);
  }

  score(member: Uint8Array): number | undefined {
    return this.has(member) ? MEMBER_SCORE : undefined;
  }

  /** `rank` must be below `size`. */
  at(rank: number): Uint8Array {
    return this.form.at(rank);
  }

  /** In order of rank. */
  members(): Iterable<Uint8Array> {
    return this.form.members();
  }

  /** The members at a span of ranks. The store may be written to meanwhile, outside this set. */
  range(span: Span, reverse: boolean): Iterable<Uint8Array> {
    return this.form.range(span, reverse);
  }

  /** In the order of the members' bytes. */
  walkMembers(): Walk {
    return this.form.walkMembers();
  }

  /** Visits about `count` members from where `handle` left off, and returns the next handle, or 0 at the end. */
  scan(handle: Integer, count: number, visit: (member: Uint8Array) => void): number {
    if (this.form instanceof Paged) return this.form.scan(handle, count, ({ member }) => visit(member));
    for (const member of this.members()) visit(member);
    return 0;
  }

  /** Returns whether the member is new. */
  add(member: Uint8Array): boolean {
    const { form, db } = this;
    if (form instanceof Paged) return form.add(member);
    const grown = form.with(member);
    if (grown) {
      this.form = grown;
      return grown !== form;
    }
    this.form = new Paged(db, db.newCollection(), 0);
    for (const each of form.members()) this.form.add(each);
    return this.form.add(member);
  }

  /** For members that differ from each other and from the set's. It is quickest if they come in order. */
  addDistinct(members: Iterable<Uint8Array>): void {
    const iterator = members[Symbol.iterator]();
    while (!(this.form instanceof Paged)) {
      const { done, value } = iterator.next();
      if (done) return;
      this.add(value);
    }
    this.form.addDistinct(iterator);
  }

  /** Returns whether the member was there. */
  delete(member: Uint8Array): boolean {
    const { form } = this;
    if (form instanceof Paged) return form.delete(member);
    this.form = form.without(member);
    return this.form !== form;
  }

  /** Replaces a key of any type, or deletes it if there are no members. */
  storeIn(slot: Slot, expiresAt?: Integer): void {
    const { form } = this;
    if (form.size === 0) slot.delete();
    else slot.replace("set", form.payload, form instanceof Paged ? form.collection : undefined, expiresAt);
  }
}

function readForm(db: Keyspace, slot: Slot): Form {
  if (!slot.holds("set")) return NO_INTEGERS;
  if (!slot.collection) return readInline(slot.payload());
  return new Paged(db, slot.collection, readUint(slot.record.head, slot.payloadOffset, SIZE_BYTES));
}

/** Makes one payload into another by a splice of what differs, so that the journal holds no more than that. */
function spliceChange(slot: Slot, before: Uint8Array, after: Uint8Array): void {
  const start = sharedPrefixLength(before, after);
  const growth = after.length - before.length;
  let end = before.length;
  while (end > start && end + growth > start && before[end - 1] === after[end + growth - 1]) end--;
  slot.splicePayload(start, end - start, after.subarray(start, end + growth));
}

/** Throws WRONGTYPE for another type. An absent key reads as empty, and the first member creates it. */
export function openSet(db: Keyspace, key: Uint8Array): StoredSet {
  return new StoredSet(db, db.slot(key));
}

/** The name that OBJECT ENCODING gives to the set in a slot. */
export function setEncoding(db: Keyspace, slot: Slot): string {
  return new StoredSet(db, slot).encoding;
}

/** A key's set. End any changes with one `save`. */
export class StoredSet extends MemberSet {
  private readonly slot: Slot;
  private readonly opened: Form;

  constructor(db: Keyspace, slot: Slot) {
    super(db, readForm(db, slot));
    this.slot = slot;
    this.opened = this.form;
  }

  save(): void {
    const { slot, form, opened } = this;
    const staysInline = slot.exists && !(form instanceof Paged) && form.size > 0;
    if (staysInline) spliceChange(slot, opened.payload, form.payload);
    else if (form === opened && slot.collection && form.size > 0) slot.update(form.payload);
    else this.storeIn(slot, slot.expiresAt);
  }

  /** Removes the members at distinct ranks, which this sorts, and saves. */
  removeRanks(ranks: Uint32Array): void {
    if (ranks.length === 0) return;
    for (const rank of ranks.sort().reverse()) this.delete(this.at(rank));
    this.save();
  }

  /** Deletes the key, in one step. */
  drop(): void {
    if (this.slot.exists) this.slot.delete();
  }
}
