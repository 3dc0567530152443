"""Finding ids in a long list, many times over."""

import polars as pl


class IdIndex:
    """The rows of millions of ids. A join would hash them all again for every batch."""

    def __init__(self, ids: pl.Series) -> None:
        hashes = ids.hash()
        self._ids, self._order = ids.rechunk(), hashes.arg_sort()
        self._hashes = hashes.gather(self._order)

    def rows(self, ids: pl.Series) -> pl.Series:
        """Null for an id that is not here."""
        if self._ids.is_empty() or ids.is_empty():
            return pl.repeat(None, len(ids), dtype=pl.UInt32, eager=True)
        runs = ids.rle().struct.unnest()
        rows = self._order.gather(self._hashes.search_sorted(runs["value"].hash(), "left").clip(0, len(self._ids) - 1))
        rows = rows.set((self._ids.gather(rows) != runs["value"]).fill_null(True), None)
        return rows.gather(ids.rle_id())
