"""Features from what variants do to a gene's product."""

import polars as pl

from l2g.evidence.search import Search
from l2g.genome.consequence import SEVERITY
from l2g.matrix.aggregate import aggregate
from l2g.matrix.grid import Columns, Grid

_SYNONYMOUS, _MISSENSE = SEVERITY["synonymous_variant"], SEVERITY["missense_variant"]


def alteration(severity: pl.Expr) -> pl.Expr:
    """0 up to a synonymous variant, 1 for a missense one and 2 for a loss of function."""
    return ((severity - _SYNONYMOUS) / (_MISSENSE - _SYNONYMOUS)).round(3).clip(0, 2)


def _with_polyphen(harm: pl.Expr) -> pl.Expr:
    """A missense variant counts from 0.6 (benign) to 1.4 (damaging). No labelled locus has PolyPhen to fit that."""
    return pl.when(harm == 1).then((0.6 + 0.8 * pl.col("polyphen")).fill_null(1)).otherwise(harm)


def pathogenicity_features(grid: Grid, search: Search) -> Columns:
    hits = grid.place(search.consequences())
    columns = aggregate(grid, hits, "severity", "vep_credset_max", "vep_ave")
    altering = hits.with_columns(altering=_with_polyphen(alteration(pl.col("refined_severity"))))
    columns["vep_altering"] = aggregate(grid, altering, "altering", "largest", "sum")["sum"]
    if any("polyphen" in source.kinds for source in search.sources):
        columns |= aggregate(grid, hits, "polyphen", "polyphen_credset_max", "polyphen_ave")
    return columns
