"""All the categories side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from l2g.evidence.search import Search
from l2g.matrix.catalog import gene_features
from l2g.matrix.chromatin import chromatin_features
from l2g.matrix.distance import distance_features, helper_features
from l2g.matrix.grid import Grid
from l2g.matrix.pathogenicity import pathogenicity_features
from l2g.matrix.qtl import Regional, qtl_features
from l2g.tables import conform


@dataclass(frozen=True)
class Matrix:
    frame: pl.DataFrame


def assemble(
    grid: Grid, search: Search, regional: Regional, gene_scores: pl.DataFrame | None, wanted: Sequence[str]
) -> Matrix:
    """The grid's pairs bring the context features, which need every locus of a study and so come first."""
    parts = [
        distance_features(grid),
        qtl_features(grid, search, regional),
        chromatin_features(grid, search, wanted),
        pathogenicity_features(grid, search),
        helper_features(grid),
    ]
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
    return Matrix(conform(frame, keys | dict.fromkeys(wanted, pl.Float32)))
