"""Features from colocalisation with molecular QTLs."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.colocalisation.shared_variants import h4_from_pips
from l2g.evidence.qtl_hits import MEASURES, QTL_HITS, best_qtls
from l2g.evidence.search import Search
from l2g.matrix.catalog import LLR_CEILING, LLR_FLOOR, LN_CLPP_FLOOR
from l2g.matrix.grid import Columns, Grid
from l2g.tables import QTL_KINDS, conform
from l2g.tables.evidence_tables import QTL_PAIRS


@dataclass(frozen=True)
class Regional:
    """Colocalisation with regional QTL statistics, worked out before the sets are sharded."""

    pairs: pl.DataFrame
    """QTL_PAIRS."""
    sources: tuple[tuple[str, str], ...] = ()
    """The kind and name of each file."""
    with_factors: pl.Series | None = None
    """For each set, whether it came with Bayes factors for its whole region."""

    @property
    def kinds(self) -> set[str]:
        return {kind for kind, _ in self.sources}

    @classmethod
    def none(cls) -> "Regional":
        return cls(pl.DataFrame(schema=QTL_PAIRS))

    def slice(self, start: int, stop: int) -> "Regional":
        pairs = self.pairs.filter(pl.col("set").is_between(start, stop - 1)).with_columns(pl.col("set") - start)
        return Regional(pairs, self.sources, None if self.with_factors is None else self.with_factors[start:stop])

    def hits(self) -> pl.DataFrame:
        """As QTL_HITS, with the pair's row as its `signal`."""
        pairs = self.pairs.with_row_index("signal").with_columns(trans=False)
        # A set without statistics has only a CLPP with the QTL, which gives H4 as it does between two sets.
        pairs = pairs.with_columns(pl.col("h4").fill_null(h4_from_pips(pl.col("clpp"), pl.lit(1.0))))
        by_measure = (pairs.with_columns(value=name, measure=pl.lit(name)) for name in MEASURES)
        return conform(pl.concat(by_measure), QTL_HITS).drop_nulls("value")


def qtl_features(grid: Grid, search: Search, regional: Regional, wanted: Collection[str]) -> Columns:
    supplied = regional.kinds.union(*(source.kinds for source in search.sources))
    if not supplied & set(QTL_KINDS):
        return {}
    found = [search.qtls(source) for source in search.having("qtl_members")]
    parts = [*(hits.best for hits in found), *([regional.hits()] if regional.pairs.height else [])]
    hits = pl.concat(parts or [pl.DataFrame(schema=QTL_HITS)])
    stems = {
        measure: (stem, floor)
        for measure, stem, floor in (("clpp", "pics_clpp", LN_CLPP_FLOOR), ("llr", "coloc_llr", LLR_FLOOR))
        if any(stem in name for name in wanted)
    }
    hits = hits.drop("study", "tissue", "source").filter(~pl.col("trans"), pl.col("measure").is_in(["h4", *stems]))
    every = grid.place(hits).with_columns(
        log=pl.when(pl.col("measure") == "clpp")
        .then(pl.col("value").log().clip(LN_CLPP_FLOOR, 0))
        .otherwise(pl.col("value").clip(LLR_FLOOR, LLR_CEILING))
    )
    hits = best_qtls(every) if len(parts) > 1 or regional.pairs.height else every

    members = grid.sets.members
    lacking = np.bincount(members["set"], ~members["lbf"].is_finite().fill_null(False), grid.sets.loci.height)
    columns = {}
    for kind in supplied & set(QTL_KINDS):
        columns[f"{kind}_coloc_h4_max"] = grid.spread(hits.filter(kind=kind, measure="h4"), "value")
        comparable = (lacking == 0) & (f"{kind}_factors" in supplied)
        if kind in regional.kinds and regional.with_factors is not None:
            comparable |= regional.with_factors.to_numpy()
        for measure, (stem, floor) in stems.items():
            best = hits.filter(kind=kind, measure=measure)
            if measure == "llr":  # a set that has a value was comparable, whatever else is known of it
                comparable[best["set"].to_numpy()] = True
            unmeasured = np.where(comparable[grid.set] | (measure == "clpp"), 0.0, np.nan)
            values = grid.spread(best, "log", floor) + unmeasured
            name = f"{kind}_{stem}_max"
            columns[name], columns[f"{name}_nbh"] = values, values - grid.best(values)
            columns[f"{name}_neglogp"] = grid.spread(best.with_columns(pl.col("neglogp").fill_null(np.nan)), "neglogp")
            columns[f"{name}_neglogp"] += unmeasured
    return columns
