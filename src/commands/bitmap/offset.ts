import { STRING_BYTES_MAX } from "../../limits.ts";
import type { Integer } from "../../numbers/integer.ts";
import { ReplyError } from "../../protocol/errors.ts";

export const BAD_OFFSET = "ERR bit offset is not an integer or out of range";

export function checkedOffset(offset: Integer | undefined): number {
  if (typeof offset === "number" && offset >= 0 && offset < STRING_BYTES_MAX * 8) return offset;
  throw new ReplyError(BAD_OFFSET);
}
