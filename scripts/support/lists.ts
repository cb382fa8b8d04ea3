export function times<Item>(count: number, make: (index: number) => Item): Item[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

export function inBatches<Item>(items: readonly Item[], size: number): Item[][] {
  return times(Math.ceil(items.length / size), (index) => items.slice(index * size, (index + 1) * size));
}
