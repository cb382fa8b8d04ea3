export * from "./bits";
export * from "./search";
export * from "./xxh3";
