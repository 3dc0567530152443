"""Colocalisation between credible sets.

CLPP, and the sum behind H4, are both sums over shared variants of one value from each side. That is a
product of two sparse matrices, which never builds a row for each variant of each pair.
"""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

H4_ODDS = 1e-5 / (1e-4 * 1e-4)
"""p12 / (p1 p2), with the priors of Giambartolomei et al. 2014."""
_PAIRS = 1_000_000
"""To a block. Thousands of sets pile up at loci such as APOE."""


def shared_sums(left: pl.DataFrame, right: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Blocks of (left, right, value): the sum over variants of the two sides' values multiplied.

    Each side has three columns: its set's number, the variant's number, and a value or null.
    A left set is never split between blocks.
    """
    left, right = left.drop_nulls(), right.drop_nulls()
    if left.is_empty() or right.is_empty():
        return
    from scipy.sparse import csr_array

    (row, v, x), (column, w, y) = ([series.to_numpy() for series in side] for side in (left, right))
    variants = int(max(v.max(), w.max())) + 1
    a = csr_array((x, (row, v)), shape=(int(row.max()) + 1, variants))
    b = csr_array((y, (w, column)), shape=(variants, int(column.max()) + 1))
    most = np.minimum(np.bincount(row, weights=np.diff(b.indptr)[v]), b.shape[1])
    cuts = np.flatnonzero(np.diff(np.cumsum(most) // _PAIRS, prepend=-1))
    for start, stop in zip(cuts, [*cuts[1:], a.shape[0]], strict=True):
        block = (a[start:stop] @ b).tocoo()
        numbers = {"left": (block.row + start).astype(np.uint32), "right": block.col.astype(np.uint32)}
        yield pl.DataFrame({**numbers, "value": block.data})


def log2_h4_h3(shared: pl.Expr) -> pl.Expr:
    """From the shared sum of Bayes factors that each side has scaled to sum to 1.

    That sum is exp(L12 - L1 - L2). A variant outside a set has no weight on that side.
    """
    return math.log2(H4_ODDS) + shared.log(2) - (1 - shared).clip(0).log(2)


def h4_from_pips(clpp: pl.Expr, totals: pl.Expr) -> pl.Expr:
    """The Platform's COLOC_PIP. `totals` is the product of the two sets' summed PIPs."""
    return H4_ODDS * clpp / (H4_ODDS * clpp + (totals - clpp).clip(0))
