export * from "./bits";
export * from "./search";
