"""Whether the allele that raises one trait raises the other.

Only variants whose alleles leave no doubt have a say. A/T and C/G read the same on both strands, and files do not
state their strand. TG/T and T/TG may be one variant or two, and files do not state which allele is the reference.
"""

import polars as pl

_SURE_PAIRS = ["AC", "CA", "AG", "GA", "CT", "TC", "GT", "TG"]
_AGREEMENT = 0.8
"""Nine tenths of the votes' weight must point one way."""
_LEAST_SHARE = 1e-3
"""Of a pair's weight, for the variants that vote. Less likely ones may not tag the signal at all."""


def sure_sign(effect: pl.Expr) -> pl.Expr:
    """The sign of the effect of `alt`; 0 if it is unknown, or if `ref` and `alt` cannot be aligned for sure."""
    sure = pl.concat_str("ref", "alt").is_in(_SURE_PAIRS)
    return pl.when(sure).then(effect.fill_nan(None).sign()).fill_null(0).cast(pl.Int8)


def aligned_sign(effect: pl.Expr) -> pl.Expr:
    """For rows of `match_variants`: the sign of the query's effect for the other table's `alt`, or 0 if unknown.

    Times that table's `sure_sign`, it is a variant's vote: 1 if the two traits move together, -1 if apart.
    """
    turn = pl.when("swapped").then(-1).otherwise(1)
    return pl.when(pl.col("alt").is_not_null()).then(effect.fill_nan(None).sign() * turn).fill_null(0).cast(pl.Int8)


def direction(weight: pl.Expr, vote: pl.Expr) -> pl.Expr:
    """An aggregate over the shared variants of two signals: 1, -1 or null. `weight` is the two PIPs multiplied."""
    return direction_of((weight * vote).sum(), (weight * vote.abs()).sum(), weight.sum())


def direction_of(net: pl.Expr, voting: pl.Expr, total: pl.Expr) -> pl.Expr:
    """The `majority`, if the variants that vote hold enough of the `total` weight."""
    return pl.when(voting >= _LEAST_SHARE * total).then(majority(net, voting))


def majority(net: pl.Expr, voting: pl.Expr) -> pl.Expr:
    """1, -1 or null, from the weight of the votes for 1 less that for -1, and the weight of both."""
    clear = (voting > 0) & (net.abs() >= _AGREEMENT * voting)
    return pl.when(clear).then(net.sign()).cast(pl.Int8).alias("direction")
