/** A hash in either of its forms (fields.ts), and the move from one to the other. */

import type { Keyspace } from "../keyspace.ts";
import { checkMemberSize } from "../member-size.ts";
import type { Slot } from "../slot.ts";
import type { Fields } from "./fields.ts";
import { INLINE_FIELDS_MAX, INLINE_ITEM_BYTES_MAX, InlineFields } from "./inline-fields.ts";
import { TreeFields } from "./tree-fields.ts";

/** Values are set through a `Hash`, which sees to it that they fit the form. */
export type OpenFields = Omit<Fields, "set">;

function fieldsOf(db: Keyspace, slot: Slot): Fields {
  slot.holds("hash");
  const { collection } = slot;
  return collection ? new TreeFields(db, slot, collection) : new InlineFields(slot, db.now);
}

/** For a command that sets no value. Throws WRONGTYPE for another type. An absent key reads as empty. */
export function openFields(db: Keyspace, key: Uint8Array): OpenFields {
  return fieldsOf(db, db.slot(key));
}

/** As `openFields`, for a command that sets values. The first one creates the key. */
export function openHash(db: Keyspace, key: Uint8Array): Hash {
  return new Hash(db, db.slot(key));
}

/** The name of the encoding that Redis would give the hash in a slot. */
export function hashEncoding(db: Keyspace, slot: Slot): "listpack" | "listpackex" | "hashtable" {
  if (slot.collection) return "hashtable";
  return new InlineFields(slot, db.now).hasExpiries ? "listpackex" : "listpack";
}

export class Hash {
  private readonly db: Keyspace;
  private readonly slot: Slot;
  private form: Fields;

  constructor(db: Keyspace, slot: Slot) {
    this.db = db;
    this.slot = slot;
    this.form = fieldsOf(db, slot);
  }

  /** Whether the key existed when it was opened, or last saved. */
  get exists(): boolean {
    return this.slot.exists;
  }

  /** `set` may replace it. */
  get fields(): OpenFields {
    return this.form;
  }

  /** Comes before `count` calls of `set`. Like Redis, it does not wait to see how many fields are distinct. */
  prepareFor(count: number): void {
    if (count > INLINE_FIELDS_MAX) this.moveToTree();
  }

  /** As `Fields.set`, for a field and a value of any size. */
  set(field: Uint8Array, value: Uint8Array, expiry: number): boolean {
    if (field.length > INLINE_ITEM_BYTES_MAX || value.length > INLINE_ITEM_BYTES_MAX) {
      checkMemberSize(field.length);
      this.moveToTree();
    }
    const { form } = this;
    const isNew = form.set(field, value, expiry);
    if (isNew && form instanceof InlineFields && form.isOverfull) this.moveToTree();
    return isNew;
  }

  /** `set` and then `save`, as the last use of the hash. Most writes only give one field a new value. */
  setAndSave(field: Uint8Array, value: Uint8Array, expiry: number): boolean {
    const { form } = this;
    const isPlain = form instanceof InlineFields && expiry < 0 && value.length <= INLINE_ITEM_BYTES_MAX;
    if (isPlain && form.overwrite(field, value)) {
      this.slot.touch();
      return false;
    }
    const isNew = this.set(field, value, expiry);
    this.save();
    return isNew;
  }

  /** Ends a WATCH even if every value was there already. */
  save(): void {
    this.slot.touch();
    this.form.save();
  }

  private moveToTree(): void {
    const { db, form } = this;
    if (!(form instanceof InlineFields)) return;
    this.form = new TreeFields(db, this.slot, db.newCollection());
    form.copyTo(this.form);
  }
}
