"""Which of a source's QTL signals share their variants with some credible sets."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from l2g.colocalisation.shared_variants import h4_from_pips, log2_h4_h3, shared_sums
from l2g.evidence.qtl_tracing import trace
from l2g.readers.loci.members import factor_weights
from l2g.tables.evidence_tables import QTL_SIGNALS
from l2g.tables.grouping import Runs, grouped, stable_order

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
_RIVALS = ["gene_row", "kind", "trans"]
"""At a set, the signals that agree in these compete to be the best."""


@dataclass(frozen=True)
class QtlHits:
    best: pl.DataFrame
    """QTL_HITS: the best signal of each gene and kind at each set, by each measure."""
    strong: pl.DataFrame
    """QTL_HITS: every cis signal whose CLPP with a set reaches STRONG_CLPP, up to MOST_LISTED."""
    shared: pl.DataFrame
    """The signals' members that are variants of the sets, as `trace` takes them."""
    numbers: pl.DataFrame
    """Each `signal`, and its number `right`."""
    members: pl.DataFrame

    def with_variant(self, hits: pl.DataFrame) -> pl.DataFrame:
        """Some hits, with `member_row`, the member that adds most to the pair's CLPP, and `direction`.

        That is 1 if the allele that raises the molecular trait raises the GWAS trait, -1 if it lowers it, or null.
        """
        pairs = hits.select("set", "signal").join(self.numbers, on="signal", maintain_order="left")
        sets, signals = (pairs[name].to_numpy().astype(np.int64) for name in ("set", "right"))
        order, same = grouped(sets, signals)
        distinct, traced_as = order[same.starts], np.empty_like(order)
        traced_as[order] = same.numbers
        return hits.hstack(trace(self.members, self.shared, sets[distinct], signals[distinct])[traced_as])


def colocalise(members: pl.DataFrame, shared: pl.DataFrame, signals: pl.DataFrame, source: str) -> QtlHits:
    """`members` are the sets', `shared` the matching rows of QTL_MEMBERS with their `sign`, and `signals` theirs."""
    # Of equal values the most significant QTL stands, which is then the last of its rivals.
    signals = signals.sort(*_RIVALS, "neglogp", "signal").with_row_index("right").with_columns(source=pl.lit(source))
    rivals = signals.select(pl.struct(_RIVALS).rle_id()).to_series().to_numpy()
    numbers = signals.select("signal", "right")
    shared = shared.drop("site", "ref", "beta").join(numbers, on="signal")
    shared = shared[stable_order(shared["right"].to_numpy(), shared["variant_row"].to_numpy())]
    our_totals = pl.Series(np.bincount(members["set"], members["pip"]))
    totals = pl.lit(our_totals).gather(pl.col("left")) * pl.lit(signals["total"]).gather(pl.col("right"))

    def described(pairs: pl.DataFrame, measure: str) -> pl.DataFrame:
        label = pl.lit(measure, QTL_HITS["measure"])
        return pairs.select("value", *signals[pairs["right"]], set="left", measure=label).select(*QTL_HITS)

    def contests(pairs: pl.DataFrame) -> Runs:
        return Runs.of(pairs["left"].to_numpy(), rivals.take(pairs["right"].to_numpy()))

    def winners(pairs: pl.DataFrame, measure: str, value: pl.Expr) -> pl.DataFrame:
        pairs = pairs.with_columns(value=value).drop_nans("value")
        return described(pairs[contests(pairs).arg_max(pairs["value"].to_numpy(), last=True)], measure)

    def strongest(pairs: pl.DataFrame) -> pl.DataFrame:
        pairs = pairs.filter(pl.col("value") >= STRONG_CLPP, ~signals["trans"].gather(pairs["right"]))
        runs = contests(pairs)
        crowded = runs.spread(runs.sizes > MOST_LISTED)
        many = pairs.with_columns(contest=runs.numbers).filter(crowded).sort("value", "right", descending=True)
        many = many.with_columns(signals["tissue"].gather(many["right"]))
        listed = many.filter(pl.int_range(pl.len()).over("contest", "tissue") < MOST_LISTED)
        return described(pl.concat([pairs.filter(~crowded), listed.select(pairs.columns)]), "clpp")

    best, strong = [pl.DataFrame(schema=QTL_HITS)], [pl.DataFrame(schema=QTL_HITS)]
    summed = pl.col("value")
    for pairs in shared_sums(members.select("set", "variant_row", "pip"), shared.select("right", "variant_row", "pip")):
        best += [winners(pairs, "clpp", summed), winners(pairs, "h4", h4_from_pips(summed, totals))]
        strong.append(strongest(pairs))
    if shared["weight"].count():
        weights = members.select("set", "variant_row", factor_weights("set"))
        for pairs in shared_sums(weights, shared.select("right", "variant_row", "weight")):
            best.append(winners(pairs, "llr", log2_h4_h3(summed, totals)))
    return QtlHits(pl.concat(best), pl.concat(strong), shared, numbers, members)


def best_qtls(hits: pl.DataFrame) -> pl.DataFrame:
    """Of several sources' hits, one row for each set, gene, kind and measure."""
    keys = ["set", *_RIVALS, "measure"]
    top = hits.filter(pl.col("value") == pl.col("value").max().over(keys))
    return top.sort("neglogp", "signal", maintain_order=True).unique(keys, keep="last")
