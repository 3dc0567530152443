"""Wakefield's (2009) approximate Bayes factors."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

PRIOR_QUANTITATIVE = 0.15
"""The standard deviation of a causal effect, in trait standard deviations, as in R coloc."""
PRIOR_BINARY = 0.2
"""The same in log odds."""


def log_abf(z: Floats, variance: Floats, prior_sd: float | Floats) -> Floats:
    """The natural log Bayes factor of association against none. `variance` is that of the estimated effect."""
    unshrunk = variance / (variance + prior_sd**2)  # Wakefield's 1 - r
    return ((1 - unshrunk) * z**2 + np.log(unshrunk)) * 0.5


def posterior(lbf: Floats) -> Floats:
    """Each variant's probability, given one causal variant among them."""
    weights = np.exp(lbf - lbf.max())
    return weights / weights.sum()
