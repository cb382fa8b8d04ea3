/** The ones that each of some strings shares with each of some others, in one pass over their chunks. */

import { EFFORT, spend } from "../effort.ts";
import {
  type BitSource,
  type ChunkReader,
  FINISHED,
  listBits,
  lowestIndex,
  openSources,
} from "./bit-source.ts";
import type { TreeReader } from "./tree-reader.ts";

/** A tile's chunks are all at hand at once, so together they fit the spare room and the pages that stay resident. */
const TILE_ROWS = 8;
const TILE_COLUMNS = 7;

/** The places of the readers that have a chunk, `size` at a time. */
function tilesAt(readers: readonly ChunkReader[], index: number, size: number): number[][] {
  const tiles: number[][] = [];
  let count = 0;
  for (let place = 0; place < readers.length; place++) {
    if (readers[place].index !== index) continue;
    if (count++ % size === 0) tiles.push([place]);
    else tiles[tiles.length - 1].push(place);
  }
  return tiles;
}

export function countGrid(
  tree: TreeReader,
  rowSources: readonly BitSource[],
  columnSources: readonly BitSource[],
): Float64Array[] {
  const { countShared } = tree.pager.heap.kernels;
  const readers = openSources(tree, [...rowSources, ...columnSources]);
  const rows = readers.slice(0, rowSources.length);
  const columns = readers.slice(rowSources.length);
  const counts = rows.map(() => new Float64Array(columns.length));

  const addresses: number[] = [];
  const countTile = (rowPlaces: number[], columnPlaces: number[]): void => {
    const tile = rowPlaces.map((place) => rows[place]).concat(columnPlaces.map((place) => columns[place]));
    listBits(tree.pager, tile, 0, tile.length, addresses);
    spend(rowPlaces.length * columnPlaces.length * EFFORT.chunkPass);
    for (let row = 0; row < rowPlaces.length; row++) {
      const cells = counts[rowPlaces[row]];
      for (let column = 0; column < columnPlaces.length; column++)
        cells[columnPlaces[column]] += countShared(addresses[row], addresses[rowPlaces.length + column]);
    }
  };

  for (let index = lowestIndex(readers); index < FINISHED; index = lowestIndex(readers)) {
    const columnTiles = tilesAt(columns, index, TILE_COLUMNS);
    const rowTiles = tilesAt(rows, index, TILE_ROWS);
    // A cohort's users joined together, so most of a day's chunks meet no row, and are never read.
    for (const rowPlaces of rowTiles)
      for (const columnPlaces of columnTiles) countTile(rowPlaces, columnPlaces);
    for (const reader of readers) if (reader.index === index) reader.advance();
  }
  return counts;
}
