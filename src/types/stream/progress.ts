/**
 * A group's entries-read and lag. Redis works them out from the stream's counters, and gives up where deleted
 * entries are in the way. The tree could count exactly, but these are Redis's answers, unknowns included.
 */
import { add, type Integer } from "../../numbers/integer.ts";
import { type Progress, UNKNOWN } from "./group.ts";
import type { Header } from "./header.ts";
import { type StreamId, ZERO_ID } from "./id.ts";
import { incremented } from "./stream.ts";

function hasDeletionsFrom({ maxDeletedId }: Header, id: StreamId): boolean {
  return !maxDeletedId.equals(ZERO_ID) && !maxDeletedId.isBefore(id);
}

/** How many entries were added up to `id`, where the counters of a stream that has entries can tell. */
function addedThrough(header: Header, firstId: StreamId, id: StreamId): Integer {
  if (!id.equals(ZERO_ID) && id.isBefore(header.maxDeletedId)) return UNKNOWN;
  if (id.equals(header.lastId)) return header.entriesAdded;
  if (hasDeletionsFrom(header, firstId) || firstId.isBefore(id)) return UNKNOWN;
  return add(header.entriesAdded, (id.equals(firstId) ? 1 : 0) - header.length);
}

/** Moves a group on to the entry that follows its last one. */
export function advance(progress: Progress, header: Header, firstId: StreamId, id: StreamId): void {
  const { lastId, entriesRead } = progress;
  const keepsCount =
    entriesRead !== UNKNOWN && !lastId.isBefore(firstId) && !hasDeletionsFrom(header, lastId);
  progress.entriesRead = keepsCount ? incremented(entriesRead) : addedThrough(header, firstId, id);
  progress.lastId = id;
}

/** How many entries the group has yet to read, or null if that is not known. */
export function lag({ lastId, entriesRead }: Progress, header: Header, firstId: StreamId): Integer | null {
  if (header.length === 0) return 0;
  if (lastId.isBefore(firstId) && !hasDeletionsFrom(header, firstId)) return header.length;
  const isCounted = entriesRead !== UNKNOWN && !hasDeletionsFrom(header, lastId);
  const read = isCounted ? entriesRead : addedThrough(header, firstId, lastId);
  return read === UNKNOWN ? null : add(header.entriesAdded, -read);
}
