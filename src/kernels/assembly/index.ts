export * from "./bits";
export * from "./cells";
export * from "./difference";
export {
  addByRank,
  countRanks,
  hashElement,
  joinPlanes,
  mergeDense,
  mergeFourDense,
  mergeUnpacked,
  packRegisters,
  spreadOfTerms,
} from "./hyperloglog";
export { hashKey, searchLeaf, searchNode, sumChildCounts } from "./search";
export * from "./sparse-sketch";
export * from "./xxh3";
