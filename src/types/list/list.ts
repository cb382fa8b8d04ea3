/**
 * A list of up to about 512 bytes has no collection. Its payload is its elements, each after its length as a
 * varint. One that has outgrown that has a tree entry for each element, in the list's order:
 *
 *   payload = | start position u48 | end position u48 | length u32, if the list is irregular |
 *   part 0:   | position u48 | fraction u48, unless it is 0 |  -> the element
 *
 * Every position is at least the start and below the end, and a push moves one of those outwards. In a regular
 * list each position holds one element, with no fraction. Inserting or removing in the middle makes a list
 * irregular rather than moving the rest, and an index is then found by the tree's rank.
 */
import { EMPTY, equal } from "../../bytes/bytes.ts";
import type { Keyspace } from "../keyspace.ts";
import type { Slot } from "../slot.ts";
import type { Elements } from "./elements.ts";
import { InlineElements } from "./inline-elements.ts";
import { TreeElements } from "./tree-elements.ts";

export type End = "LEFT" | "RIGHT";

/** The same elements, in a form that can take one more. */
function withRoomFor(db: Keyspace, elements: Elements, element: Uint8Array): Elements {
  if (!(elements instanceof InlineElements) || elements.hasRoomFor(element)) return elements;
  const moved = new TreeElements(db.store, db.newCollection());
  for (const each of elements.all()) moved.insert(moved.length, each);
  return moved;
}

/** Throws WRONGTYPE for another type. An absent key reads as empty, and the first element creates it. */
export function openList(db: Keyspace, key: Uint8Array): List {
  return new List(db, db.slot(key));
}

/**
 * Replaces a key of any type, and its expiry, by a list of `source`, and returns the length. With no elements
 * the key is deleted. `source` may read the key's old value as it goes.
 */
export function storeList(db: Keyspace, key: Uint8Array, source: Iterable<Uint8Array>): number {
  let elements: Elements = new InlineElements(EMPTY);
  for (const element of source) {
    elements = withRoomFor(db, elements, element);
    elements.insert(elements.length, element);
  }
  const slot = db.slot(key);
  if (elements.length === 0) slot.delete();
  else slot.replace("list", elements.payload, elements.collection);
  return elements.length;
}

/** Indexes count from the left, and must be within the list. A range excludes its `end`. */
export class List {
  private readonly db: Keyspace;
  readonly slot: Slot;
  private elements: Elements;

  constructor(db: Keyspace, slot: Slot) {
    this.db = db;
    this.slot = slot;
    const collection = slot.holds("list") ? slot.collection : undefined;
    this.elements = collection
      ? new TreeElements(db.store, collection).load(slot.record.head, slot.payloadOffset)
      : new InlineElements(slot.payload());
  }

  get length(): number {
    return this.elements.length;
  }

  indexOfEnd(end: End): number {
    return end === "LEFT" ? 0 : this.length - 1;
  }

  at(index: number): Uint8Array {
    return this.elements.at(index);
  }

  /** The elements of a range, which may be empty, read as they are asked for. */
  *range(start = 0, end: number = this.length, reverse = false): Iterable<Uint8Array> {
    if (start >= end) return;
    const walk = this.elements.walk(reverse ? end - 1 : start, reverse);
    for (let left = end - start; left > 0; ) {
      walk.next();
      yield walk.storedValue().read();
      const following = walk.takeValues(--left);
      left -= following.length;
      for (let index = 0; index < following.length; index++) yield following[index];
    }
  }

  /** The indexes that hold `element`, among the first `searchedMax` from one end. */
  *indexesOf(element: Uint8Array, reverse = false, searchedMax = Infinity): Iterable<number> {
    const { length } = this;
    if (length === 0) return;
    const walk = this.elements.walk(reverse ? length - 1 : 0, reverse);
    const last = Math.min(length, searchedMax) - 1;
    for (let searched = 0; searched <= last; searched++) {
      walk.next();
      const value = walk.storedValue();
      if (value.length === element.length && equal(value.read(), element))
        yield reverse ? length - 1 - searched : searched;
      else searched += walk.skipUnequal?.(element, last - searched) ?? 0;
    }
  }

  set(index: number, element: Uint8Array): void {
    const old = this.elements;
    this.elements = withRoomFor(this.db, old, element);
    this.elements.set(index, element);
    if (!old.collection) this.save();
  }

  /** Adds elements at one end, one after another. */
  push(end: End, count: number, nextElement: () => Uint8Array): void {
    for (let index = 0; index < count; index++) this.add(end === "LEFT" ? 0 : this.length, nextElement());
    this.save();
  }

  /** The list must not be empty. */
  pop(end: End): Uint8Array {
    const index = this.indexOfEnd(end);
    const element = this.at(index);
    this.remove(index, index + 1);
    return element;
  }

  /** `index` may also be the length. */
  insert(index: number, element: Uint8Array): void {
    this.add(index, element);
    this.save();
  }

  /** The range may be empty. A list that is emptied goes with its key, in one step. */
  remove(start: number, end: number): void {
    if (start >= end) return;
    if (end - start === this.length) this.elements = new InlineElements(EMPTY);
    else this.elements.remove(start, end);
    this.save();
  }

  /** Removes the first `countMax` elements from one end that equal `element`, and returns how many there were. */
  removeEqual(element: Uint8Array, countMax: number, reverse: boolean): number {
    const { elements, length } = this;
    let count = 0;
    // Neighbours go together. The run is in the indexes that the list had at first.
    let start = 0;
    let end = 0;
    const removeRun = () => {
      const shift = reverse ? 0 : length - elements.length;
      if (start < end) elements.remove(start - shift, end - shift);
    };
    for (const index of this.indexesOf(element, reverse)) {
      if (index !== end && index !== start - 1) {
        removeRun();
        start = end = index;
      }
      if (index === end) end++;
      else start--;
      if (++count === countMax) break;
    }
    removeRun();
    if (count > 0) this.save();
    return count;
  }

  private add(index: number, element: Uint8Array): void {
    this.elements = withRoomFor(this.db, this.elements, element);
    this.elements.insert(index, element);
  }

  private save(): void {
    const { slot, elements } = this;
    if (elements.length === 0) slot.delete();
    else if (elements.collection && elements.collection === slot.collection) slot.update(elements.payload);
    else if (elements instanceof InlineElements && slot.exists) elements.saveIn(slot);
    else slot.replace("list", elements.payload, elements.collection, slot.expiresAt);
  }
}
