"""What backs each called gene at its locus, which way it acts, and where.

`support` and `effect` are bits until they are written, so that those of several loci merge by a bitwise or.
"""

import polars as pl

from l2g.results.ranking import IS_CALLED, PAIR
from l2g.tables import QTL_KINDS

SUPPORT = ("coding", *QTL_KINDS, "link", "nearest", "signals", "context", "knowledge")
FROM_THE_STUDY = ("signals", "context", "knowledge")
LEAST_LOG_ODDS = 0.5
"""What one of those must add to a gene's score to be said to back it."""
_BIT = {name: 1 << place for place, name in enumerate(SUPPORT)}
_EFFECTS = (None, "raises", "lowers", "mixed")
BEST_TISSUE_FIRST = ("tissue_strength", "tissue_neglogp", "tissue")
"""To sort by, descending."""


def find_calls(explained: pl.DataFrame, terms: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """A row for each called gene, from the explained ones, their contributions and the evidence ITEMS."""
    backed = [pl.col("nearest") * _BIT["nearest"]]
    backed += [(pl.lit(terms[name]) >= LEAST_LOG_ODDS) * _BIT[name] for name in FROM_THE_STUDY if name in terms]
    calls = explained.with_columns(support=pl.sum_horizontal(backed)).filter(IS_CALLED)
    calls = calls.select(*PAIR, "score", "support", top=pl.col("rank") == 1)
    strong = items.filter("strong").join(calls, on=PAIR, how="semi")
    bits = {"consequence": _BIT["coding"], **{kind: _BIT[kind] for kind in (*QTL_KINDS, "link")}}
    found = strong.group_by(PAIR).agg(
        found=pl.col("kind").replace_strict(bits, return_dtype=pl.UInt16).bitwise_or(),
        effect=pl.col("direction").replace_strict({1: 1, -1: 2}, default=0, return_dtype=pl.UInt8).bitwise_or(),
    )
    for more in (found, _tissues(strong)):
        calls = calls.join(more, on=PAIR, how="left", maintain_order="left")
    support = pl.col("support").cast(pl.UInt16) | pl.col("found").fill_null(0)
    return calls.with_columns(support, pl.col("effect").fill_null(0)).drop("found")


def support_in_words() -> pl.Expr:
    lists = [""]
    for name in SUPPORT:  # each name doubles the lists, so that a list's place is its bits
        lists += [f"{earlier};{name}".lstrip(";") for earlier in lists]
    return pl.lit(pl.Series("support", [None, *lists[1:]])).gather(pl.col("support"))


def effect_in_words() -> pl.Expr:
    return pl.lit(pl.Series("effect", _EFFECTS)).gather(pl.col("effect"))


def _tissues(strong: pl.DataFrame) -> pl.DataFrame:
    """Each pair's tissue. A QTL that gives the direction comes before one that does not, and any before a link."""
    clpp = pl.when(pl.col("measure") == "CLPP").then(pl.col("value").clip(0, 1)).otherwise(0)
    tier = (pl.col("category") == "qtl").cast(pl.Int8) + pl.col("direction").is_not_null()
    strength = (2 * tier + clpp).cast(pl.Float32)
    tissues = strong.filter("named").select(*PAIR, "tissue", tissue_strength=strength, tissue_neglogp="neglogp")
    return tissues.sort(BEST_TISSUE_FIRST, descending=True, nulls_last=True).unique(PAIR, keep="first")
