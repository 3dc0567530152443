"""Two-sided p-values and z-scores, in logarithms throughout, so that p = 1e-1255 is no trouble."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from l2g.io.tasks import load_scipy

_TAIL = 35.0
"""Past this |z|, p nears the smallest float, and the normal tail's series is good to 1e-10."""


def z_from_neglogp(neglogp: ArrayLike) -> NDArray[np.float64]:
    """|z| from -log10 p."""
    ndtri_exp = load_scipy("special").ndtri_exp
    return np.abs(ndtri_exp(-np.maximum(neglogp, 0) * math.log(10) - math.log(2)))


def neglogp_from_z(z: ArrayLike) -> NDArray[np.float64]:
    """-log10 p from z, without SciPy, which takes longer to load than a small run takes to read its input."""
    size = np.abs(np.asarray(z, float))
    scaled = (size / math.sqrt(2)).ravel().tolist()
    p = np.fromiter(map(math.erfc, scaled), float, size.size).reshape(size.shape)
    far = np.maximum(size, _TAIL)
    with np.errstate(over="ignore"):
        mills_series = -1 / far**2 + 3 / far**4 - 15 / far**6
        tail = far**2 / 2 + np.log(far * math.sqrt(math.pi / 2)) - np.log1p(mills_series)
    return np.where(size > _TAIL, tail / math.log(10), 0.0 - np.log10(np.maximum(p, 1e-300)))
