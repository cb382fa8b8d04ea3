import { EMPTY } from "../../bytes/bytes.ts";
import type { Integer } from "../../numbers/integer.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { syntaxError } from "../../protocol/errors.ts";
import type { Keyspace } from "../../types/keyspace.ts";
import type { Slot } from "../../types/slot.ts";
import { storeString } from "../../types/string.ts";
import { isDue } from "../expiry-time.ts";
import { COMPARISONS, type Comparison, satisfies } from "./condition.ts";
import { ExpiryOption } from "./expiry-option.ts";

/** The options of SET, and those of them that MSETEX has. */
export class SetOptions {
  returnsOld = false;
  /** True for XX, and false for NX. */
  private mustExist: boolean | undefined = undefined;
  private comparison: Comparison | undefined = undefined;
  private operand = EMPTY;
  private readonly keepsExpiry: boolean;
  private readonly expiresAt: Integer | undefined;
  private readonly db: Keyspace;

  /** Reads the rest of the arguments. */
  constructor(db: Keyspace, args: Arguments, command: "SET" | "MSETEX") {
    this.db = db;
    const expiry = new ExpiryOption("KEEPTTL");
    while (!args.done) {
      if (expiry.take(args)) continue;
      if (args.take("NX")) this.requireExistence(false);
      else if (args.take("XX")) this.requireExistence(true);
      else if (command !== "SET") throw syntaxError();
      else if (args.take("GET")) this.returnsOld = true;
      else this.readComparison(args);
    }
    this.keepsExpiry = expiry.isTimeless;
    this.expiresAt = expiry.time(db, args, command);
  }

  get isConditional(): boolean {
    return this.mustExist !== undefined || this.comparison !== undefined;
  }

  allows(slot: Slot): boolean {
    if (this.mustExist !== undefined && this.mustExist !== slot.exists) return false;
    return !this.comparison || satisfies(this.db, slot, this.comparison, this.operand);
  }

  store(slot: Slot, value: Uint8Array): void {
    if (isDue(this.db, this.expiresAt)) slot.delete();
    else storeString(this.db, slot, value, this.keepsExpiry ? slot.expiresAt : this.expiresAt);
  }

  private requireExistence(mustExist: boolean): void {
    if (this.mustExist === !mustExist) throw syntaxError();
    this.mustExist = mustExist;
  }

  /** Redis refuses a comparison after NX or XX, but not before. */
  private readComparison(args: Arguments): void {
    const comparison = COMPARISONS.get(args.word());
    const conflicts = this.mustExist !== undefined || (this.comparison && this.comparison !== comparison);
    if (!comparison || conflicts) throw syntaxError();
    this.comparison = comparison;
    this.operand = args.bytes();
  }
}
