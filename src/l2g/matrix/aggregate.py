"""The one aggregator: from scores of (variant, gene, tissue) to features of a gene."""

import polars as pl

from l2g.matrix.grid import Floats, Grid

MIN_PIP = 0.001
"""A variant must be more probable than this to enter a weighted sum."""


def aggregate(grid: Grid, hits: pl.DataFrame, score: str, top: str, ave: str) -> dict[str, Floats]:
    """The maximum (named `top`), the weighted sum (`ave`) and their neighbourhood forms.

    `hits` has row, set, member_row, pip, in95 and the column `score`, and tissue if there are several.
    """
    tissue = ["tissue"] if "tissue" in hits.columns else []
    value = pl.col(score)
    variants = (
        hits.filter(value > 0)
        .group_by("row", "member_row", *tissue)
        .agg(pl.col("set", "pip", "in95").first(), value.max())
    )
    # Single precision, so that the order of a sum cannot decide between two tissues.
    tissues = variants.group_by("row", *tissue).agg(
        pl.col("set").first(),
        (value * pl.col("in95")).max().cast(pl.Float32).alias(top),
        (value * pl.col("pip") * (pl.col("pip") > MIN_PIP)).sum().cast(pl.Float32).alias(ave),
    )
    columns = {}
    for name in (top, ave):
        kept = tissues.select("row", name, nbh=(pl.col(name) / pl.col(name).max().over("set", *tissue)).fill_nan(0))
        if tissue:
            # Between tissues that tie, the one in which the gene stands out most is kept.
            kept = kept.filter(pl.col(name) == pl.col(name).max().over("row")).group_by("row").max()
        columns[name], columns[f"{name}_nbh"] = grid.spread(kept, name), grid.spread(kept, "nbh")
    return columns
