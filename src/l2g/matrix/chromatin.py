"""Features from chromatin contacts and enhancer-gene links."""

from collections.abc import Collection

import polars as pl

from l2g.evidence.search import Search
from l2g.matrix.aggregate import aggregate
from l2g.matrix.grid import Columns, Grid
from l2g.tables import LINK_FAMILIES


def chromatin_features(grid: Grid, search: Search, wanted: Collection[str]) -> Columns:
    found = {source: grid.place(search.links(source)) for source in search.having("links")}
    if not found:
        return {}
    columns: Columns = {}
    for family in ("link", *LINK_FAMILIES):
        parts = [hits for source, hits in found.items() if family in source.kinds]
        if parts and any(name.startswith(f"{family}_") for name in wanted):
            score = "quantile" if family == "link" else "score"
            columns |= aggregate(grid, pl.concat(parts), score, f"{family}_max", f"{family}_ave")
    return columns
