"""The 95% credible set: the most probable variants, until their sum passes 0.95."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

COVERAGE = 0.95
_TIED = 1 - 1e-9
"""Variants in perfect LD have probabilities that differ only by rounding."""


def least_member_pip() -> pl.Expr:
    """The `pip` that a variant needs to be in its signal's set.

    Variants tied with the last are all in, since nothing but their order would choose among them.
    """
    descending = pl.col("pip").sort(descending=True)
    covered_before = descending.cum_sum() - descending
    return descending.filter(covered_before <= COVERAGE).min() * _TIED


def credible_set(pip: NDArray[np.float64]) -> NDArray[np.intp]:
    """The places of one signal's members, the most probable first."""
    members = np.flatnonzero(pip >= pl.DataFrame({"pip": pip}).select(least_member_pip()).item())
    return members[np.argsort(-pip[members], kind="stable")]
