/** Yields every record of a list operation, fetching pages as they are needed. */
export async function* paginate<Item>(
  fetchPage: (
    cursor: string | undefined,
  ) => Promise<{ data: Item[]; next_cursor?: string | null }>,
): AsyncGenerator<Item, void> {
  let cursor: string | undefined;
  do {
    const page = await fetchPage(cursor);
    yield* page.data;
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
}
