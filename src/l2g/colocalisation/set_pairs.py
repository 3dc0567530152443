"""Pairs of signals, as far as their credible sets tell."""

import polars as pl

from l2g.colocalisation.direction import aligned_sign, direction, sure_sign
from l2g.colocalisation.hypotheses import Priors
from l2g.colocalisation.shared_variants import h4_of, log2_h4_h3
from l2g.genome.alleles import match_variants
from l2g.readers.loci.members import factor_weights
from l2g.tables.set_tables import Sets


def weighted_members(sets: Sets) -> pl.DataFrame:
    """Each member's variant, `pip`, `beta` and `weight`, its set's number `first` and summed PIP `total`.

    `home` is its site in the input's build.
    """
    return sets.members.select(
        "site", "ref", "alt", "pip", "beta", factor_weights("set"),
        first=pl.col("set").cast(pl.Int64), total=pl.col("pip").sum().over("set"), home="site",
    )  # fmt: skip


def between_sets(ours: pl.DataFrame, theirs: pl.DataFrame, priors: Priors) -> pl.DataFrame:
    """`sum_pairs` for two tables like `weighted_members`, of which the second has `second` for `first`."""
    theirs = theirs.select(
        "site", "ref", "alt", "second", their_pip="pip", their_weight="weight",
        their_total=pl.col("pip").sum().over("second"), their_sign=sure_sign(pl.col("beta")),
    )  # fmt: skip
    shared = match_variants(ours.with_row_index("variant_row"), theirs)
    return sum_pairs(shared.with_columns(sign=aligned_sign(pl.col("beta"))), priors)


def sum_pairs(shared: pl.DataFrame, priors: Priors) -> pl.DataFrame:
    """A row for each `first` and `second`, from a row for each variant that they share.

    That has `home`, and for each side pip, weight, total and an aligned sign. CLPP needs only PIPs; H3 and H4 need
    Bayes factors on both sides. `site` is the variant that adds most to CLPP.
    """
    product, weights = pl.col("pip") * pl.col("their_pip"), pl.col("weight") * pl.col("their_weight")
    pairs = shared.group_by("first", "second").agg(
        direction(product, pl.col("sign") * pl.col("their_sign")),
        n_variants=pl.len().cast(pl.Int64),
        clpp=product.sum(),
        site=pl.col("home").filter(product == product.max()).min(),
        same=pl.when(weights.count() > 0).then(weights.sum()),
        totals=(pl.col("total") * pl.col("their_total")).first(),
    )
    llr = log2_h4_h3(pl.col("same"), pl.col("totals"), priors.odds).fill_nan(None)
    return pairs.with_columns(llr=llr, h3=h4_of(-llr), h4=h4_of(llr)).drop("same", "totals")
