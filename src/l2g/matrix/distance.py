"""Distance features, and the helpers that describe a locus.

No table of variants by genes is built. With running sums along each set, a gene needs only to know
where its ends fall among the set's variants.
"""

import numpy as np
import polars as pl

from l2g.genome.intervals import Ints, gap
from l2g.matrix.candidates import WIDE_REACH, lead_sites, least_distance, set_keys
from l2g.matrix.catalog import FADE, GENE_COUNT_KB
from l2g.matrix.grid import Columns, Floats, Grid
from l2g.tables import SPAN, WITHOUT_STATISTICS


class Mass:
    """Sums over the members of each row's set that lie in a stretch of sites."""

    def __init__(self, grid: Grid, weight: pl.Expr) -> None:
        members, leads = grid.sets.members, lead_sites(grid.sets)
        number = members["set"].to_numpy()
        self.set, self.lead = grid.set, leads[grid.set]
        self.keys = set_keys(number, members["site"].to_numpy())
        self.first = np.searchsorted(number, np.arange(len(leads) + 1))
        # Each sum restarts at its own set, so that rounding never depends on what else is in the input.
        sums = members.select("set", weight=weight, offset=pl.col("site") - leads[number]).select(
            pl.col("weight").cum_sum().over("set"),
            (pl.col("weight") * pl.col("offset")).cum_sum().over("set").alias("x"),
        )
        self.sums = [np.append(column.to_numpy(), 0.0) for column in sums]

    def before(self, sites: Ints | None) -> tuple[Floats, Floats, Ints]:
        """The weight, the weighted offset from the lead and the count of members before a site; of all if None."""
        if sites is None:
            index = self.first[self.set + 1]
        else:
            positions = np.clip(sites - self.lead // SPAN * SPAN, 0, SPAN - 1)
            index = np.searchsorted(self.keys, self.set * SPAN + positions)
        count = index - self.first[self.set]
        at = np.where(count > 0, index - 1, -1)
        return self.sums[0][at], self.sums[1][at], count

    def distance(self, starts: Ints, ends: Ints, low: Ints | None = None, high: Ints | None = None) -> Floats:
        """The weighted sum of distances to an interval, over all members or those from `low` to `high`."""
        outer_left = self.before(low) if low is not None else (0.0, 0.0, 0)
        left, right, outer_right = (
            self.before(starts),
            self.before(ends + 1),
            self.before(None if high is None else high + 1),
        )
        to_start = (starts - self.lead) * (left[0] - outer_left[0]) - (left[1] - outer_left[1])
        from_end = (outer_right[1] - right[1]) - (ends - self.lead) * (outer_right[0] - right[0])
        return np.maximum(to_start + from_end, 0)


def distance_features(grid: Grid) -> Columns:
    genes, members = grid.genes, grid.sets.members
    mass = Mass(grid, (pl.col("pip") / pl.col("pip").sum()).fill_nan(1 / pl.len()).over("set"))
    credible = mass.keys[members["in95"].to_numpy()]
    columns = {}
    for target, starts, ends in (("foot", genes.start, genes.end), ("tss", genes.tss, genes.tss)):
        starts, ends = starts[grid.gene_row], ends[grid.gene_row]
        for summary, distances in (
            ("min", least_distance(credible, grid.set, starts, ends)),
            ("ave", mass.distance(starts, ends)),
            ("sentinel", gap(mass.lead, starts, ends)),
        ):
            values = columns[f"dist_{target}_{summary}"] = np.log1p(distances)
            columns[f"dist_{target}_{summary}_nbh"] = values - _nearest(grid, values)
    # From the members, as the rule for candidates is, so that it is 0 where that rule ends.
    start, end = genes.start[grid.gene_row], genes.end[grid.gene_row]
    edge = np.minimum(WIDE_REACH.window + _nearest(grid, gap(mass.lead, start, end).astype(float)), WIDE_REACH.furthest)
    columns["dist_fade"] = np.clip((edge - np.expm1(columns["dist_foot_min"])) / FADE, 0, 1) ** 2
    return columns


def _nearest(grid: Grid, distances: Floats) -> Floats:
    """For each row, the least at its locus among protein-coding genes, or its own if there are none."""
    least = grid.best(np.where(grid.genes.coding[grid.gene_row], distances, np.inf), np.minimum)
    return np.where(np.isfinite(least), least, distances)


def helper_features(grid: Grid) -> Columns:
    loci, members, genes = grid.sets.loci, grid.sets.members, grid.genes
    leads, starts, ends = lead_sites(grid.sets), genes.start[genes.coding], np.sort(genes.end[genes.coding])
    by_locus = {
        "count_credset_95": np.bincount(members["set"], members["in95"], minlength=loci.height),
        "has_sumstats": (~loci["method"].is_in(WITHOUT_STATISTICS)).to_numpy(),
        "confidence": loci["confidence"].to_numpy(),
    }
    for kb in GENE_COUNT_KB:
        begun, ended = np.searchsorted(starts, leads + kb * 1000, "right"), np.searchsorted(ends, leads - kb * 1000)
        by_locus[f"gene_count_lte_{kb}k"] = begun - ended
    return {name: values[grid.set].astype(np.float32) for name, values in by_locus.items()}
