import { expect, it } from "vitest";
import { fromText } from "../../src/bytes/bytes.ts";
import { Growth } from "../../src/types/hyperloglog/growth.ts";
import { openSketch } from "../../src/types/hyperloglog/sketch.ts";
import { Union } from "../../src/types/hyperloglog/union.ts";
import { Keyspace } from "../../src/types/keyspace.ts";
import { newPool, openStore, withSql } from "./storage.ts";

it("stops following a sketch whose frames go to other pages while a merge into it is journaled", () =>
  withSql((sql) => {
    const store = openStore(newPool(), sql);
    const db = new Keyspace(store, Math.random);
    const open = (day: number) => openSketch(db, fromText(`day:${day}`));
    const days = Array.from({ length: 32 }, (_, day) => day);
    let visitor = 0;
    for (const day of days) open(day).add({ bytes: () => fromText(String(visitor++)) }, 2500);
    store.commit();
    store.pin({ name: "makes the pages clean", lapsesAt: 0 });
    // These leave fewer frames than the sketches take.
    for (let page = 0; page < 90; page++) store.put(Uint8Array.of(0xff, page), new Uint8Array(8000));

    const union = new Union(store.heap);
    for (const day of days) open(day).addTo(union);
    const sources = days.map((day) => open(day).registerPlace);
    const growth = Growth.follow(open(0).pagedBody.pages);
    open(0).assign(store, union, sources);
    expect(growth.isUnbroken).toBe(false);
  }));
