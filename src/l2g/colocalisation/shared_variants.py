"""Colocalisation between credible sets.

CLPP, and the sum behind H4, are both sums over shared variants of one value from each side. That is a
product of two sparse matrices, which never builds a row for each variant of each pair.
"""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from l2g.io.tasks import load_scipy

H4_ODDS = 1e-5 / (1e-4 * 1e-4)
"""p12 / (p1 p2), with the priors of Giambartolomei et al. 2014."""
_PAIRS = 1_000_000
"""To a block. Thousands of sets pile up at loci such as APOE."""


def shared_sums(left: pl.DataFrame, right: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Blocks of (left, right, value): the sum over variants of the two sides' values multiplied.

    Each side has three columns: its set's number, the variant's number, and a value or null.
    Rows are sorted by left and right, and no sum is 0. A left set is never split between blocks.
    """
    left, right = left.drop_nulls(), right.drop_nulls()
    if left.is_empty() or right.is_empty():
        return
    csr_array = load_scipy("sparse").csr_array
    our_sets, our_variants, our_values = (series.to_numpy() for series in left)
    their_sets, their_variants, their_values = (series.to_numpy() for series in right)
    variants = int(max(our_variants.max(), their_variants.max())) + 1
    ours = csr_array((our_values, (our_sets, our_variants)), shape=(int(our_sets.max()) + 1, variants))
    theirs = csr_array((their_values, (their_variants, their_sets)), shape=(variants, int(their_sets.max()) + 1))
    sets_at_variant = np.diff(theirs.indptr)
    most_pairs = np.minimum(np.bincount(our_sets, weights=sets_at_variant[our_variants]), theirs.shape[1])
    cuts = np.flatnonzero(np.diff(np.cumsum(most_pairs) // _PAIRS, prepend=-1))
    for start, stop in zip(cuts, [*cuts[1:], ours.shape[0]], strict=True):
        # Going by way of columns sorts each row, in linear time.
        block = (ours[start:stop] @ theirs).tocsc().tocsr().tocoo()
        numbers = {"left": (block.row + start).astype(np.uint32), "right": block.col.astype(np.uint32)}
        yield pl.DataFrame({**numbers, "value": block.data})


def log2_h4_h3(shared: pl.Expr, totals: pl.Expr | float = 1.0, odds: float = H4_ODDS) -> pl.Expr:
    """For two credible sets. `shared` sums their `factor_weights` multiplied; `totals` multiplies their summed PIPs.

    H4/H3 = odds x C / (1 - C), where C is the chance that the two causal variants are the same one. A set holds only
    part of its signal's posterior. The rest is taken not to be shared, so the result errs low, never high.
    """
    same = shared * pl.min_horizontal(totals, 1.0)
    return math.log2(odds) + same.log(2) - (1 - same).clip(0).log(2)


def h4_from_pips(clpp: pl.Expr, totals: pl.Expr) -> pl.Expr:
    """The Platform's COLOC_PIP, which takes each cause to be in its set. `totals` multiplies the summed PIPs."""
    return h4_of(log2_h4_h3(clpp / totals))


def h4_of(log2_odds: pl.Expr) -> pl.Expr:
    """H4 where both traits have a signal, which leaves only H3 and H4."""
    return 1 / (1 + 2.0**-log2_odds)
