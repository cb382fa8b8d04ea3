import type { Integer } from "../../numbers/integer.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { syntaxError } from "../../protocol/errors.ts";
import type { Keyspace } from "../../types/keyspace.ts";
import { EX, EXAT, invalidExpireTime, PX, PXAT, type TimeForm, toExpiryTime } from "../expiry-time.ts";

export const EXPIRY_SYNTAX = "EX seconds|PX milliseconds|EXAT unix-time-seconds|PXAT unix-time-milliseconds";

const TIME_OPTIONS = Object.entries({ EX, PX, EXAT, PXAT });

/** Moves past EX, PX, EXAT or PXAT, if one is next. */
export function takeTimeForm(args: Arguments): TimeForm | undefined {
  for (const [word, form] of TIME_OPTIONS) if (args.take(word)) return form;
  return undefined;
}

/** Unlike EXPIRE, the string commands take only a positive amount. */
export function readExpiryTime(db: Keyspace, args: Arguments, form: TimeForm, command: string): Integer {
  const amount = args.integer();
  if (amount <= 0) throw invalidExpireTime(command);
  return toExpiryTime(db, amount, form, command);
}

/** The choice of EX, PX, EXAT, PXAT or a word that takes no time. One of them may be repeated: the last wins. */
export class ExpiryOption {
  choice: TimeForm | "KEEPTTL" | "PERSIST" | undefined = undefined;
  private amountPosition = 0;

  /** Reads one option, which must be one of these. */
  read(args: Arguments, timeless: "KEEPTTL" | "PERSIST"): void {
    const choice = args.take(timeless) ? timeless : takeTimeForm(args);
    if (!choice || (this.choice && this.choice !== choice)) throw syntaxError();
    this.choice = choice;
    if (choice === timeless) return;
    if (args.done) throw syntaxError();
    this.amountPosition = args.position++;
  }

  /** The time given, if any. Redis checks it only after the syntax of every option. */
  time(db: Keyspace, args: Arguments, command: string): Integer | undefined {
    if (typeof this.choice !== "object") return undefined;
    args.position = this.amountPosition;
    return readExpiryTime(db, args, this.choice, command);
  }
}
