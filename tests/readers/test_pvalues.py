import math

import numpy as np
from scipy.special import log_ndtr

from l2g.readers.pvalues import neglogp_from_z


def test_neglogp_agrees_with_scipy_far_into_the_tail():
    z = np.concatenate([np.linspace(-60, 60, 2401), [500, 1e5, np.inf, np.nan]])
    expected = -(log_ndtr(-np.abs(z)) + math.log(2)) / math.log(10)
    np.testing.assert_allclose(neglogp_from_z(z), expected, rtol=1e-11, atol=1e-14)
