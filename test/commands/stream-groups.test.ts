import { expect } from "vitest";
import { describeContract, error, NULL_ARRAY, type Step } from "../support/contract.ts";
import { adding, entry, fields } from "../support/stream.ts";

const A_TIME = expect.any(Number);

/** Entries in stream s, and a group g that has yet to read them. */
const unread = (count: number): Step[] => [...adding(count), ["XGROUP CREATE s g 0", "OK"]];

/** The same, with all of them pending for ann. */
const delivered = (count: number): Step[] => [
  ...unread(count),
  [
    "XREADGROUP GROUP g ann STREAMS s >",
    [["s", Array.from({ length: count }, (_, index) => entry(index + 1))]],
  ],
];

describeContract("consumer groups", {
  "creates and destroys groups and consumers": [
    [
      "XGROUP CREATE s g $",
      error(
        "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically.",
      ),
    ],
    ["XGROUP CREATE s g $ MKSTREAM", "OK"],
    ["XGROUP CREATE s g 0", error("BUSYGROUP Consumer Group name already exists")],
    ["XGROUP CREATECONSUMER s g ann", 1],
    ["XGROUP CREATECONSUMER s g ann", 0],
    ["XREADGROUP GROUP g bob STREAMS s >", NULL_ARRAY],
    [
      "XINFO CONSUMERS s g",
      [
        fields({ name: "ann", pending: 0, idle: A_TIME, inactive: -1 }),
        fields({ name: "bob", pending: 0, idle: A_TIME, inactive: -1 }),
      ],
    ],
    ["XGROUP DESTROY s g", 1],
    ["XGROUP DESTROY s g", 0],
    ["XINFO CONSUMERS s g", error("NOGROUP No such consumer group 'g' for key name 's'")],
    [
      "XREADGROUP GROUP g ann STREAMS s >",
      error("NOGROUP No such key 's' or consumer group 'g' in XREADGROUP with GROUP option"),
    ],
  ],
  "records each delivery of a long read, and of a long history": [
    ...delivered(130),
    ["XDEL s 65", 1],
    [
      "XREADGROUP GROUP g ann COUNT 128 STREAMS s 1",
      [
        [
          "s",
          Array.from({ length: 128 }, (_, index) => (index === 63 ? ["65-0", NULL_ARRAY] : entry(index + 2))),
        ],
      ],
    ],
    [
      "XPENDING s g - + 200 ann",
      Array.from({ length: 130 }, (_, index) => [
        `${index + 1}-0`,
        "ann",
        A_TIME,
        [0, 64, 129].includes(index) ? 1 : 2,
      ]),
    ],
  ],
  "shares entries out, and keeps them pending until acknowledged": [
    ...unread(3),
    ["XREADGROUP GROUP g ann COUNT 2 STREAMS s >", [["s", [entry(1), entry(2)]]]],
    ["XREADGROUP GROUP g bob STREAMS s >", [["s", [entry(3)]]]],
    [
      "XPENDING s g",
      [
        3,
        "1-0",
        "3-0",
        [
          ["ann", "2"],
          ["bob", "1"],
        ],
      ],
    ],
    ["XACK s g 1 1 9", 1],
    ["XPENDING s g - + 10 ann", [["2-0", "ann", A_TIME, 1]]],
    ["XGROUP DELCONSUMER s g ann", 1],
    ["XACK s g 3", 1],
    ["XPENDING s g", [0, null, null, NULL_ARRAY]],
  ],
  "keeps nothing pending under NOACK": [
    ...unread(1),
    ["XREADGROUP GROUP g ann NOACK STREAMS s >", [["s", [entry(1)]]]],
    ["XPENDING s g - + 10", []],
  ],
  "counts a history read as a delivery, unless the entry is deleted": [
    ...delivered(2),
    ["XDEL s 1", 1],
    ["XREADGROUP GROUP g ann STREAMS s 0", [["s", [["1-0", NULL_ARRAY], entry(2)]]]],
    ["XREADGROUP GROUP g bob STREAMS s 0", [["s", []]]],
    [
      "XPENDING s g - + 10",
      [
        ["1-0", "ann", A_TIME, 1],
        ["2-0", "ann", A_TIME, 2],
      ],
    ],
  ],
  "delivers afresh after SETID, to a new owner": [
    ...delivered(2),
    ["XGROUP SETID s g 1", "OK"],
    ["XREADGROUP GROUP g bob STREAMS s >", [["s", [entry(2)]]]],
    [
      "XPENDING s g - + 10",
      [
        ["1-0", "ann", A_TIME, 1],
        ["2-0", "bob", A_TIME, 1],
      ],
    ],
  ],
  "goes on where it stopped when a key is listed twice": [
    ...unread(2),
    [
      "XREADGROUP GROUP g ann COUNT 1 STREAMS s s s > > >",
      [
        ["s", [entry(1)]],
        ["s", [entry(2)]],
      ],
    ],
  ],
  "loses the lag while a deleted entry lies ahead": [
    ...unread(4),
    [
      "XINFO GROUPS s",
      [
        fields({
          name: "g",
          consumers: 0,
          pending: 0,
          "last-delivered-id": "0-0",
          "entries-read": null,
          lag: 4,
        }),
      ],
    ],
    ["XDEL s 3", 1],
    [
      "XINFO GROUPS s",
      [
        fields({
          name: "g",
          consumers: 0,
          pending: 0,
          "last-delivered-id": "0-0",
          "entries-read": null,
          lag: null,
        }),
      ],
    ],
    ["XREADGROUP GROUP g ann STREAMS s >", [["s", [entry(1), entry(2), entry(4)]]]],
    [
      "XINFO GROUPS s",
      [
        fields({
          name: "g",
          consumers: 1,
          pending: 3,
          "last-delivered-id": "4-0",
          "entries-read": 4,
          lag: 0,
        }),
      ],
    ],
  ],
  "counts lag from the first entry after a trim": [
    ...unread(5),
    ["XREADGROUP GROUP g ann COUNT 1 STREAMS s >", [["s", [entry(1)]]]],
    ["XTRIM s MAXLEN 2", 3],
    [
      "XINFO GROUPS s",
      [
        fields({
          name: "g",
          consumers: 1,
          pending: 1,
          "last-delivered-id": "1-0",
          "entries-read": 1,
          lag: 2,
        }),
      ],
    ],
    ["XREADGROUP GROUP g ann COUNT 1 STREAMS s >", [["s", [entry(4)]]]],
    [
      "XINFO GROUPS s",
      [
        fields({
          name: "g",
          consumers: 1,
          pending: 2,
          "last-delivered-id": "4-0",
          "entries-read": 4,
          lag: 1,
        }),
      ],
    ],
  ],
  "claims only what has been idle long enough": [
    ...delivered(3),
    ["XCLAIM s g bob 1000000 1", []],
    ["XCLAIM s g ann 0 2 IDLE 2000000 JUSTID", ["2-0"]],
    ["XCLAIM s g bob 1000000 1 2", [entry(2)]],
    ["XDEL s 3", 1],
    ["XCLAIM s g bob 0 1 3 RETRYCOUNT 7 JUSTID", ["1-0"]],
    [
      "XPENDING s g - + 10",
      [
        ["1-0", "bob", A_TIME, 7],
        ["2-0", "bob", A_TIME, 2],
      ],
    ],
    ["XCLAIM s g bob 0 1 SOON", error("ERR Unrecognized XCLAIM option 'SOON'")],
  ],
  "forces an entry into the pending list": [
    ...unread(2),
    ["XCLAIM s g bob 0 1 9 FORCE LASTID 1", [entry(1)]],
    ["XREADGROUP GROUP g ann STREAMS s >", [["s", [entry(2)]]]],
    [
      "XPENDING s g - + 10",
      [
        ["1-0", "bob", A_TIME, 2],
        ["2-0", "ann", A_TIME, 1],
      ],
    ],
  ],
  "walks the pending list by cursor, and clears deleted entries on the way": [
    ...delivered(4),
    ["XDEL s 2", 1],
    ["XAUTOCLAIM s g bob 0 - COUNT 2", ["3-0", [entry(1)], ["2-0"]]],
    ["XAUTOCLAIM s g bob 0 3 JUSTID", ["0-0", ["3-0", "4-0"], []]],
    ["XPENDING s g", [3, "1-0", "4-0", [["bob", "3"]]]],
    ["XAUTOCLAIM s g bob 0 - COUNT 0", error("ERR COUNT must be > 0")],
  ],
  "looks at ten pending entries for each that XAUTOCLAIM may claim": [
    ...delivered(12),
    ["XAUTOCLAIM s g bob 1000000 - COUNT 1", ["11-0", [], []]],
    ["XAUTOCLAIM s g bob 1000000 11 COUNT 1", ["0-0", [], []]],
  ],
  "releases entries, and recounts their deliveries by mode": [
    ...delivered(3),
    ["XNACK s g SILENT IDS 2 1 9", 1],
    ["XNACK s g FAIL IDS 1 2", 1],
    ["XNACK s g FATAL IDS 1 3", 1],
    [
      "XPENDING s g - + 10",
      [
        ["1-0", "", -1, 0],
        ["2-0", "", -1, 1],
        ["3-0", "", -1, 9223372036854775807n],
      ],
    ],
    ["XPENDING s g", [3, "1-0", "3-0", []]],
    ["XCLAIM s g bob 1000000 3", [entry(3)]],
    ["XPENDING s g 3 3 1", [["3-0", "bob", A_TIME, 9223372036854775807n]]],
    ["XNACK s g LATER IDS 1 1", error("ERR mode must be SILENT, FAIL, or FATAL")],
    ["XNACK s g FAIL IDS 2147483647 1", error("ERR number of IDs doesn't match numids")],
    ["XNACK s g FAIL IDS 2147483648 1", error("ERR numids must be a positive integer")],
  ],
  "claims released entries first, then the longest idle, then reads new ones": [
    ...delivered(4),
    ["XADD s 5 f v", "5-0"],
    ["XCLAIM s g ann 0 2 1 TIME 1000 JUSTID", ["2-0", "1-0"]],
    ["XNACK s g FAIL IDS 1 4", 1],
    [
      "XREADGROUP GROUP g bob CLAIM 1000000 STREAMS s >",
      [
        [
          "s",
          [
            ["4-0", ["f", "v"], A_TIME, 1],
            ["2-0", ["f", "v"], A_TIME, 1],
            ["1-0", ["f", "v"], A_TIME, 1],
            ["5-0", ["f", "v"], A_TIME, 0],
          ],
        ],
      ],
    ],
  ],
  "passes over a deleted entry under CLAIM, until its ID is used again": [
    ...delivered(1),
    ["XTRIM s MAXLEN 0", 1],
    ["XREADGROUP GROUP g bob CLAIM 0 STREAMS s >", NULL_ARRAY],
    ["XPENDING s g", [1, "1-0", "1-0", [["ann", "1"]]]],
    ["XSETID s 0", "OK"],
    ["XREADGROUP GROUP g bob CLAIM 0 STREAMS s >", NULL_ARRAY],
    ["XADD s 1 f v", "1-0"],
    ["XREADGROUP GROUP g bob CLAIM 0 STREAMS s >", [["s", [["1-0", ["f", "v"], A_TIME, 1]]]]],
  ],
  "ignores CLAIM from a history read on": [
    ...delivered(1),
    ["XADD s 2 f v", "2-0"],
    [
      "XREADGROUP GROUP g bob CLAIM 0 STREAMS s s 0 >",
      [
        ["s", []],
        ["s", [entry(2)]],
      ],
    ],
  ],
  "spares under ACKED what a group has pending or has yet to read": [
    ...delivered(4),
    ["XADD s 5 f v", "5-0"],
    ["XACK s g 2 3", 2],
    ["XDELEX s ACKED IDS 3 1 2 5", [2, 1, 2]],
    ["XTRIM s MAXLEN 0 ACKED", 1],
    ["XRANGE s - +", [entry(1), entry(4), entry(5)]],
  ],
  "clears pending lists under DELREF alone": [
    ...delivered(4),
    ["XTRIM s MAXLEN 3", 1],
    ["XTRIM s MAXLEN 2 DELREF", 1],
    ["XDELEX s DELREF IDS 1 4", [1]],
    [
      "XPENDING s g - + 10",
      [
        ["1-0", "ann", A_TIME, 1],
        ["3-0", "ann", A_TIME, 1],
      ],
    ],
  ],
  "acknowledges and deletes once the last group is done": [
    ...delivered(1),
    ["XGROUP CREATE s h 0", "OK"],
    ["XACKDEL s g ACKED IDS 2 1 9", [2, -1]],
    ["XREADGROUP GROUP h ann STREAMS s >", [["s", [entry(1)]]]],
    ["XACKDEL s h ACKED IDS 1 1", [1]],
    ["XLEN s", 0],
  ],
  "describes everything under FULL, in a copy too": [
    ...delivered(2),
    ["XNACK s g FAIL IDS 1 2", 1],
    ["COPY s t", 1],
    ["DEL s", 1],
    [
      "XINFO STREAM t FULL",
      fields({
        length: 2,
        "radix-tree-keys": 1,
        "radix-tree-nodes": 2,
        "last-generated-id": "2-0",
        "max-deleted-entry-id": "0-0",
        "entries-added": 2,
        "recorded-first-entry-id": "1-0",
        "idmp-duration": 100,
        "idmp-maxsize": 100,
        "pids-tracked": 0,
        "iids-tracked": 0,
        "iids-added": 0,
        "iids-duplicates": 0,
        entries: [entry(1), entry(2)],
        groups: [
          fields({
            name: "g",
            "last-delivered-id": "2-0",
            "entries-read": 2,
            lag: 0,
            "pel-count": 2,
            "nacked-count": 1,
            pending: [
              ["1-0", "ann", A_TIME, 1],
              ["2-0", "", A_TIME, 1],
            ],
            consumers: [
              fields({
                name: "ann",
                "seen-time": A_TIME,
                "active-time": A_TIME,
                "pel-count": 1,
                pending: [["1-0", A_TIME, 1]],
              }),
            ],
          }),
        ],
      }),
    ],
  ],
});
