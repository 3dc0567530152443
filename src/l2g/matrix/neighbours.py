"""Neighbouring signals: independent signals of one trait tend to act through the same gene."""

import numpy as np
import polars as pl

from l2g.matrix.candidates import lead_sites
from l2g.tables import CHROMOSOMES, SPAN
from l2g.tables.grouping import Ints, Runs, expand
from l2g.tables.set_tables import Sets

SAME, APART = 20_000, 100_000
"""Leads this near say nothing for each other, as they may be in LD. From there they count more, and then in full."""
_REACH = 2_000_000
_MOST = 30
"""Neighbours looked at on each side."""
_LEAST_SHARE = 0.01
_ECHO = "near_stronger_signal|in_ld_with"
"""Flags of a locus that may only echo another."""


def first_listing(sets: Sets, study_row: Ints) -> Ints:
    """For each set, the first of its study whose 95% set shares a variant with it. They are one signal."""
    number, sites = (sets.members[name].to_numpy()[sets.members["in95"].to_numpy()] for name in ("set", "site"))
    places = _place(study_row[number], sites)
    order = np.argsort(places)
    variants, number = Runs.of(places[order]), number[order]
    shared = variants.spread(variants.sizes > 1)
    first = np.arange(sets.loci.height)
    np.minimum.at(first, number[shared], variants.spread(variants.min(number))[shared])
    while (first != first[first]).any():
        first = first[first]
    return first


def neighbour_shares(sets: Sets, study_row: Ints, signal: Ints, shares: pl.DataFrame) -> pl.DataFrame:
    """set, gene_row and `signals_near`, for the genes that another signal of the set's study points to.

    `signal` is from `first_listing`. `shares` has set, gene_row and share for those first sets, sorted by set.
    """
    places = _place(study_row, lead_sites(sets))
    trusted = (sets.loci["chrom"].is_not_null() & ~sets.loci["flags"].str.contains(_ECHO).fill_null(False)).to_numpy()
    takers = np.flatnonzero(trusted)
    givers = takers[signal[takers] == takers]
    givers = givers[np.argsort(places[givers], kind="stable")]
    low, own, high = (np.searchsorted(places[givers], places[takers] + step) for step in (-_REACH, 0, _REACH))
    taker, giver = expand(np.maximum(low, own - _MOST), np.minimum(high, own + _MOST))
    taker, giver = takers[taker], givers[giver]
    gap = np.abs(places[taker] - places[giver])
    independent = (gap > SAME) & (signal[taker] != giver)
    taker, giver, gap = taker[independent], giver[independent], gap[independent]

    shares = shares.filter(pl.col("share") >= _LEAST_SHARE)
    pair, row = expand(*(np.searchsorted(shares["set"].to_numpy(), giver, side) for side in ("left", "right")))
    trust = np.minimum((gap[pair] - SAME) / (APART - SAME), 1)
    lent = shares[row].select("gene_row", pl.col("share") * trust, set=pl.Series(taker[pair], dtype=pl.UInt32))
    return lent.group_by("set", "gene_row").agg(signals_near=pl.col("share").sum().log1p().cast(pl.Float32))


def _place(study_row: Ints, sites: Ints) -> Ints:
    """Each study gets a genome of its own, so that one sort or search meets only its own loci."""
    return study_row.astype(np.int64) * (len(CHROMOSOMES) + 1) * SPAN + sites
