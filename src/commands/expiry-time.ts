/** The four ways to give or ask for an expiry time, which is kept in Unix milliseconds. */
import { add, fitsInt64, type Integer, narrow } from "../numbers/integer.ts";
import { ReplyError } from "../protocol/errors.ts";
import type { Keyspace } from "../types/keyspace.ts";
import type { Slot } from "../types/slot.ts";

export interface TimeForm {
  readonly unit: "seconds" | "milliseconds";
  /** Counted from now, rather than from 1970. */
  readonly relative: boolean;
}

export const EX: TimeForm = { unit: "seconds", relative: true };
export const PX: TimeForm = { unit: "milliseconds", relative: true };
export const EXAT: TimeForm = { unit: "seconds", relative: false };
export const PXAT: TimeForm = { unit: "milliseconds", relative: false };

export const invalidExpireTime = (command: string): ReplyError =>
  new ReplyError(`ERR invalid expire time in '${command.toLowerCase()}' command`);

function secondsToMilliseconds(seconds: Integer): Integer {
  const product = Number(seconds) * 1000;
  return Number.isSafeInteger(product) ? product : narrow(BigInt(seconds) * 1000n);
}

/** The Unix milliseconds that `amount` stands for. Refuses what overflows 64 bits. */
export function toExpiryTime(db: Keyspace, amount: Integer, form: TimeForm, command: string): Integer {
  const milliseconds = form.unit === "seconds" ? secondsToMilliseconds(amount) : amount;
  const time = form.relative ? add(milliseconds, db.now) : milliseconds;
  if (!fitsInt64(milliseconds) || !fitsInt64(time)) throw invalidExpireTime(command);
  return time;
}

/** The inverse of `toExpiryTime`, for a time that has not passed. Seconds are rounded to the nearest. */
export function fromExpiryTime(db: Keyspace, time: Integer, form: TimeForm): Integer {
  const milliseconds = form.relative ? add(time, -db.now) : time;
  if (form.unit === "milliseconds") return milliseconds;
  const raised = add(milliseconds, 500);
  return typeof raised === "number" ? (raised - (raised % 1000)) / 1000 : narrow(raised / 1000n);
}

/** Whether giving a key this expiry deletes it instead. */
export function isDue(db: Keyspace, time: Integer | undefined): boolean {
  return time !== undefined && time <= db.now;
}

/** Sets or removes the expiry of a key that exists, or deletes the key if the time has come. */
export function applyExpiry(db: Keyspace, slot: Slot, time: Integer | undefined): void {
  if (isDue(db, time)) slot.delete();
  else slot.setExpiry(time);
}
