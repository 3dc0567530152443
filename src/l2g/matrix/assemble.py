"""All the categories side by side."""

from collections.abc import Sequence

import polars as pl

from l2g.evidence.search import Search
from l2g.matrix.catalog import describe, gene_features
from l2g.matrix.chromatin import chromatin_features
from l2g.matrix.distance import distance_features, helper_features
from l2g.matrix.grid import Grid
from l2g.matrix.pathogenicity import pathogenicity_features
from l2g.matrix.qtl import Regional, qtl_features
from l2g.tables import conform


def assemble(
    grid: Grid, search: Search, regional: Regional, gene_scores: pl.DataFrame | None, wanted: Sequence[str]
) -> pl.DataFrame:
    """set, chrom, gene_row, distance and the wanted features. The grid's pairs bring those of the whole study."""
    parts = [
        distance_features(grid, wanted),
        qtl_features(grid, search, regional, wanted),
        chromatin_features(grid, search, wanted),
        pathogenicity_features(grid, search),
    ]
    if any(describe(name).category == "helper" for name in wanted):
        parts.append(helper_features(grid))
    frame = grid.pairs.with_columns(
        *(
            pl.Series(name, values, dtype=pl.Float32).fill_nan(None)
            for part in parts
            for name, values in part.items()
            if name in wanted
        ),
        *gene_features(grid.genes, grid.gene_row, wanted),
        chrom=grid.sets.loci["chrom"].gather(grid.set),
    )
    if gene_scores is not None:
        frame = frame.join(gene_scores, on="gene_row", how="left", maintain_order="left")
    keys = {name: frame.schema[name] for name in ("set", "chrom", "gene_row", "distance")}
    return conform(frame, keys | dict.fromkeys(wanted, pl.Float32))
