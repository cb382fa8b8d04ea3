/** Reads the arguments of the six search commands, with Redis's order of checks. */
import { toText } from "../../bytes/bytes.ts";
import type { Arguments } from "../../protocol/arguments.ts";
import { ReplyError, syntaxError } from "../../protocol/errors.ts";
import type { Order } from "../../types/geo/distance-walk.ts";
import { type Position, positionOf } from "../../types/geo/geohash.ts";
import type { Selection } from "../../types/geo/search.ts";
import { Box, Circle, type Shape } from "../../types/geo/shapes.ts";
import type { SortedSet } from "../../types/sorted-set/sorted-set.ts";
import { readPosition, readUnit } from "./values.ts";

/** Stands in for a member of a missing key, where nothing will be found. */
const NOWHERE: Position = { longitude: 0, latitude: 0 };

export class Query implements Selection {
  /** Set by either way of reading. */
  shape!: Shape;
  metresPerUnit = 1;
  order: Order | undefined = undefined;
  count = Infinity;
  any = false;
  withDistance = false;
  withHash = false;
  withCoordinates = false;
  destination: Uint8Array | undefined = undefined;
  storesDistance = false;
  private readonly args: Arguments;
  private readonly set: SortedSet;

  /** `args` stands after the key of `set`. */
  constructor(args: Arguments, set: SortedSet) {
    this.args = args;
    this.set = set;
  }

  get hasDetails(): boolean {
    return this.withDistance || this.withHash || this.withCoordinates;
  }

  /** GEORADIUS and its relatives, whose centre and radius come first. */
  readRadiusForm(byMember: boolean, mayStore: boolean): this {
    const { args } = this;
    if (byMember && this.set.size === 0) {
      // With no key, Redis looks at neither the radius nor its unit.
      args.position += 3;
      this.shape = new Circle(NOWHERE, 0, 1);
    } else {
      const centre = byMember ? this.readMember() : readPosition(args);
      this.shape = this.readCircle()(centre);
    }
    while (!args.done) {
      const word = args.word();
      if (mayStore && (word === "STORE" || word === "STOREDIST")) {
        this.destination = args.bytes();
        this.storesDistance = word === "STOREDIST";
      } else {
        this.readCommonOption(word);
      }
    }
    this.checkStore("STORE option in GEORADIUS");
    return this.checkAny();
  }

  /** GEOSEARCH, or with a destination GEOSEARCHSTORE. An option may be repeated, but not joined by its rival. */
  readSearchForm(destination: Uint8Array | undefined): this {
    const { args } = this;
    this.destination = destination;
    let from: { word: string; centre: Position } | undefined;
    let by: { word: string; around: (centre: Position) => Shape } | undefined;
    while (!args.done) {
      const word = args.word();
      if (word === "FROMMEMBER" || word === "FROMLONLAT") {
        this.checkChoice(word, from?.word, word === "FROMMEMBER" ? 1 : 2);
        from = { word, centre: word === "FROMMEMBER" ? this.readMember() : readPosition(args) };
      } else if (word === "BYRADIUS" || word === "BYBOX") {
        this.checkChoice(word, by?.word, word === "BYRADIUS" ? 2 : 3);
        by = { word, around: word === "BYRADIUS" ? this.readCircle() : this.readBox() };
      } else if (word === "STOREDIST" && destination) {
        this.storesDistance = true;
      } else {
        this.readCommonOption(word);
      }
    }
    this.checkStore("GEOSEARCHSTORE");
    if (!from || !by) {
      const choice = from ? "BYRADIUS and BYBOX" : "FROMMEMBER or FROMLONLAT";
      throw new ReplyError(`ERR exactly one of ${choice} can be specified for ${toText(args.at(0))}`);
    }
    this.shape = by.around(from.centre);
    return this.checkAny();
  }

  private readCommonOption(word: string): void {
    if (word === "ASC" || word === "DESC") this.order = word;
    else if (word === "WITHDIST") this.withDistance = true;
    else if (word === "WITHHASH") this.withHash = true;
    else if (word === "WITHCOORD") this.withCoordinates = true;
    else if (word === "ANY") this.any = true;
    else if (word === "COUNT") this.count = this.args.number();
    else throw syntaxError();
    if (this.count <= 0) throw new ReplyError("ERR COUNT must be > 0");
  }

  private readMember(): Position {
    const score = this.set.score(this.args.bytes());
    if (score !== undefined) return positionOf(score);
    if (this.set.size === 0) return NOWHERE;
    throw new ReplyError("ERR could not decode requested zset member");
  }

  private readCircle(): (centre: Position) => Shape {
    const radius = this.args.double("ERR need numeric radius");
    if (radius < 0) throw new ReplyError("ERR radius cannot be negative");
    this.metresPerUnit = readUnit(this.args);
    return (centre) => new Circle(centre, radius, this.metresPerUnit);
  }

  private readBox(): (centre: Position) => Shape {
    const width = this.args.double("ERR need numeric width");
    const height = this.args.double("ERR need numeric height");
    if (width < 0 || height < 0) throw new ReplyError("ERR height or width cannot be negative");
    this.metresPerUnit = readUnit(this.args);
    return (centre) => new Box(centre, width, height, this.metresPerUnit);
  }

  private checkChoice(word: string, earlier: string | undefined, operands: number): void {
    if ((earlier && earlier !== word) || this.args.remaining < operands) throw syntaxError();
  }

  private checkStore(subject: string): void {
    if (!this.destination || !this.hasDetails) return;
    throw new ReplyError(`ERR ${subject} is not compatible with WITHDIST, WITHHASH and WITHCOORD options`);
  }

  private checkAny(): this {
    if (this.any && this.count === Infinity)
      throw new ReplyError("ERR the ANY argument requires COUNT argument");
    return this;
  }
}
