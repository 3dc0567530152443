"""Distance features, and the helpers that describe a locus.

No table of variants by genes is built. With running sums along each set, a gene needs only to know
where its ends fall among the set's variants.
"""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import polars as pl

from l2g.genome.intervals import gap
from l2g.matrix.candidates import WIDE_REACH, lead_sites, least_distance, set_keys
from l2g.matrix.catalog import FADE, GENE_COUNT_KB
from l2g.matrix.grid import Columns, Floats, Grid
from l2g.tables import WITHOUT_STATISTICS
from l2g.tables.grouping import Ints


class Mass:
    """Sums over the members of each row's set that lie in a stretch of sites."""

    def __init__(self, grid: Grid, weight: pl.Expr) -> None:
        members, leads = grid.sets.members, lead_sites(grid.sets)
        number, sites = members["set"].to_numpy(), members["site"].to_numpy()
        self.set, self.lead, self.keys = grid.set, leads.take(grid.set), set_keys(number, sites)
        first = np.searchsorted(number, np.arange(len(leads) + 1, dtype=number.dtype))
        self.start, self.stop = first.take(grid.set), first.take(grid.set + 1)
        self.lowest, self.highest = sites.take(self.start), sites.take(self.stop - 1)
        # Each sum restarts at its own set, so that rounding never depends on what else is in the input.
        sums = members.select("set", weight=weight, offset=pl.col("site") - leads[number]).select(
            pl.col("weight").cum_sum().over("set"),
            (pl.col("weight") * pl.col("offset")).cum_sum().over("set").alias("x"),
        )
        self.sums = [np.append(0.0, column.to_numpy()) for column in sums]

    def before(self, sites: Ints | None) -> tuple[Floats, Floats, Ints]:
        """The weight, the weighted offset from the lead and the count of members before a site; of all if None."""
        index = self.stop
        if sites is not None:
            # Most genes lie to one side of the whole set, and need no search.
            index = np.where(sites > self.highest, self.stop, self.start)
            inside = np.flatnonzero((sites > self.lowest) & (sites <= self.highest))
            index[inside] = np.searchsorted(self.keys, set_keys(self.set[inside], sites[inside]))
        count = index - self.start
        at = index * (count > 0)
        return self.sums[0].take(at), self.sums[1].take(at), count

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


def distance_features(grid: Grid, wanted: Collection[str]) -> Columns:
    genes, members = grid.genes, grid.sets.members
    mass = Mass(grid, (pl.col("pip") / pl.col("pip").sum()).fill_nan(1 / pl.len()).over("set"))
    summaries: dict[str, Callable[[Ints, Ints], np.ndarray]] = {
        "min": partial(least_distance, mass.keys[members["in95"].to_numpy()], grid.set),
        "ave": mass.distance,
        "sentinel": partial(gap, mass.lead),
    }
    start, end, tss, coding = (
        column.take(grid.gene_row) for column in (genes.start, genes.end, genes.tss, genes.coding)
    )

    def nearest(distances: Floats) -> Floats:
        """For each row, the least at its locus among protein-coding genes, or its own if there are none."""
        least = grid.loci.spread(grid.loci.min(np.where(coding, distances, np.inf)))
        return np.where(np.isfinite(least), least, distances)

    columns = {}
    for target, stretch in (("foot", (start, end)), ("tss", (tss, tss))):
        for summary, distances in summaries.items():
            name = f"dist_{target}_{summary}"
            if name == "dist_foot_min" or name in wanted or f"{name}_nbh" in wanted:
                columns[name] = np.log1p(distances(*stretch))
                columns[f"{name}_nbh"] = columns[name] - nearest(columns[name])
    # From the members, as the rule for candidates is, so that it is 0 where that rule ends.
    edge = np.minimum(WIDE_REACH.window + nearest(gap(mass.lead, start, end).astype(float)), WIDE_REACH.furthest)
    columns["dist_fade"] = np.clip((edge - np.expm1(columns["dist_foot_min"])) / FADE, 0, 1) ** 2
    return columns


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
