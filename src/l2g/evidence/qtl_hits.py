"""Which of a source's QTL signals share their variants with some credible sets."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.colocalisation.direction import aligned_sign, direction
from l2g.colocalisation.shared_variants import h4_from_pips, log2_h4_h3, shared_sums
from l2g.readers.loci.members import factor_weights
from l2g.tables.evidence_tables import QTL_SIGNALS

MEASURES = ("clpp", "llr", "h4")
QTL_HITS = {
    "set": pl.UInt32,
    "measure": pl.Enum(MEASURES),
    "value": pl.Float64,
    **{name: dtype for name, dtype in QTL_SIGNALS.items() if name != "total"},
    "source": pl.String,
}
STRONG_CLPP = 0.01
"""The threshold of Hormozdiari et al. 2016."""
MOST_LISTED = 25
"""Strong signals of one gene, kind and tissue at a set. Where thousands of sets pile up, all pairs would be strong."""
_TRACED = 2_000_000
"""Shared variants that are looked at together."""
_RIVALS = ["gene_row", "kind", "trans"]
"""At a set, the signals that agree in these compete to be the best."""
_MEMBERSHIP = (pl.col("set").cast(pl.Int64) * (1 << 32) + pl.col("variant_row")).alias("membership")


@dataclass(frozen=True)
class QtlHits:
    best: pl.DataFrame
    """QTL_HITS: the best signal of each gene and kind at each set, by each measure."""
    strong: pl.DataFrame
    """QTL_HITS: every cis signal whose CLPP with a set reaches STRONG_CLPP, up to MOST_LISTED."""
    shared: pl.DataFrame
    """The signals' members that are variants of the sets, as `match_variants` gives them."""
    members: pl.DataFrame

    def with_variant(self, hits: pl.DataFrame) -> pl.DataFrame:
        """Some hits, with `member_row`, the member that adds most to the pair's CLPP, and `direction`.

        That is 1 if the allele that raises the molecular trait raises the GWAS trait, -1 if it lowers it, or null.
        """
        sizes = self.shared.group_by("signal").len()
        pairs = hits.select("set", "signal").unique().join(sizes, on="signal").sort("set")
        blocks = pairs.with_columns(block=pl.col("len").cast(pl.Int64).cum_sum() // _TRACED).partition_by("block")
        traced = pl.concat(self._trace(block) for block in blocks or [pairs])
        return hits.join(traced, on=["set", "signal"], maintain_order="left")

    def _trace(self, pairs: pl.DataFrame) -> pl.DataFrame:
        # Most of a signal's variants are not the set's, so they are matched by their row numbers alone.
        theirs = self.shared.select("signal", "variant_row").with_row_index("shared_row")
        rows = pairs.select("set", "signal").join(theirs, on="signal").with_columns(_MEMBERSHIP)
        rows = rows.join(self.members.select(_MEMBERSHIP, "member_row", "pip", "beta"), on="membership")
        rows = rows.hstack(self.shared.select("alt", "swapped", "sign", their_pip="pip")[rows["shared_row"]])
        weight = pl.col("weight")
        rows = rows.with_columns(
            weight=pl.col("pip") * pl.col("their_pip"), vote=aligned_sign(pl.col("beta")) * pl.col("sign")
        )
        return rows.group_by("set", "signal").agg(
            pl.col("member_row").filter(weight == weight.max()).max(), direction(weight, pl.col("vote"))
        )


def colocalise(members: pl.DataFrame, shared: pl.DataFrame, signals: pl.DataFrame, source: str) -> QtlHits:
    """`members` are the sets', `shared` the matching rows of QTL_MEMBERS with their `sign`, and `signals` theirs."""
    # Of equal values the most significant QTL stands, which is then the one in the last row.
    signals = signals.sort("neglogp", "signal").with_row_index("right").with_columns(source=pl.lit(source))
    first = pl.col("right").min()
    rivals, in_tissue = signals.select(rivals=first.over(_RIVALS), in_tissue=first.over(*_RIVALS, "tissue"))
    shared = shared.join(signals.select("signal", "right"), on="signal")
    our_totals = pl.Series(np.bincount(members["set"], members["pip"]))
    totals = pl.lit(our_totals).gather(pl.col("left")) * pl.lit(signals["total"]).gather(pl.col("right"))

    def described(pairs: pl.DataFrame, measure: str) -> pl.DataFrame:
        label = pl.lit(measure, QTL_HITS["measure"])
        return pairs.select("value", *signals[pairs["right"]], set="left", measure=label).select(*QTL_HITS)

    def contest(pairs: pl.DataFrame, groups: pl.Series) -> pl.Series:
        """One number for each set and group of signals."""
        return pairs["left"].cast(pl.Int64) * signals.height + groups.gather(pairs["right"])

    def winners(pairs: pl.DataFrame, measure: str, value: pl.Expr) -> pl.DataFrame:
        pairs = pairs.with_columns(value=value, contest=contest(pairs, rivals))
        top = pairs.filter(pl.col("value") == pl.col("value").max().over("contest"))
        return described(top.filter(pl.col("right") == pl.col("right").max().over("contest")), measure)

    def strongest(pairs: pl.DataFrame) -> pl.DataFrame:
        pairs = pairs.filter(pl.col("value") >= STRONG_CLPP, ~signals["trans"].gather(pairs["right"]))
        pairs = pairs.with_columns(contest=contest(pairs, in_tissue)).sort("value", "right", descending=True)
        return described(pairs.filter(pl.int_range(pl.len()).over("contest") < MOST_LISTED), "clpp")

    best, strong = [pl.DataFrame(schema=QTL_HITS)], [pl.DataFrame(schema=QTL_HITS)]
    summed = pl.col("value")
    for block in shared_sums(members.select("set", "variant_row", "pip"), shared.select("right", "variant_row", "pip")):
        pairs = block.filter(summed > 0)
        best += [winners(pairs, "clpp", summed), winners(pairs, "h4", h4_from_pips(summed, totals))]
        strong.append(strongest(pairs))
    if shared["weight"].count():
        weights = members.select("set", "variant_row", factor_weights("set"))
        for block in shared_sums(weights, shared.select("right", "variant_row", "weight")):
            best.append(winners(block.filter(summed > 0), "llr", log2_h4_h3(summed, totals)))
    return QtlHits(pl.concat(best), pl.concat(strong), shared, members)


def best_qtls(hits: pl.DataFrame) -> pl.DataFrame:
    """Of several sources' hits, one row for each set, gene, kind and measure."""
    keys = ["set", *_RIVALS, "measure"]
    top = hits.filter(pl.col("value") == pl.col("value").max().over(keys))
    return top.sort("neglogp", "signal", maintain_order=True).unique(keys, keep="last")
