"""Two-sided p-values and z-scores, in logarithms throughout, so that p = 1e-1255 is no trouble."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray


def z_from_neglogp(neglogp: ArrayLike) -> NDArray[np.float64]:
    """|z| from -log10 p."""
    from scipy.special import ndtri_exp

    return np.abs(ndtri_exp(-np.maximum(neglogp, 0) * math.log(10) - math.log(2)))


def neglogp_from_z(z: ArrayLike) -> NDArray[np.float64]:
    from scipy.special import log_ndtr

    return np.maximum(-(log_ndtr(-np.abs(z)) + math.log(2)) / math.log(10), 0)
