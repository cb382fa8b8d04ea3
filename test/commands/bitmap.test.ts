import { describeContract, error, SYNTAX_ERROR } from "../support/contract.ts";

const BAD_OFFSET = error("ERR bit offset is not an integer or out of range");

describeContract("bitmaps", {
  "numbers bits from the top of the first byte": [
    ["SETBIT letter 1 1", 0],
    ["SETBIT letter 7 1", 0],
    ["SETBIT letter 7 1", 1],
    ["BITFIELD letter GET u8 0", [65]],
    ["GETBIT letter 1", 1],
    ["GETBIT letter 100", 0],
  ],
  "refuses an offset of 2^32 and creates no key": [
    ["SETBIT far 4294967296 1", BAD_OFFSET],
    ["SETBIT far -1 1", BAD_OFFSET],
    ["SETBIT far 0 2", error("ERR bit is not an integer or out of range")],
    ["BITOP OR copy far", 0],
  ],
  "counts and finds bits across chunks that were never written": [
    ["SETBIT days 5 1", 0],
    ["SETBIT days 1000000 1", 0],
    ["BITCOUNT days", 2],
    ["BITCOUNT days 6 999999 BIT", 0],
    ["BITCOUNT days -1 -1", 1],
    ["BITCOUNT days 0", SYNTAX_ERROR],
    ["BITPOS days 1 1", 1_000_000],
    ["BITOP NOT rest days", 125_001],
    ["BITCOUNT rest", 1_000_006],
    ["BITPOS rest 0 1", 1_000_000],
  ],
  "reaches the last bit of the longest string": [
    ["SETBIT far 4294967295 1", 0],
    ["BITPOS far 1", 4_294_967_295],
    ["BITPOS far 1 4294967296 -1 BIT", -1],
    ["BITCOUNT far 2147483648 4294967295 BIT", 1],
    ["BITFIELD far GET u8 4294967295 SET u8 #536870911 255", [128, 1]],
    ["BITPOS far 0 -1", 4_294_967_296],
    ["APPEND far x", error("ERR string exceeds maximum allowed size (proto-max-bulk-len)")],
    [["SETRANGE", "far", 536_870_912, ""], 536_870_912],
  ],
  "pads with zeros in BITPOS only when no end is given": [
    ["BITFIELD ones SET u16 0 65535", [0]],
    ["BITPOS ones 0", 16],
    ["BITPOS ones 0 0 -1", -1],
    ["BITPOS missing 0", 0],
    ["BITPOS missing 1", -1],
  ],
  "has all eight BITOP operators": [
    ["BITFIELD x SET u8 0 240", [0]],
    ["BITFIELD y SET u8 0 204", [0]],
    ["BITFIELD z SET u8 0 170", [0]],
    ...Object.entries({ AND: 128, OR: 254, XOR: 150, DIFF: 16, DIFF1: 14, ANDOR: 224, ONE: 22 }).flatMap(
      ([operator, bits]) =>
        [
          [`BITOP ${operator} result x y z`, 1],
          ["BITFIELD_RO result GET u8 0", [bits]],
        ] as const,
    ),
    ["BITOP NOT x x", 1],
    ["BITFIELD_RO x GET u8 0", [15]],
    ["BITOP DIFF result x", error("ERR BITOP DIFF must be called with at least two source keys.")],
  ],
  "keeps users beyond today's length in a DIFF": [
    ["SETBIT yesterday 900000 1", 0],
    ["SETBIT today 3 1", 0],
    ["BITOP DIFF churned yesterday today", 112_501],
    ["BITPOS churned 1", 900_000],
  ],
  "wraps, saturates or fails a BITFIELD overflow, exactly to 64 bits": [
    ["BITFIELD packed SET i64 0 9223372036854775807 INCRBY i64 0 1", [0, -(2n ** 63n)]],
    ["BITFIELD packed OVERFLOW SAT INCRBY i64 0 -1 INCRBY u4 #20 99", [-(2n ** 63n), 15]],
    ["BITFIELD packed OVERFLOW FAIL INCRBY u4 #20 1 GET u4 #20", [null, 15]],
    ["BITFIELD_RO packed SET u4 0 1", error("ERR BITFIELD_RO only supports the GET subcommand")],
  ],
});
