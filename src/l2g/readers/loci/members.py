"""The members of a credible set, of a GWAS or a QTL: repeats, and probabilities that do not add up."""

from collections.abc import Callable

import polars as pl

from l2g.errors import InputError
from l2g.io.ledger import Ledger
from l2g.tables import variant_name

ROUNDING = 1e-3
"""A sum may pass 1 by this much unchanged, and by ten times this much unflagged."""


def drop_repeats(members: pl.DataFrame, describe: Callable[[int], str], name: str, ledger: Ledger) -> pl.DataFrame:
    """Count each variant of a set once. `members` is sorted by set and site."""
    again = (pl.col("set") == pl.col("set").shift()) & (pl.col("site") == pl.col("site").shift())
    suspects = members.with_row_index("row").filter(again | again.shift(-1))
    if suspects.is_empty():
        return members
    # The order of alleles tells two indels apart, but not two substitutions.
    flip = (pl.col("ref").str.len_bytes() == pl.col("alt").str.len_bytes()) & (pl.col("ref") > pl.col("alt"))
    suspects = suspects.with_columns(
        alleles=pl.when(flip).then(pl.format("{}/{}", "alt", "ref")).otherwise(pl.format("{}/{}", "ref", "alt"))
    )
    same = ["set", "site", "alleles"]
    suspects = suspects.with_columns(differs=(pl.col("pip").max() - pl.col("pip").min()).over(same) > 1e-6)
    # With no alleles, different ids and PIPs at one position are different variants.
    suspects = suspects.filter(
        ~(pl.col("differs") & pl.col("alleles").is_null() & pl.col("rsid").is_unique().over(same))
    )
    clashes = suspects.filter("differs").with_columns(variant=variant_name(), other=pl.col("pip").max().over(same))
    for clash in clashes.head(1).iter_rows(named=True):
        raise InputError(
            f"{describe(clash['set'])}: the variant {clash['variant']} is given twice, with PIPs "
            f"{clash['pip']:g} and {clash['other']:g}. Keep one row, or give each signal its own locus name."
        )
    repeats = suspects.sort("rsid", nulls_last=True).filter(~pl.struct(same).is_first_distinct())["row"]
    return ledger.drop(name, members, pl.int_range(pl.len()).is_in(repeats.implode()), "repeated variant")


def rescale(members: pl.DataFrame) -> pl.DataFrame:
    """Overall PIPs merge several signals, and can sum past 1 within a set."""
    total = pl.col("pip").sum().over("set")
    return members.with_columns(pip=pl.col("pip") / pl.when(total > 1 + ROUNDING).then(total).otherwise(1.0))


def factor_weights(group: str) -> pl.Expr:
    """Each variant's part of its set's summed Bayes factors. Null for a set in which any is missing."""
    lbf = pl.col("lbf")
    relative = (lbf - lbf.max()).exp()
    return pl.when(lbf.is_finite().fill_null(False).all()).then(relative / relative.sum()).over(group).alias("weight")
