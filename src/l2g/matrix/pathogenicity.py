"""Features from what variants do to a gene's product."""

from l2g.evidence.search import Search
from l2g.matrix.aggregate import aggregate
from l2g.matrix.grid import Columns, Grid


def pathogenicity_features(grid: Grid, search: Search) -> Columns:
    hits = grid.place(search.consequences())
    columns = aggregate(grid, hits, "severity", "vep_credset_max", "vep_ave")
    if any("polyphen" in source.kinds for source in search.sources):
        columns |= aggregate(grid, hits, "polyphen", "polyphen_credset_max", "polyphen_ave")
    return columns
