import { expect } from "vitest";
import { describeContract, error, NOT_AN_INTEGER, SYNTAX_ERROR } from "../support/contract.ts";

const containing = (...items: unknown[]) => expect.arrayContaining(items);

describeContract("the connection and the server", {
  "answers PING and ECHO": [
    ["PING", "PONG"],
    ["PING hello", "hello"],
    ["PING a b", error("ERR wrong number of arguments for 'ping' command")],
    [["ECHO", ""], ""],
  ],
  "selects database 0": [
    ["SELECT 0", "OK"],
    ["SELECT 16", error("ERR DB index is out of range")],
    ["SELECT x", NOT_AN_INTEGER],
  ],
  "counts keys until they are flushed": [
    ["MSET a 1 {tag}b 2", "OK"],
    ["SET c 3 EX 1000", "OK"],
    ["DBSIZE", 3],
    ["INFO keyspace", expect.stringMatching(/^# Keyspace\r\ndb0:keys=3,expires=1\b/)],
    ["FLUSHDB NOW", SYNTAX_ERROR],
    ["FLUSHDB ASYNC", "OK"],
    ["DBSIZE", 0],
    ["SET a 1", "OK"],
    ["FLUSHALL SYNC", "OK"],
    ["INFO keyspace", "# Keyspace\r\n"],
  ],
  "reports its version and the time": [
    ["INFO", expect.stringContaining("\r\nredis_version:8.8.")],
    ["INFO nothing", ""],
    ["TIME", [expect.stringMatching(/^\d{10}$/), expect.stringMatching(/^\d{1,6}$/)]],
  ],
  "measures a key that exists": [
    ["MEMORY USAGE name", null],
    ["SET name v", "OK"],
    ["MEMORY USAGE name SAMPLES 0", expect.any(Number)],
    ["MEMORY USAGE name SAMPLES -1", SYNTAX_ERROR],
    ["MEMORY HELP", containing(expect.stringMatching(/^USAGE /))],
    ["MEMORY NOTHING", error("ERR unknown subcommand 'NOTHING'. Try MEMORY HELP.")],
  ],
  "describes its commands": [
    ["COMMAND COUNT", expect.any(Number)],
    ["COMMAND", containing(containing("mset", -3, ["write", "denyoom"]))],
    [
      "COMMAND INFO nothing MEMORY|usage",
      [null, ["memory|usage", -3, ["readonly"], 2, 2, 1, containing("@read"), [], [containing(["RO"])], []]],
    ],
    ["COMMAND DOCS nothing", []],
    ["COMMAND DOCS", containing("get", "command")],
    [
      "COMMAND DOCS scan",
      ["scan", containing("generic", containing(containing("pattern", "token", "MATCH", ["optional"])))],
    ],
    ["COMMAND DOCS del", ["del", containing([containing("key", ["multiple"])])]],
    ["COMMAND HELP", containing("COUNT")],
  ],
  "lists commands through a filter": [
    ["COMMAND LIST", containing("get", "command|list")],
    ["COMMAND LIST FILTERBY PATTERN GETR*", ["getrange"]],
    ["COMMAND LIST FILTERBY ACLCAT bitmap", containing("setbit")],
    ["COMMAND LIST FILTERBY ACLCAT bitmap", expect.not.arrayContaining(["set"])],
    ["COMMAND LIST FILTERBY MODULE nothing", []],
    ["COMMAND LIST FILTERBY PATTERN", SYNTAX_ERROR],
  ],
  "finds the keys of a command": [
    ["COMMAND GETKEYS MSET a 1 b 2", ["a", "b"]],
    ["COMMAND GETKEYS MSETEX 1 a 1 EX 5", ["a"]],
    ["COMMAND GETKEYS MEMORY USAGE a", ["a"]],
    ["COMMAND GETKEYS NOTHING a", error("ERR Invalid command specified")],
    ["COMMAND GETKEYS PING a", error("ERR The command has no key arguments")],
    ["COMMAND GETKEYS GET a b", error("ERR Invalid number of arguments specified for command")],
    ["COMMAND GETKEYS MSETEX 2 a 1", error("ERR Invalid arguments specified for command")],
  ],
});
