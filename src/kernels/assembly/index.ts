export * from "./bits";
export { appendRenamed, firstOverflow, packCells, shiftCells } from "./cells";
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
export * from "./lookahead";
export * from "./node-rows";
export { hashKey, searchLeaf, searchNode, sumChildCounts } from "./search";
export * from "./sparse-sketch";
export * from "./xxh3";
