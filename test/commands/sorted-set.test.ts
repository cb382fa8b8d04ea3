import { describeContract } from "../support/contract.ts";

describeContract("sorted sets", {
  "orders members by score": [
    ["ZADD board 2 b -1.5 a 3 c", 3],
    ["ZADD board CH 4 b 3 c", 1],
    ["ZRANGE board 0 -1 WITHSCORES", ["a", "-1.5", "c", "3", "b", "4"]],
    ["ZRANGE board 4 (-1.5 BYSCORE REV", ["b", "c"]],
    ["ZRANGESTORE board board 1 2", 2],
    ["ZREM board c x", 1],
    ["ZSCORE board b", "4"],
    ["ZCARD board", 1],
  ],
});
