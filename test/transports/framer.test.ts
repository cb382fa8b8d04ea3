import * as fc from "fast-check";
import { expect, it } from "vitest";
import { encodeCommands } from "../../scripts/support/resp-client.ts";
import { ReplyError } from "../../src/protocol/errors.ts";
import { Framer } from "../../src/transports/resp/framer.ts";

const parameters = { seed: 6379, numRuns: 2000 };

/** Everything that a framer gives for bytes that arrive in pieces of the given sizes. */
function frames(input: Buffer, sizes: number[]) {
  const framer = new Framer();
  framer.authenticated = true;
  const found = { commands: "", local: [] as string[], error: "" };
  try {
    for (let at = 0, piece = 0; at < input.length; piece++) {
      const size = sizes[piece % sizes.length];
      framer.push(input.subarray(at, at + size));
      at += size;
      for (let bytes = framer.next(); bytes; bytes = framer.next()) {
        const text = Buffer.from(bytes).toString("latin1");
        found.commands += text;
        if (framer.isLocal) found.local.push(text);
      }
    }
  } catch (error) {
    if (!(error instanceof ReplyError)) throw error;
    found.error = error.message;
  }
  return found;
}

const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
const name = fc.constantFrom("GET", "auth", "QUIT", "AUTHS", "PING");
const arrayCommand = fc.tuple(name, fc.array(fc.uint8Array({ maxLength: 30 }))).map(([first, rest]) => {
  const wire = encodeCommands([[first, ...rest]]);
  return { wire, framed: wire, name: first };
});
const inlineCommand = fc.tuple(name, fc.array(fc.stringMatching(/^[a-z*$]{1,5}$/))).map(([first, rest]) => ({
  wire: Buffer.from(`${[first, ...rest].join(" ")}\r\n`),
  framed: encodeCommands([[first, ...rest]]),
  name: first,
}));
const nothing = fc
  .constantFrom("*0\r\n", "*-1\r\n", "\r\n")
  .map((wire) => ({ wire: Buffer.from(wire), framed: Buffer.alloc(0), name: "" }));
const commands = fc.array(fc.oneof(arrayCommand, inlineCommand, nothing));

it("finds the same commands however the bytes are cut, with AUTH and QUIT alone", () => {
  fc.assert(
    fc.property(commands, sizes, (sent, cuts) => {
      const framed = (list: typeof sent) => list.map((each) => each.framed.toString("latin1"));
      expect(frames(Buffer.concat(sent.map(({ wire }) => wire)), cuts)).toEqual({
        commands: framed(sent).join(""),
        local: framed(sent.filter((each) => ["auth", "QUIT"].includes(each.name))),
        error: "",
      });
    }),
    parameters,
  );
});

it("gives the same commands and error for damaged input however it is cut", () => {
  const damage = fc.array(fc.tuple(fc.nat(), fc.constantFrom(...Buffer.from('*$\r\n-09"x'))), {
    minLength: 1,
    maxLength: 3,
  });
  fc.assert(
    fc.property(commands, damage, sizes, (sent, changes, cuts) => {
      const input = Buffer.concat(sent.map(({ wire }) => wire));
      for (const [at, byte] of changes) input[at % input.length] = byte;
      expect(frames(input, cuts)).toEqual(frames(input, [input.length]));
    }),
    parameters,
  );
});
