"""The variants that a regional plot shows around each signal."""

import numpy as np
import polars as pl

from l2g.loci.finemapping.ld import load
from l2g.readers.statistics.panel import Fileset
from l2g.tables import Schema, conform, site_pos

POINTS: Schema = {
    "study": pl.String,
    "locus": pl.String,
    "pos": pl.Int64,
    "neglogp": pl.Float32,  # as in the file: not conditioned on the region's other signals
    "r2": pl.Float32,  # with the lead; null if there is no panel, or it lacks either variant
}
REACH = 500_000
"""From the lead, in bases."""
_ALWAYS_KEPT = 3.0
"""The -log10 p from which every variant is kept."""
_CELL_BASES, _CELL_NEGLOGP = 2_000, 0.5
"""Of weaker variants, one is kept in each cell of this size, since more would only be drawn over it."""


def region_points(study: str, variants: pl.DataFrame, sets: pl.DataFrame, panel: Fileset | None) -> pl.DataFrame:
    """POINTS for the signals of one study and chromosome.

    `variants` is sorted by `site`, and has `neglogp` and, with a panel, the columns of `Panel.find`.
    `sets` has those of its rows that are in a credible set, with their `locus` and `pip`.
    """
    columns = ["site", "neglogp", *(["column", "swapped"] if panel else [])]
    shown = variants.select(columns).filter(pl.col("neglogp").is_finite())
    cell = pl.col("site") // _CELL_BASES * 100 + (pl.col("neglogp").clip(0, _ALWAYS_KEPT) / _CELL_NEGLOGP).cast(int)
    shown = shown.filter((pl.col("neglogp") >= _ALWAYS_KEPT) | cell.is_first_distinct())
    leads = sets.sort("pip", descending=True, maintain_order=True).unique("locus", keep="first", maintain_order=True)
    bounds = np.searchsorted(shown["site"].to_numpy(), leads["site"].to_numpy()[:, None] + [-REACH, REACH + 1])
    regions = [shown[first:last] for first, last in bounds.tolist()]
    points = pl.concat(regions).with_columns(
        study=pl.lit(study),
        locus=leads["locus"].gather(np.repeat(np.arange(leads.height), bounds[:, 1] - bounds[:, 0])),
        pos=site_pos(),
    )
    if panel:
        r2 = [_r2(panel, leads[number].select(columns), region) for number, region in enumerate(regions)]
        points = points.with_columns(r2=pl.Series(np.concatenate(r2)).fill_nan(None))
    return conform(points, POINTS)


def _r2(panel: Fileset, lead: pl.DataFrame, region: pl.DataFrame) -> np.ndarray:
    genotypes = load(panel, pl.concat([lead, region]))
    known = (genotypes.maf > 0) & genotypes.holds(0)
    return np.where(known, genotypes.r([0])[:, 0] ** 2, np.nan)[1:]
